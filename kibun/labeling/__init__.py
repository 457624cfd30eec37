"""Emoji tables, distant labels and readers of labelled corpora."""

from typing import Literal

# Here, so that the command line can offer them without importing anything slow.
AUTHOR_CAP = 20
TableChoice = Literal["both", "emotag", "japanese"]
