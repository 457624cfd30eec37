"""X's recent search, for the spans of time that the stream did not deliver."""

from datetime import datetime, timedelta
from typing import Any

import msgspec
import tweepy

from kibun.ingest.x.client import POST_FIELDS, Access
from kibun.ingest.x_posts import parse_time

REACH = timedelta(days=7) - timedelta(minutes=5)
"""X refuses to search further back than a week."""
INDEX_DELAY = timedelta(seconds=30)
"""X refuses an end less than 10 seconds ago, and new posts take a little longer than that to be searchable."""
_SMALLEST_PAGE, _LARGEST_PAGE = 10, 100


class Window(msgspec.Struct):
    """What is still to be fetched for a rule. Results come newest first, so `end` moves back as pages arrive."""

    query: str
    start: datetime
    end: datetime

    def narrow(self, page: list[Any]) -> None:
        """Leave out what a page has delivered, so that a restart does not pay for it again."""
        times = [parse_time(str(post.get("created_at"))) for post in page if isinstance(post, dict)]
        ends = [
            time.replace(microsecond=0) + timedelta(seconds=1)
            for time in times
            if time and self.start <= time < self.end
        ]
        self.end = min(ends, default=self.end)


class Search:
    """Searches by time rather than `since_id`: a time cannot expire unnoticed, and gives a gap its exact ends."""

    def __init__(self, access: Access) -> None:
        self._client = access.client(tweepy.Client)
        self._paging: tuple[Window, dict[str, Any]] | None = None

    def page(self, window: Window, wanted: int) -> tuple[list[Any], bool]:
        """Return the window's next posts, and whether more follow."""
        request = {"start_time": window.start, "end_time": window.end}
        if self._paging and self._paging[0] is window:
            # A page token is good only with the bounds of the request that began the paging.
            request = self._paging[1]
        size = min(max(wanted, _SMALLEST_PAGE), _LARGEST_PAGE)
        reply = self._client.search_recent_tweets(window.query, max_results=size, tweet_fields=POST_FIELDS, **request)
        token = reply.get("meta", {}).get("next_token")
        self._paging = (window, request | {"next_token": token}) if token else None
        return reply.get("data") or [], bool(token)
