"""The geometry of a report's chart: an emotion's share above, and volume below.

Every x is a percentage of the width, and every y of its panel's height, so the page can draw it at any size.
"""

from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

from kibun.events import Gap
from kibun.insight.series import Record
from kibun.store.alerts import Alert

_TICKS = 4
_LAST_TICK = 0.78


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


def draw_chart(
    records: list[Record], emotion: str | None, baseline: float | None, alerts: list[Alert], gaps: list[Gap]
) -> Chart:
    start, end = records[0]["start"], records[-1]["end"]

    def x(moment: datetime) -> float:
        return round(100 * (moment.timestamp() - start.timestamp()) / (end.timestamp() - start.timestamp()), 2)

    scored = [record for record in records if emotion and record["scored"]]
    top_share = ceil(5 * max([0.01, baseline or 0, *(record[f"{emotion}_high"] for record in scored)])) / 5

    def points(run: list[Record], figure: str) -> list[str]:
        # Steps, since a share belongs to its whole bucket; a lone bucket thus still shows.
        heights = ((record, round(100 - 100 * record[f"{emotion}_{figure}"] / top_share, 2)) for record in run)
        return [f"{x(record[edge])},{y}" for record, y in heights for edge in ("start", "end")]

    runs: list[list[Record]] = []
    for record in sorted(scored, key=lambda record: record["model"]):
        if runs and (runs[-1][-1]["end"], runs[-1][-1]["model"]) == (record["start"], record["model"]):
            runs[-1].append(record)
        else:
            runs.append([record])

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
