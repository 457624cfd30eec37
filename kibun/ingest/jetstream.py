"""The frames of Bluesky's Jetstream, version 2, and the events they mean."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from kibun import clock
from kibun.events import MAX_POST_LENGTH, AuthorDeletion, Deletion, Event, Feed, Post
from kibun.ingest.filters import in_languages

FEED = Feed("bluesky", live=True)
POSTS = "app.bsky.feed.post"
# Every other inactive state passes (moving to a new server deactivates an account), and a tombstone is for ever.
_GONE = ("deleted", "takendown")
_BASE32 = "234567abcdefghijklmnopqrstuvwxyz"
_TO_DIGITS = str.maketrans(_BASE32, "0123456789abcdefghijklmnopqrstuv")
_REVISION = re.compile(f"[{_BASE32}]{{13}}")

_Identifier = Annotated[str, Meta(pattern=r"\A[!-~]+\Z", max_length=2048)]


class Account(Struct):
    active: bool
    status: str | None = None


class Payload(Struct):
    seq: int | None = None
    time: Annotated[datetime, Meta(tz=True)] | None = None
    did: _Identifier | None = None
    rev: str = ""
    operation: str | None = None
    collection: str | None = None
    rkey: _Identifier | None = None
    record: Any = None
    """Written by any client, so nothing in it is taken for granted."""
    account: Account | None = None
    name: str | None = None
    """Of a notice."""


class Frame(Struct):
    payload: Payload = msgspec.field(default_factory=Payload)
    error: str | None = None


def decode_frame(data: str | bytes) -> Frame | None:
    """Return None for a frame that is malformed."""
    try:
        return msgspec.json.decode(data, type=Frame)
    except ValueError, msgspec.DecodeError, RecursionError:
        return None


def event_of(payload: Payload, languages: Collection[str]) -> Event | None:
    if payload.did is None or payload.time is None:
        return None
    if payload.account is not None:
        gone = not payload.account.active and payload.account.status in _GONE
        return AuthorDeletion(payload.did) if gone else None
    if payload.collection != POSTS or payload.rkey is None:
        return None
    key = f"at://{payload.did}/{POSTS}/{payload.rkey}"
    text = _wanted_text(payload.record, languages)
    if text is not None and payload.operation in ("create", "update"):
        version = _version(payload.rev, payload.time)
        return Post(
            key=key, id=key, text=text, author=payload.did, created_at=payload.time, version=version, feeds=(FEED,)
        )
    # A deletion names no language, so all are passed on. An edit that we would not keep still retracts the old text.
    return Deletion(key) if payload.operation in ("delete", "update") else None


def _wanted_text(record: Any, languages: Collection[str]) -> str | None:
    if not isinstance(record, dict):
        return None
    text, langs = record.get("text"), record.get("langs")
    if not isinstance(text, str) or len(text) > MAX_POST_LENGTH:
        return None
    tags = [tag for tag in langs if isinstance(tag, str)] if isinstance(langs, list) else []
    return text if in_languages(text, tags, languages) else None


def _version(revision: str, received: datetime) -> int:
    """In microseconds. The repository's revision is the same on every host; the time of receipt is not."""
    if _REVISION.fullmatch(revision):
        return int(revision.translate(_TO_DIGITS), 32) >> 10
    return clock.to_millis(received) * 1000
