"""X's post objects, as API v2, API v1.1 and the account archive spell them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from kibun.events import MAX_POST_LENGTH, Feed, Post

_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ENTITY = re.compile("|".join(_ENTITIES))
_SURROGATE = re.compile("[\ud800-\udfff]")
_REPOST_PREFIX = re.compile(r"RT @\w+:? ?", re.ASCII)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_OLD_TIME = re.compile(rf"\w{{3}} ({'|'.join(_MONTHS)}) (\d\d) (\d\d:\d\d:\d\d) ([+-]\d{{4}}) (\d{{4}})")


class MalformedPostError(ValueError):
    """The message says what the object lacks, and never quotes it."""


class XPost(Struct, frozen=True, kw_only=True):
    id: str
    first_id: str
    """The id before any edit."""
    text: str
    created_at: datetime | None = None
    author_id: str | None = None
    lang: str | None = None
    repost: bool = False

    @property
    def author(self) -> str | None:
        return f"x:{self.author_id}" if self.author_id else None

    def to_post(self, feeds: tuple[Feed, ...]) -> Post:
        return Post(
            key=f"x:{self.first_id}",
            text=self.text,
            feeds=feeds,
            created_at=self.created_at,
            # Ids grow with time, so this orders edits even where the history between them is missing.
            version=max(int(self.id) - int(self.first_id), 0),
            id=self.id,
            author=self.author,
            repost=self.repost,
        )


def parse_post(data: Any, included: Mapping[str, Any] | None = None) -> XPost:
    """Read one post object, or raise MalformedPostError. `included` is what `included_posts` gave for its response."""
    post_id = as_id(_first(data, "id_str", "id"))
    if post_id is None:
        raise MalformedPostError("it has no post id")
    text = _text(data)
    if text is None:
        raise MalformedPostError("it has no text")
    original = _reposted(data, included or {})
    prefix = _REPOST_PREFIX.match(text)
    if prefix and (whole := _text(original)):
        text = prefix[0] + whole  # A repost's own text is cut at 140 characters.
    if len(text) > MAX_POST_LENGTH:
        raise MalformedPostError(f"its text is longer than {MAX_POST_LENGTH:,} characters")
    written, lang = data.get("created_at"), data.get("lang")
    return XPost(
        id=post_id,
        first_id=_first_id(data) or post_id,
        text=text,
        created_at=parse_time(written) if isinstance(written, str) else None,
        author_id=as_id(_first(data, "author_id", "author.id", "user.id_str", "user.id")),
        lang=lang if isinstance(lang, str) else None,
        repost=original is not None or prefix is not None,
    )


def included_posts(response: Any) -> dict[str, Any]:
    """The posts that a response's posts refer to, by id."""
    posts = _items(_first(response, "includes.tweets", "includes.posts"))
    return {post_id: post for post in posts if (post_id := as_id(_first(post, "id")))}


def as_id(value: Any) -> str | None:
    """The value as one of X's 63-bit ids, if it is one."""
    digits = str(value) if isinstance(value, str | int) else ""
    return digits if len(digits) < 20 and digits.isascii() and digits.isdigit() and int(digits) < 2**63 else None


def parse_time(written: str) -> datetime | None:
    """Read `2027-01-02T03:00:00.000Z` or `Sat Jan 02 03:00:00 +0000 2027`. None if it is neither."""
    if old := _OLD_TIME.fullmatch(written):
        month, day, clock, offset, year = old.groups()
        written = f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{offset}"
    try:
        moment = datetime.fromisoformat(written)
        return moment.astimezone(UTC) if moment.tzinfo else None
    except ValueError, OverflowError:
        return None


def is_repost(text: str) -> bool:
    return _REPOST_PREFIX.match(text) is not None


def _text(data: Any) -> str | None:
    text = _first(data, "note_tweet.text", "note_post.text", "extended_tweet.full_text", "full_text", "text")
    if not isinstance(text, str):
        return None
    # Not html.unescape: X escapes only these three, and "&copy=1" in a link must stay as it is.
    return _ENTITY.sub(lambda match: _ENTITIES[match[0]], _SURROGATE.sub("\ufffd", text))


def _first_id(data: Any) -> str | None:
    history = _first(data, "edit_history_tweet_ids", "edit_history_post_ids", "edit_history.edit_tweet_ids")
    if history := _items(history or _first(data, "edit_info.initial.editTweetIds")):
        return as_id(history[0])
    return as_id(_first(data, "edit_info.edit.initialTweetId"))


def _reposted(data: Any, included: Mapping[str, Any]) -> Any:
    """What is known of the post that this one reposts; None if it reposts none."""
    for reference in _items(_first(data, "referenced_tweets", "referenced_posts")):
        if _first(reference, "type") in ("retweeted", "reposted"):
            return included.get(as_id(reference.get("id")) or "", reference)
    return data.get("retweeted_status") or None


def _first(data: Any, *paths: str) -> Any:
    """The value at the first of the dotted paths that has one."""
    for path in paths:
        value = data
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
