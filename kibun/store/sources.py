"""Where each source has got to, and the time that sources did not cover."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import reduce
from typing import NamedTuple

from sqlalchemy import ColumnElement, case, func, select

from kibun import clock
from kibun.events import Checkpoint, Gap
from kibun.store.database import Database
from kibun.store.schema.sources import gaps, sources

EMOJI_SUFFIX = ":emoji"
"""Ends the name of a source or feed that keeps only posts with emoji."""
STALL_AFTER = timedelta(minutes=3)
"""A live source that is further behind than this is stopped, cut off or catching up."""
NOT_READ = "not read"


class SourceState(NamedTuple):
    """A live source's progress."""

    name: str
    covered_since: datetime
    covered_until: datetime
    last_post_at: datetime | None

    def stalled(self, now: datetime) -> bool:
        return now - self.covered_until > STALL_AFTER


def load_checkpoint(database: Database, source: str) -> Checkpoint | None:
    with database.read() as connection:
        row = connection.execute(select(sources).where(sources.c.name == source)).first()
    return Checkpoint(row.cursor, _moment(row.covered_until)) if row else None


def save_checkpoint(
    database: Database, source: str, checkpoint: Checkpoint, last_post_at: datetime | None = None
) -> None:
    """Call once the events before the checkpoint are safe, with the time of the newest post among them, if any."""
    covered = _millis(checkpoint.covered_until)
    insert = database.insert(sources).values(
        name=source,
        cursor=checkpoint.cursor,
        covered_since=covered,
        covered_until=covered,
        last_post_at=_millis(last_post_at),
    )
    changes = {
        "cursor": insert.excluded.cursor,
        "covered_since": func.coalesce(sources.c.covered_since, insert.excluded.covered_since),
        "covered_until": _later(sources.c.covered_until, insert.excluded.covered_until),
        "last_post_at": _later(sources.c.last_post_at, insert.excluded.last_post_at),
    }
    with database.write() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=changes))


def record_gap(database: Database, source: str, gap: Gap) -> None:
    """Recording a gap with the same start again can only lengthen it."""
    insert = database.insert(gaps).values(
        source=source, started_at=_millis(gap.start), ended_at=_millis(gap.end), reason=gap.reason
    )
    changes = {"ended_at": _later(gaps.c.ended_at, insert.excluded.ended_at)}
    with database.write() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["source", "started_at"], set_=changes))


def list_sources(database: Database) -> list[SourceState]:
    """Return every live source that has ever been read, by name."""
    query = select(sources).where(sources.c.covered_until.is_not(None)).order_by(sources.c.name)
    with database.read() as connection:
        return [
            SourceState(
                row.name,
                clock.from_millis(row.covered_since),
                clock.from_millis(row.covered_until),
                _moment(row.last_post_at),
            )
            for row in connection.execute(query)
        ]


def list_gaps(
    database: Database, start: datetime, end: datetime, feed: str | None = None, now: datetime | None = None
) -> list[Gap]:
    """Return the parts of a span that no live source covered, in order and without overlap.

    That includes the time since a stalled source's last checkpoint, and excludes the time before any source first
    ran. Given the name of a feed (or of a source), only its own source counts; an import has no gaps.
    """
    now = now or clock.now()
    states = _sources_of(feed, list_sources(database))
    if not states:
        return []
    start, end = max(start, min(state.covered_since for state in states)), min(end, now)
    overlapping = select(gaps).where(gaps.c.ended_at > _millis(start), gaps.c.started_at < _millis(end))
    with database.read() as connection:
        rows = connection.execute(overlapping).all()

    missed_by_source = []
    for state in states:
        missed = [
            Gap(clock.from_millis(row.started_at), clock.from_millis(row.ended_at), row.reason)
            for row in rows
            if row.source == state.name
        ]
        missed.append(Gap(start, state.covered_since, NOT_READ))
        if state.stalled(now):
            missed.append(Gap(state.covered_until, now, NOT_READ))
        missed_by_source.append(_without_overlap(missed))
    return reduce(_intersect, missed_by_source, [Gap(start, end, NOT_READ)])


def _sources_of(feed: str | None, states: list[SourceState]) -> list[SourceState]:
    if feed is None:
        # A source that keeps only emoji posts adds nothing to the series of all feeds, so it covers none of it.
        return [state for state in states if not state.name.endswith(EMOJI_SUFFIX)]
    by_name = {state.name: state for state in states}
    # A live feed has its source's name, or that name, a colon and more.
    state = by_name.get(feed) or by_name.get(feed.partition(":")[0] if ":" in feed else "")
    return [state] if state else []


def _without_overlap(spans: Iterable[Gap]) -> list[Gap]:
    kept: list[Gap] = []
    for gap in sorted(spans, key=lambda gap: gap.start):
        start = max(gap.start, kept[-1].end) if kept else gap.start
        if start < gap.end:
            kept.append(Gap(start, gap.end, gap.reason))
    return kept


def _intersect(first: list[Gap], second: list[Gap]) -> list[Gap]:
    """Both lists are in order and without overlap. The more telling reason is kept."""
    shared = []
    left = right = 0
    while left < len(first) and right < len(second):
        one, other = first[left], second[right]
        start, end = max(one.start, other.start), min(one.end, other.end)
        if start < end:
            shared.append(Gap(start, end, other.reason if one.reason == NOT_READ else one.reason))
        if one.end < other.end:
            left += 1
        else:
            right += 1
    return shared


def _later(stored: ColumnElement[int], new: ColumnElement[int]) -> ColumnElement[int]:
    return case((stored.is_(None) | (new > stored), new), else_=stored)


def _millis(moment: datetime | None) -> int | None:
    return clock.to_millis(moment) if moment else None


def _moment(millis: int | None) -> datetime | None:
    return None if millis is None else clock.from_millis(millis)
