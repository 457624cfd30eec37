"""A bounded number of posts that stand for a span of any size."""

from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from kibun.clock import from_millis
from kibun.store.database import Database
from kibun.store.posts import PostFilter, StoredPost, read_posts
from kibun.store.series import fair_by_default, span_rows

_STRETCHES = 40


class Sample(NamedTuple):
    posts: list[StoredPost]
    """In time order, beginning with the span's very first."""
    complete: bool


def sample_posts(database: Database, chosen: PostFilter, start: datetime, end: datetime, size: int) -> Sample:
    """Return all of a span's posts if there are at most `size`, else runs of them spread evenly through its traffic."""
    chosen = fair_by_default(replace(chosen, start=start, end=end))
    buckets = [(row.bucket, row.posts) for row in span_rows(database, chosen, start, end)]
    total = sum(posts for _, posts in buckets)
    # The aggregates know nothing of a query, which may leave few posts of many.
    if total <= size or chosen.query is not None:
        posts = list(read_posts(database, chosen, limit=size + 1))
        if len(posts) <= size:
            return Sample(posts, complete=True)

    edges, passed = [(start, 0)], 0
    for bucket, count in buckets:
        if passed + count - edges[-1][1] > total / _STRETCHES and passed > edges[-1][1]:
            edges.append((from_millis(bucket), passed))
        passed += count
    posts = []
    for (first, before), (last, after) in pairwise([*edges, (end, total)]):
        quota = max(1, size * (after - before) // max(total, 1))
        posts += read_posts(database, replace(chosen, start=first, end=last), limit=quota)
    return Sample(posts, complete=False)
