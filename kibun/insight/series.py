"""Shares of each emotion over time, with their denominators and intervals.

Every function takes a PostFilter. Without a feed it counts all fair feeds, and without bounds all their dated posts.
No figure blends two models: a bucket that two of them scored has a row for each.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, pairwise
from math import sqrt
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd

from kibun.clock import to_millis
from kibun.emotions import EMOTIONS, SCORE_COLUMNS, SCORE_DECIMALS
from kibun.insight.coverage import covered_fraction, missing_spans
from kibun.insight.intervals import INTERVALS, bucket_edges, choose_interval, interval_length
from kibun.insight.spans import BASELINE_SPAN, span_of
from kibun.store.database import Database
from kibun.store.models import scoring_models
from kibun.store.posts import PostFilter
from kibun.store.series import MINUTE, QUARTER, SUMS, aggregate_rows, is_aggregated, post_rows, span_rows

__all__ = [
    "COLUMNS",
    "INTERVALS",
    "choose_interval",
    "compare_mood",
    "load_series",
    "missing_spans",
    "model_changes",
    "series_records",
    "summarize",
    "wilson",
]

FIGURES = ("count", "share", "low", "high", "mean")
COLUMNS = (
    *("start", "end", "coverage", "model", "posts", "scored", "authors"),
    *(f"{emotion}_{figure}" for emotion in EMOTIONS for figure in FIGURES),
    "polarity_mean",
)

Record = dict[str, Any]
_Z = 1.959964
_ROWS_HELD = 2000


def wilson(count: int, total: int) -> tuple[float, float]:
    """Return the 95% Wilson interval of a share."""
    centre, scale = count + _Z**2 / 2, total + _Z**2
    margin = _Z * sqrt(count * (total - count) / total + _Z**2 / 4)
    return max(0.0, (centre - margin) / scale), min(1.0, (centre + margin) / scale)


def load_series(
    database: Database, chosen: PostFilter, interval: str, zone: ZoneInfo, *, authors: bool = False
) -> pd.DataFrame:
    """Return `series_records` as a table of COLUMNS, with NaN for what is missing."""
    frame = pd.DataFrame(series_records(database, chosen, interval, zone, authors=authors), columns=COLUMNS)
    return frame.astype({column: float for column in COLUMNS if column not in ("start", "end", "model")})


def series_records(
    database: Database, chosen: PostFilter, interval: str, zone: ZoneInfo, *, authors: bool = False
) -> Iterator[Record]:
    """Stream a record for each whole bucket of the span and each model that scored it, with times in `zone`.

    A bucket without posts has one record, with no model or shares: its counts are zero if some feed covered it, and
    None if none did. Counting `authors`, like filtering by anything but feed and topic, visits every post.
    """
    length = interval_length(interval)
    if not (span := span_of(database, chosen)):
        return
    start = next(bucket_edges(*span, interval, zone))
    end = deque(bucket_edges(span[1] - timedelta(milliseconds=1), span[1], interval, zone), maxlen=1)[0]
    if authors or not is_aggregated(chosen):
        rows = post_rows(database, replace(chosen, start=start, end=end))
    else:
        width = MINUTE if length % timedelta(milliseconds=QUARTER) else QUARTER
        rows = aggregate_rows(database, chosen, to_millis(start), to_millis(end), width)
    gaps = missing_spans(database, chosen.feed_id, start, end)

    row = next(rows, None)
    # Read after the rows' snapshot has begun, so that it names every model in them.
    names = {model_id: model.name for model_id, model in scoring_models(database).items()}
    for first, last in pairwise(bucket_edges(*span, interval, zone)):
        sums, until = _Sums(), to_millis(last)
        while row is not None and row[0] < until:
            sums.add(row)
            row = next(rows, None)
        coverage = covered_fraction(gaps, first, last)
        bucket = {"start": first.astimezone(zone), "end": last.astimezone(zone), "coverage": coverage}
        empty = _figures([0] * len(SUMS)) | {"authors": 0 if authors else None} if coverage else {}
        for figures in sums.records(names, authors) or [empty]:
            yield dict.fromkeys(COLUMNS) | bucket | figures


def model_changes(series: pd.DataFrame) -> list[tuple[datetime, str]]:
    """Return the start of each bucket in which a model appears that the bucket with posts before it lacked."""
    buckets = [(start, set(rows["model"])) for start, rows in series.dropna(subset="model").groupby("start")]
    return [(start, model) for (_, old), (start, new) in pairwise(buckets) for model in sorted(new - old)]


def summarize(database: Database, chosen: PostFilter) -> list[Record]:
    """Return the figures of a whole span, to the minute: a record for each model, that with most posts first."""
    if not (span := span_of(database, chosen)):
        return []
    sums = _Sums()
    bounded = replace(chosen, start=span[0], end=span[1])
    for row in span_rows(database, chosen, *span) if is_aggregated(chosen) else post_rows(database, bounded):
        sums.add(row)
    names = {model_id: model.name for model_id, model in scoring_models(database).items()}
    return sorted(sums.records(names, authors=False), key=lambda record: -record["posts"])


def compare_mood(database: Database, chosen: PostFilter) -> pd.DataFrame:
    """Return a row an emotion: its share in the span, and its `baseline` share in the seven days before.

    Both come from the model that scored most of the span; what that model did not score is NaN.
    """
    now: Record = next(iter(summarize(database, chosen)), {})
    before: Record = {}
    if now and (span := span_of(database, chosen)):
        # Summaries count whole minutes, and the span's first is no part of the calm before it.
        end = span[0].replace(second=0, microsecond=0)
        earlier = summarize(database, replace(chosen, start=end - BASELINE_SPAN, end=end))
        before = next((record for record in earlier if record["model"] == now["model"]), {})
    rows = [
        {"emotion": emotion, "model": now.get("model"), "scored": now.get("scored", 0)}
        | {figure: now.get(f"{emotion}_{figure}") for figure in FIGURES}
        | {"baseline": before.get(f"{emotion}_share"), "baseline_scored": before.get("scored", 0)}
        for emotion in EMOTIONS
    ]
    return pd.DataFrame(rows).astype(dict.fromkeys((*FIGURES, "baseline"), float))


class _Sums:
    """Adds up rows by model, a few thousand at a time: whole columns add much faster than single rows."""

    def __init__(self) -> None:
        self._held: dict[int, list[Sequence[Any]]] = {}
        self._authors: dict[int, set[str | None]] = {}

    def add(self, row: Sequence[Any]) -> None:
        held = self._held.setdefault(row[1], [])
        held.append(row)
        if len(held) >= _ROWS_HELD:
            held[:] = [(None, row[1], None, *self._add_up(row[1], held))]

    def records(self, names: dict[int, str], authors: bool) -> list[Record]:
        records = []
        for model_id, held in sorted(self._held.items()):
            figures = _figures(self._add_up(model_id, held))
            known = len(self._authors[model_id] - {None}) if authors else 0
            records.append(figures | {"model": names[model_id], "authors": known or None})
        return records

    def _add_up(self, model_id: int, rows: Iterable[Sequence[Any]]) -> list[int]:
        _, _, authors, *columns = zip(*rows, strict=False)
        self._authors.setdefault(model_id, set()).update(authors)
        return [sum(column) for column in columns[: len(SUMS)]]


def _figures(values: list[int]) -> Record:
    sums = dict(zip(SUMS, values, strict=True))
    scored = sums["scored"]
    record: Record = {name: value for name, value in sums.items() if not name.endswith("_sum")}
    ratios = chain.from_iterable(_ratios(sums, name) for name in SCORE_COLUMNS) if scored else ()
    return record | {name: round(value, SCORE_DECIMALS) for name, value in ratios}


def _ratios(sums: dict[str, int], name: str) -> Iterator[tuple[str, float]]:
    scored = sums["scored"]
    yield f"{name}_mean", sums[f"{name}_sum"] / scored / 10**SCORE_DECIMALS
    if name in EMOTIONS:
        count = sums[f"{name}_count"]
        yield f"{name}_share", count / scored
        yield from zip((f"{name}_low", f"{name}_high"), wilson(count, scored), strict=True)
