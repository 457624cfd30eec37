"""Turning events into one arrival a post, with all the work that needs no database."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from kibun.events import Deletion, Event, Feed, Post
from kibun.matching import fold
from kibun.store.cleaning import clean_name, clean_text, clean_time, fingerprint
from kibun.store.entry import Entry, Scores
from kibun.store.tombstones import author_mark, post_mark

_MAX_VERSION = 2**63 - 1


class Arrival(Struct, gc=False):
    key: str
    version: int
    external_id: str | None
    author: str | None
    created_at: int | None
    repost: bool
    text: str
    folded: str
    fingerprint: int | None
    feeds: tuple[Feed, ...]
    marks: tuple[int, ...]
    """The tombstones that would refuse it."""
    scores: Scores | None = None
    tags: tuple[tuple[str, str], ...] = ()

    def entry(self, model_id: int, feeds: frozenset[int], fair: bool, topics: frozenset[int], latest: int) -> Entry:
        return Entry(
            id=0,
            key=self.key,
            version=self.version,
            external_id=self.external_id,
            author=self.author,
            created_at=self.created_at,
            dated=self.created_at is not None and self.created_at <= latest,
            fair=fair,
            repost=self.repost,
            fingerprint=self.fingerprint,
            model_id=model_id,
            scores=self.scores,
            text=self.text,
            folded=self.folded,
            feeds=feeds,
            topics=topics,
        )


@dataclass
class Batch:
    arrivals: dict[str, Arrival] = field(default_factory=dict)
    deleted_keys: set[str] = field(default_factory=set)
    deleted_authors: set[str] = field(default_factory=set)
    fresh: list[Arrival] = field(default_factory=list)

    @property
    def texts(self) -> list[str]:
        """The texts that need scores. There may be none."""
        return [arrival.text for arrival in self.fresh]


def gather(events: Iterable[Event]) -> Batch:
    batch = Batch()
    for event in events:
        if isinstance(event, Post):
            arrival = _arrival(event)
            first = batch.arrivals.get(arrival.key)
            batch.arrivals[arrival.key] = arrival if first is None else _merge(first, arrival)
        elif isinstance(event, Deletion):
            batch.deleted_keys.add(clean_name(event.key))
        else:
            batch.deleted_authors.add(clean_name(event.author))
    return batch


def _arrival(post: Post) -> Arrival:
    key, text = clean_name(post.key), clean_text(post.text)
    author = clean_name(post.author) if post.author else None
    folded = fold(text)
    return Arrival(
        key=key,
        version=max(0, min(post.version, _MAX_VERSION)),
        external_id=post.id and clean_text(post.id),
        author=author,
        created_at=clean_time(post.created_at),
        repost=post.repost,
        text=text,
        folded=folded,
        fingerprint=fingerprint(folded),
        feeds=post.feeds,
        marks=(post_mark(key), author_mark(author)) if author else (post_mark(key),),
    )


def _merge(first: Arrival, second: Arrival) -> Arrival:
    """Give what storing one after the other would."""
    times = [time for time in (first.created_at, second.created_at) if time is not None]
    return replace(
        second if second.version > first.version else first,
        author=first.author or second.author,
        created_at=min(times, default=None),
        feeds=tuple(dict.fromkeys(first.feeds + second.feeds)),
        marks=tuple({*first.marks, *second.marks}),
    )
