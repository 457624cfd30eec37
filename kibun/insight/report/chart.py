"""The geometry of a report's chart: an emotion's share above, and volume below.

Every x is a percentage of the width, and every y of its panel's height, so the page can draw it at any size.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby
from math import ceil
from typing import NamedTuple

from kibun.events import Gap
from kibun.insight.series import Record, wilson
from kibun.store.alerts import Alert

_TICKS = 4
_LAST_TICK = 0.78
_POSTS_A_STEP = 20


class Stretch(NamedTuple):
    """Neighbouring buckets that one model scored. The line breaks between stretches."""

    line: str
    band: str


class Chart(NamedTuple):
    stretches: list[Stretch]
    top_share: float
    baseline_y: float | None
    bars: list[tuple[float, float, float]]
    """Each bucket's x, width and height."""
    top_posts: int
    ticks: list[tuple[float, str]]
    fired: list[float]
    gaps: list[tuple[float, float]]


class _Step(NamedTuple):
    start: datetime
    end: datetime
    shown: int
    scored: int

    @property
    def share(self) -> float:
        return self.shown / self.scored

    @property
    def low(self) -> float:
        return wilson(self.shown, self.scored)[0]

    @property
    def high(self) -> float:
        return wilson(self.shown, self.scored)[1]


def _runs(records: list[Record], emotion: str) -> list[list[_Step]]:
    """Return each model's unbroken steps. Quiet buckets are pooled, or their intervals would fill the chart."""
    runs = []
    for model in sorted({record["model"] for record in records if record["scored"]}):
        own = {record["start"]: record for record in records if record["model"] == model}
        buckets = {record["start"]: record for record in records} | own
        for unbroken, part in groupby(buckets.values(), partial(_continues, model)):
            steps = _pooled(part, emotion) if unbroken else []
            runs += [list(run) for scored, run in groupby(steps, lambda step: step.scored > 0) if scored]
    return runs


def _continues(model: str, record: Record) -> bool:
    """A bucket in which nobody posted is part of a line. A gap, or another model's bucket, breaks it."""
    return bool(record["model"] == model or (record["model"] is None and record["coverage"]))


def _pooled(records: Iterable[Record], emotion: str) -> list[_Step]:
    steps: list[_Step] = []
    for record in records:
        step = _Step(record["start"], record["end"], record[f"{emotion}_count"], record["scored"])
        if steps and max(steps[-1].scored, 2 * step.scored) < _POSTS_A_STEP:
            last = steps.pop()
            step = _Step(last.start, step.end, last.shown + step.shown, last.scored + step.scored)
        steps.append(step)
    return steps


def draw_chart(
    records: list[Record], emotion: str | None, baseline: float | None, alerts: list[Alert], gaps: list[Gap]
) -> Chart:
    start, end = records[0]["start"], records[-1]["end"]

    def x(moment: datetime) -> float:
        return round(100 * (moment.timestamp() - start.timestamp()) / (end.timestamp() - start.timestamp()), 2)

    runs = _runs(records, emotion) if emotion else []
    top_share = ceil(5 * max([0.01, baseline or 0, *(step.high for run in runs for step in run)])) / 5

    def points(run: list[_Step], figure: str) -> list[str]:
        # Steps, since a share belongs to its whole bucket; a lone bucket thus still shows.
        heights = ((step, round(100 - 100 * getattr(step, figure) / top_share, 2)) for step in run)
        return [f"{x(edge)},{y}" for step, y in heights for edge in (step.start, step.end)]

    volume: dict[tuple[datetime, datetime], int] = {}
    for record in records:
        bucket = record["start"], record["end"]
        volume[bucket] = volume.get(bucket, 0) + (record["posts"] or 0)
    top_posts = max(1, *volume.values())
    long = end - start > timedelta(days=10)
    ticked = [first for first, _ in volume][: ceil(_LAST_TICK * len(volume)) : ceil(len(volume) / _TICKS)]
    return Chart(
        stretches=[
            Stretch(" ".join(points(run, "share")), " ".join(points(run, "high") + points(run, "low")[::-1]))
            for run in runs
        ],
        top_share=top_share,
        baseline_y=None if baseline is None else round(100 - 100 * baseline / top_share, 2),
        bars=[(x(a), round(0.9 * (x(b) - x(a)), 2), round(100 * n / top_posts, 2)) for (a, b), n in volume.items()],
        top_posts=top_posts,
        ticks=[(x(moment), f"{moment:%Y-%m-%d}" if long else f"{moment:%m-%d %H:%M}") for moment in ticked],
        fired=[x(alert.fired_at) for alert in alerts if start <= alert.fired_at <= end],
        gaps=[(x(gap.start), round(x(gap.end) - x(gap.start), 2)) for gap in gaps],
    )
