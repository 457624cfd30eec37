"""The demo: an invented story, replayed through the real pipeline."""

from kibun.events import Feed

FEED = Feed("demo", live=True)
"""The dashboard says that its posts are invented wherever it finds this feed."""
