from datetime import UTC, datetime, timedelta

import pytest

from kibun.events import Checkpoint, Gap
from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.sources import SourceState, list_gaps, list_sources, load_checkpoint, record_gap, save_checkpoint
from kibun.store.x import add_reads, load_reads

START = datetime(2027, 1, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)


def at(hour):
    return START + hour * HOUR


@pytest.fixture
def database(database_url):
    with open_database(load_settings()) as opened:
        yield opened


def cover(database, source, since, until, *missed):
    for hour in (since, until):
        save_checkpoint(database, source, Checkpoint("cursor", at(hour)))
    for start, end in missed:
        record_gap(database, source, Gap(at(start), at(end), "budget spent"))


def gaps(database, feed=None, start=0, end=99, now=12):
    found = list_gaps(database, at(start), at(end), feed, at(now))
    return [((gap.start - START) / HOUR, (gap.end - START) / HOUR, gap.reason) for gap in found]


def test_a_cursor_is_replaced_but_coverage_never_moves_back(database):
    assert load_checkpoint(database, "bluesky") is None
    save_checkpoint(database, "bluesky", Checkpoint("a", at(1)))
    save_checkpoint(database, "bluesky", Checkpoint("b", at(3)), last_post_at=at(2))
    save_checkpoint(database, "bluesky", Checkpoint("rewound", at(2)))
    save_checkpoint(database, "posts.csv", Checkpoint("1000"))
    assert load_checkpoint(database, "bluesky") == Checkpoint("rewound", at(3))
    assert load_checkpoint(database, "posts.csv") == Checkpoint("1000")
    assert list_sources(database) == [SourceState("bluesky", at(1), at(3), at(2))]


def test_gaps_lengthen_are_cut_to_the_span_and_include_the_time_since_a_stop(database):
    cover(database, "x", 1, 10, (2, 3), (2, 5), (2, 4), (4, 6))
    assert gaps(database) == [(2, 5, "budget spent"), (5, 6, "budget spent"), (10, 12, "not read")]
    assert gaps(database, start=5.5, end=11) == [(5.5, 6, "budget spent"), (10, 11, "not read")]
    assert gaps(database, start=7, now=10.01) == []


def test_time_that_another_source_covered_is_a_gap_only_in_the_feed_that_missed_it(database):
    cover(database, "x", 1, 12, (2, 6))
    cover(database, "bluesky", 4, 8)
    cover(database, "bluesky:emoji", 1, 12)
    assert gaps(database) == [(2, 4, "budget spent")]
    assert gaps(database, "x:topic:cafe") == [(2, 6, "budget spent")]
    assert gaps(database, "bluesky") == [(8, 12, "not read")]
    assert gaps(database, "bluesky:emoji") == gaps(database, "posts.csv@1a2b") == []


def test_reads_add_up_within_a_day(database):
    for day, reads in (0, {"topics": 2, "joy": 1}), (0, {"topics": 3}), (24, {"topics": 7}):
        add_reads(database, at(day).date(), reads)
    assert load_reads(database, START.date()) == {"topics": 5, "joy": 1}
