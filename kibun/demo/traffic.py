"""The demo's invented traffic: everyday posts, and a café chain's launch, outrage and apology, and an earthquake."""

import heapq
import math
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import cycle
from random import Random
from typing import NamedTuple
from zoneinfo import ZoneInfo

from kibun import corpus
from kibun.demo import FEED
from kibun.events import Post
from kibun.ingest.files import read_table

HISTORY = timedelta(days=4)

_HOUR = timedelta(hours=1)
_EVERYDAY_POSTS_AN_HOUR = 45
_CAFE_POSTS_AN_HOUR = 3.1
_AUTHORS = 6000
_QUIETEST_HOUR = 4
_RHYTHM_DEPTH = 0.6

Timed = tuple[datetime, str]


class Episode(NamedTuple):
    phase: str
    """As story.tsv names it."""
    start: datetime
    length: timedelta


def episodes(now: datetime, zone: ZoneInfo) -> list[Episode]:
    """Place the story so that the outrage is recent, the apology still unfolds, and the earthquake comes at night."""
    latest = (now - 12 * _HOUR).astimezone(zone)
    quake = latest.replace(hour=2, minute=10, second=0, microsecond=0) - timedelta(days=latest.hour < 2)
    return [
        Episode("launch", quake - 15 * _HOUR, 5 * _HOUR),
        Episode("quake", quake, 1.5 * _HOUR),
        Episode("outrage", now - 6 * _HOUR, 4 * _HOUR),
        Episode("apology", now - 2 * _HOUR, 2.5 * _HOUR),
    ]


def story() -> dict[str, list[str]]:
    """Return each phase's texts, in the order in which they are posted."""
    phases: dict[str, list[str]] = {}
    with read_table(corpus.FOLDER / "story.tsv") as table:
        for row in table:
            phases.setdefault(row.get("phase"), []).append(row.text)
    return phases


def everyday_texts(*, held_out: bool) -> list[str]:
    with read_table(corpus.FOLDER / "posts.tsv") as table:
        return [row.text for row in table if corpus.is_held_out(row.text) == held_out]


def traffic(now: datetime, zone: ZoneInfo) -> Iterator[tuple[datetime, Post]]:
    """Yield posts with their times, in order, from HISTORY before `now` and without end."""
    random, phases = Random(0), story()
    everyday = _shuffled(everyday_texts(held_out=True), random)
    calm = _shuffled(phases["calm"], random)
    streams: list[Iterable[Timed]] = [
        zip(_daily_rhythm(now - HISTORY, zone, _EVERYDAY_POSTS_AN_HOUR, random), everyday, strict=False),
        zip(_daily_rhythm(now - HISTORY, zone, _CAFE_POSTS_AN_HOUR, random), calm, strict=False),
        zip(_welcome(now), everyday, strict=False),
        *(_unfold(episode, phases[episode.phase], random) for episode in episodes(now, zone)),
    ]
    for number, (time, text) in enumerate(heapq.merge(*streams)):
        # Squaring makes a few authors far busier than the rest.
        author = f"invented-{int(_AUTHORS * random.random() ** 2):04}"
        yield time, Post(key=f"demo:{number}", text=text, feeds=(FEED,), created_at=time, author=author)


def _shuffled(texts: list[str], random: Random) -> Iterator[str]:
    return cycle(random.sample(texts, len(texts)))


def _daily_rhythm(time: datetime, zone: ZoneInfo, hourly: float, random: Random) -> Iterator[datetime]:
    """A Poisson process, thinned to follow the day."""
    peak = 1 + _RHYTHM_DEPTH
    while True:
        time += random.expovariate(hourly * peak) * _HOUR
        angle = math.tau * (time.astimezone(zone).hour - _QUIETEST_HOUR) / 24
        if random.uniform(0, peak) < 1 - _RHYTHM_DEPTH * math.cos(angle):
            yield time


def _welcome(time: datetime) -> Iterator[datetime]:
    """A few dozen extra posts in the first minutes, since the ordinary pace is too slow to watch."""
    seconds = 2.0
    while seconds < 60:
        time += timedelta(seconds=seconds)
        seconds *= 1.08
        yield time


def _unfold(episode: Episode, texts: list[str], random: Random) -> Iterable[Timed]:
    """Talk swells quickly and dies down slowly."""
    times = sorted(episode.start + random.triangular(0, 1, 0.1) * episode.length for _ in texts)
    return zip(times, texts, strict=True)
