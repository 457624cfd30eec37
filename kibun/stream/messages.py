"""Events as Kafka messages: versioned JSON, keyed so that a post's edits and deletion share its partition."""

import json

import msgspec

from kibun.events import MAX_POST_LENGTH, AuthorDeletion, Event, Post
from kibun.store.cleaning import clean_name, clean_text

VERSION = 1
"""Raise it for any change that an older consumer would misread. It ignores fields that it does not know."""


class UndecodableError(ValueError):
    """Its text is the reason."""


class _Envelope(msgspec.Struct):
    v: int
    event: msgspec.Raw


_envelopes = msgspec.json.Decoder(_Envelope)
_events = msgspec.json.Decoder(Event)


def key_of(event: Event) -> bytes:
    return clean_name(event.author if isinstance(event, AuthorDeletion) else event.key).encode()


def encode(event: Event) -> bytes:
    message = {"v": VERSION, "event": event}
    try:
        return msgspec.json.encode(message)
    except UnicodeEncodeError:  # A lone surrogate, which only a string can hold.
        return clean_text(json.dumps(msgspec.to_builtins(message), ensure_ascii=False)).encode()


def decode(message: bytes) -> Event:
    try:
        envelope = _envelopes.decode(message)
        event: Event | None = _events.decode(envelope.event) if envelope.v == VERSION else None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UndecodableError(str(error)) from None
    if event is None:
        raise UndecodableError(f"message version {envelope.v}, but this Kibun reads version {VERSION}")
    if not key_of(event):
        raise UndecodableError("an empty key")
    if isinstance(event, Post) and not event.feeds:
        raise UndecodableError("a post in no feed")
    if isinstance(event, Post) and len(event.text) > MAX_POST_LENGTH:
        raise UndecodableError(f"a text of more than {MAX_POST_LENGTH:,} characters")
    return event
