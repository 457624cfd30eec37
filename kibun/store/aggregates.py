"""Keeping the aggregates and totals in step with the posts."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, Table

from kibun.emotions import EMOTIONS, SCORE_COLUMNS
from kibun.store.bulk import add_to_rows, delete_rows
from kibun.store.entry import Entry
from kibun.store.models import load_thresholds
from kibun.store.schema.posts import ALL_FEEDS, ALL_TOPICS, BUCKET_WIDTHS, EVERY_POST, aggregates, totals

_ZEROS = (0,) * len(SCORE_COLUMNS)


def update_aggregates(connection: Connection, before: Sequence[Entry], after: Sequence[Entry]) -> None:
    """Take away what the entries `before` contributed, and add what those `after` do."""
    entries = [*before, *after]
    if not entries:
        return
    facts = np.array(
        [(entry.scores is not None, entry.dated, entry.created_at or 0, entry.model_id) for entry in entries], np.int64
    )
    scored, dated, created_at, model_id = facts.T
    scores = np.array([entry.scores or _ZEROS for entry in entries], np.int64)
    sign = np.repeat([-1, 1], [len(before), len(after)])[:, None]
    ones = np.ones_like(scored)
    post, feed, topic = _cells(entries)

    _add(connection, totals, np.column_stack([feed, topic]), (sign * np.column_stack([ones, scored, dated]))[post])

    shown = (scores[:, : len(EMOTIONS)] >= _thresholds(connection, model_id)) * scored[:, None]
    values = sign * np.column_stack([ones, scored, shown, scores])
    counted = (dated[post] == 1) & (feed != EVERY_POST)
    post, feed, topic = post[counted], feed[counted], topic[counted]
    keys = [
        np.column_stack([feed, topic, np.full_like(post, width), created_at[post] // width * width, model_id[post]])
        for width in BUCKET_WIDTHS
    ]
    _add(connection, aggregates, np.concatenate(keys), values[np.tile(post, len(BUCKET_WIDTHS))])


def _cells(entries: Sequence[Entry]) -> np.ndarray:
    """Return three rows: a position in `entries`, a feed and a topic, for each place where an entry counts."""
    # Most entries share their memberships with many others.
    groups: dict[tuple[bool, frozenset[int], frozenset[int]], list[int]] = {}
    for position, entry in enumerate(entries):
        groups.setdefault((entry.fair, entry.feeds, entry.topics), []).append(position)
    positions, feed_ids, topic_ids = [], [], []
    for (fair, feeds, topics), members in groups.items():
        for feed in (EVERY_POST, ALL_FEEDS, *feeds) if fair else (EVERY_POST, *feeds):
            for topic in (ALL_TOPICS, *topics):
                positions += members
                feed_ids += [feed] * len(members)
                topic_ids += [topic] * len(members)
    return np.array([positions, feed_ids, topic_ids], np.int64)


def _thresholds(connection: Connection, model_ids: np.ndarray) -> np.ndarray:
    by_model = load_thresholds(connection)
    distinct, places = np.unique(model_ids, return_inverse=True)
    return np.array([by_model[model_id] for model_id in distinct.tolist()])[places]


def _add(connection: Connection, table: Table, keys: np.ndarray, values: np.ndarray) -> None:
    """Sum the values by key and add them to the table, in sorted order. The first value counts posts."""
    if not len(keys):
        return
    order = np.lexsort(keys.T[::-1])
    keys = keys[order]
    firsts = np.flatnonzero(np.r_[True, (keys[1:] != keys[:-1]).any(axis=1)])
    keys, sums = keys[firsts], np.add.reduceat(values[order], firsts)
    add_to_rows(connection, table, np.hstack([keys, sums])[sums.any(axis=1)].tolist())
    delete_rows(connection, table, keys[sums[:, 0] < 0].tolist(), "posts = 0")
