"""What sources yield and transports carry."""

from datetime import datetime

from msgspec import Struct

MAX_POST_LENGTH = 100_000
"""In characters. X's longest posts hold 25,000."""


class Feed(Struct, frozen=True):
    """One live rule set or one import."""

    name: str
    by_emoji: bool = False
    """Posts were selected for their emoji, so they are no fair sample and stay out of other feeds' series."""
    live: bool = False


class Post(Struct, frozen=True, tag="post", kw_only=True):
    key: str
    """`x:<id before any edit>`, `at://<did>/app.bsky.feed.post/<rkey>`, or `row:<hash>` for any other row."""
    text: str
    feeds: tuple[Feed, ...]
    created_at: datetime | None = None
    version: int = 0
    """An edit has a higher version than the text it replaces."""
    id: str | None = None
    """The id that the user knows the post by."""
    author: str | None = None
    """`x:<user id>`, a Bluesky DID, or a file's own value. None is unknown, never one person."""
    repost: bool = False


class Deletion(Struct, frozen=True, tag="deletion"):
    key: str


class AuthorDeletion(Struct, frozen=True, tag="author_deletion"):
    author: str


Event = Post | Deletion | AuthorDeletion


class Checkpoint(Struct, frozen=True):
    """A source's promise: resuming from `cursor` misses nothing that follows the events yielded so far."""

    cursor: str
    covered_until: datetime | None = None
    """For a live source, the time up to which it has delivered everything."""


class Gap(Struct, frozen=True):
    """A span that a live source knows it can never deliver."""

    start: datetime
    end: datetime
    reason: str
