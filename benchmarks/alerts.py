"""False alerts, catches and delay on simulated months, against a tuned rolling z-score.

    KIBUN_DATA=corpora python benchmarks/alerts.py [--tuning] [--model NAME]

docs/alerts.md describes the method. `--tuning` reports on the tuning seeds: use it while changing the detector.
"""

import argparse
import csv
import os
import tempfile
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import kibun
from kibun.corpus import is_held_out
from kibun.emotions import EMOTIONS, HOSTILE
from kibun.insight.alerts.baseline import DAY, HOUR, MINUTE
from kibun.insight.alerts.detector import Detector
from kibun.insight.alerts.evidence import MAX_HOSTILITY

MONTHS = {5: 80, 50: 32, 500: 12}
"""Calm months at each rate of posts an hour. As many again hold incidents."""
TUNING_SEED, REPORTING_SEED = 1, 2
HOURS = 30 * 24
INCIDENT_HOURS = 12
INCIDENT_DAYS = (4, 9, 14, 19, 24)
"""Far enough apart that one incident has left the z-score's history before the next."""
HOSTILE_BITS = sum(1 << EMOTIONS.index(emotion) for emotion in HOSTILE)
MASKS = 1 << len(EMOTIONS)
LOUD_ACCOUNT = -1

Z_MINUTES = (1, 2, 5, 10, 20, 30, 60, 120, 240, 480)
Z_STEPS = {"buckets": 1, "sliding": 10}
"""In how many steps, of a minute at least, a window moves on by its length."""
Z_HISTORY_HOURS = (24, 72)
Z_MIN_POSTS = (1, 5, 10, 20)
Z_WARM_UP = 12 * 60
"""Minutes of history needed."""
Z_QUIET = 3 * HOUR
"""Windows over the threshold that lie closer than this are one alert, as the detector's are."""


class Pool(NamedTuple):
    """Real posts as bit masks of the emotions that the model found in them, plus MASKS times their hostility."""

    ordinary: np.ndarray
    ordinary_after_swap: np.ndarray
    hostile: np.ndarray
    happy: np.ndarray


class Month(NamedTuple):
    times: np.ndarray
    authors: np.ndarray
    shown: np.ndarray
    models: np.ndarray
    incidents: list[int]


class Result(NamedTuple):
    false_alerts: float
    caught: float
    delay: float
    """The median, in minutes. A miss counts as an endless delay."""


def load_pool(data: Path, model: str | None) -> Pool:
    ordinary = pd.read_csv(data / "wrime/dev.tsv", sep="\t", quoting=csv.QUOTE_NONE)["Sentence"].tolist()
    labelled = pd.read_csv(data / "labelled/real.tsv", sep="\t", keep_default_na=False)
    unseen = labelled[labelled["text"].map(is_held_out)]
    hostile = unseen[unseen[["anger", "disgust"]].max(axis=1) >= 2]["text"].tolist()
    happy = unseen[unseen["joy"] >= 2]["text"].tolist()
    texts = [text.replace("\\n", "\n") for text in ordinary] + hostile + happy

    scorer = kibun.load(model)
    key = sha256(repr((scorer.info, texts, scorer.predict(texts[:8]).tolist())).encode()).hexdigest()[:16]
    cache = Path(tempfile.gettempdir()) / f"kibun-alert-pool-{key}.npy"
    if not cache.exists():
        np.save(cache, scorer.predict(texts))
    parts = np.split(np.load(cache)[:, : len(EMOTIONS)], [len(ordinary), len(ordinary) + len(hostile)])
    scores = [part[~np.isnan(part).any(axis=1)] for part in parts]
    thresholds = np.array(scorer.info.thresholds)
    masks = [_votes(part, thresholds) for part in scores]
    print(f"Model {scorer.info.name}.")
    for name, part in zip(("ordinary", "hostile", "happy"), masks, strict=True):
        print(f"Of {len(part):,} {name} posts, it finds anger or disgust in {np.mean(part & HOSTILE_BITS > 0):.1%}.")
    return Pool(masks[0], _votes(scores[0], 0.8 * thresholds), masks[1], masks[2])


def _votes(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    hostility = (scores / thresholds)[:, [EMOTIONS.index(emotion) for emotion in HOSTILE]].sum(axis=1).astype(int)
    return (scores >= thresholds) @ (1 << np.arange(len(EMOTIONS))) + np.minimum(hostility, MAX_HOSTILITY) * MASKS


def _arrivals(random: np.random.Generator, hourly: np.ndarray, start: int = 0, end: int = HOURS * HOUR) -> np.ndarray:
    hours = np.repeat(np.arange(HOURS), random.poisson(hourly))
    times = np.sort(hours * HOUR + random.integers(HOUR, size=len(hours)))
    return times[(times >= start) & (times < end)]


def _drift(random: np.random.Generator, size: float) -> np.ndarray:
    """Hourly values that wander from day to day, with this standard deviation."""
    days = [random.normal(0, size)]
    for _ in range(30):
        days.append(0.7 * days[-1] + random.normal(0, size * np.sqrt(1 - 0.7**2)))
    return np.interp(np.arange(HOURS), 24 * np.arange(31), days)


def _ordinary(random: np.random.Generator, masks: np.ndarray, times: np.ndarray, moods: np.ndarray) -> np.ndarray:
    """Draw posts whose odds of showing each emotion follow that hour's mood. Anger and disgust move as one."""
    kinds, counts = np.unique(masks, return_counts=True)
    groups = [HOSTILE_BITS | -MASKS, *(1 << bit for bit, emotion in enumerate(EMOTIONS) if emotion not in HOSTILE)]
    weights = np.cumsum(counts * np.exp(moods @ (np.array(groups)[:, None] & kinds > 0)), axis=1)
    steps = (np.arange(HOURS)[:, None] + weights / weights[:, -1:]).ravel()
    return kinds[np.searchsorted(steps, times // HOUR + random.random(len(times))) % len(kinds)]


def simulate(pool: Pool, rate: int, seed: list[int], with_incidents: bool) -> Month:
    random = np.random.default_rng(seed)
    clock = 2 * np.pi * np.arange(HOURS) / 24
    hourly = (1 + 0.7 * np.sin(clock)) * np.exp(_drift(random, 0.3) + random.normal(0, 0.15, HOURS))
    hourly *= rate / hourly.mean()
    rhythms = [0.3 * np.sin(clock + random.uniform(0, 2 * np.pi)) for _ in range(len(EMOTIONS) - 1)]
    moods = np.column_stack([rhythm + _drift(random, 0.3) + random.normal(0, 0.15, HOURS) for rhythm in rhythms])
    times = _arrivals(random, hourly)
    shown = _ordinary(random, pool.ordinary, times, moods)

    def some_time(day: int) -> int:
        return day * DAY + int(random.integers(DAY))

    added, incidents, swap, loud = [], [], HOURS * HOUR, np.array([], int)
    if with_incidents:
        incidents = [some_time(day) for day in INCIDENT_DAYS]
        added = [(_arrivals(random, hourly, at, at + INCIDENT_HOURS * HOUR), pool.hostile) for at in incidents]
    else:
        surge, rant, outage, swap = map(some_time, random.permutation([5, 11, 17, 23]).tolist())
        shown = np.where(times < swap, shown, _ordinary(random, pool.ordinary_after_swap, times, moods))
        added = [(_arrivals(random, 5 * hourly, surge, surge + 6 * HOUR), pool.happy)]
        loud = rant + random.integers(2 * HOUR, size=200)
        # The posts of a six-hour outage all take the times of the ten minutes after it.
        held = (times >= outage) & (times < outage + 6 * HOUR)
        times = np.where(held, outage + 6 * HOUR + (times - outage) // 36, times)

    added.append((loud, pool.hostile))
    times = np.concatenate([times, *(more for more, _ in added)])
    shown = np.concatenate([shown, *(random.choice(masks, len(more)) for more, masks in added)])
    # Some authors post far more often than others.
    authors = (2000 * rate * random.random(len(times)) ** 3).astype(int)
    authors[len(authors) - len(loud) :] = LOUD_ACCOUNT
    order = np.argsort(times, kind="stable")
    return Month(times[order], authors[order], shown[order], (times[order] >= swap).astype(int), incidents)


def detect(month: Month) -> np.ndarray:
    """Return when each alert first had anger or disgust among its signals."""
    detector = Detector()
    columns = month.times.tolist(), map(str, month.authors.tolist()), month.shown.tolist(), month.models.tolist()
    for at, author, shown, model in zip(*columns, strict=True):
        detector.observe(at, author, shown % MASKS, shown // MASKS, model, None)
    fired = ([at for name, at in each.signals.items() if name in HOSTILE] for each in detector.take_incidents())
    return np.array(sorted(min(times) for times in fired if times), int)


def judge(calm: list[np.ndarray], stormy: list[np.ndarray], months: list[Month]) -> Result:
    delays = []
    for alerts, month in zip(stormy, months, strict=True):
        for start in month.incidents:
            within = alerts[(alerts >= start) & (alerts <= start + INCIDENT_HOURS * HOUR)]
            delays.append((within[0] - start) / MINUTE if len(within) else np.inf)
    return Result(float(np.mean([len(each) for each in calm])), np.isfinite(delays).mean(), float(np.median(delays)))


def _delayed(rows: np.ndarray, steps: int) -> np.ndarray:
    return np.pad(rows[:, :-steps], ((0, 0), (steps, 0)))


class ZScore(NamedTuple):
    """A window's hostile share, against the mean and standard deviation of the windows before it."""

    minutes: int
    step: int
    """Minutes between windows. Plain buckets step by their length."""
    history_hours: int
    min_posts: int

    def __str__(self) -> str:
        return f"{self.minutes} min, {self.min_posts}+ posts, {self.history_hours} h history"

    def scores(self, running: np.ndarray) -> np.ndarray:
        steps = self.minutes // self.step
        totals = running[:, self.step - 1 :: self.step]
        posts, hostile = totals - _delayed(totals, steps)
        valid = posts >= self.min_posts
        share = np.where(valid, hostile / np.maximum(posts, 1), 0)
        sums = _delayed(np.cumsum([valid, share, share**2], axis=1), steps)
        count, total, squares = sums - _delayed(sums, self.history_hours * 60 // self.step)
        mean = total / np.maximum(count, 1)
        deviation = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 1e-6))
        return np.where(valid & (count * self.step >= Z_WARM_UP), (share - mean) / deviation, 0)

    def alerts(self, scores: np.ndarray, threshold: float) -> np.ndarray:
        over = (np.flatnonzero(scores > threshold) + 1) * self.step * MINUTE
        return over[np.diff(over, prepend=-DAY) > max(Z_QUIET, self.step * MINUTE)]

    def judge(self, calm: list[np.ndarray], stormy: list[np.ndarray], months: list[Month], threshold: float) -> Result:
        return judge(*([self.alerts(each, threshold) for each in part] for part in (calm, stormy)), months)


def running_counts(month: Month) -> np.ndarray:
    """Count posts and hostile posts to each minute. The z-score is spared the loud account, having no defence."""
    kept = month.authors != LOUD_ACCOUNT
    minutes, hostile = month.times[kept] // MINUTE, month.shown[kept] & HOSTILE_BITS > 0
    counts = [np.bincount(each, minlength=HOURS * 60) for each in (minutes, minutes[hostile])]
    return np.cumsum(counts, axis=1, dtype=np.int32)


def tune(calm: list[Month], stormy: list[Month], false_alerts: float, steps: int) -> tuple[ZScore, float]:
    """Find the z-score with the least median delay among those that raise no more false alerts than given."""
    counts = [[running_counts(month) for month in part] for part in (calm, stormy)]
    rate = len(calm[0].times) / HOURS
    ranked = []
    for minutes, history_hours, min_posts in product(Z_MINUTES, Z_HISTORY_HOURS, Z_MIN_POSTS):
        if not min_posts / 2 <= rate * minutes / 60 <= 200:
            continue
        rival = ZScore(minutes, max(1, minutes // steps), history_hours, min_posts)
        calm_scores, stormy_scores = ([rival.scores(each) for each in part] for part in counts)
        low, high = 2.0, min(30.0, max(each.max() for each in calm_scores))
        for _ in range(10):
            middle = (low + high) / 2
            too_many = np.mean([len(rival.alerts(each, middle)) for each in calm_scores]) > false_alerts
            low, high = (middle, high) if too_many else (low, middle)
        result = rival.judge(calm_scores, stormy_scores, stormy, high)
        ranked.append((result.delay, -result.caught, rival, high))
    return min(ranked)[2:]


def months_of(pool: Pool, rate: int, seed: int) -> tuple[list[Month], list[Month]]:
    calm = [simulate(pool, rate, [seed, rate, 0, index], False) for index in range(MONTHS[rate])]
    return calm, [simulate(pool, rate, [seed, rate, 1, index], True) for index in range(MONTHS[rate])]


def print_row(rate: int, method: str, result: Result, ratio: str = "") -> None:
    delay = f"{result.delay:.1f}" if np.isfinite(result.delay) else "never"
    print(f"| {rate} | {method} | {result.false_alerts:.2f} | {result.caught:.0%} | {delay} | {ratio} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    if "KIBUN_DATA" not in os.environ:
        parser.error("set KIBUN_DATA to a folder that holds wrime/dev.tsv and labelled/real.tsv")
    pool = load_pool(Path(os.environ["KIBUN_DATA"]), arguments.model)

    print("\n| Posts an hour | Method | False alerts a month | Caught | Median delay (min) | Kibun's delay over it |")
    print("|---|---|---|---|---|---|")
    for rate in MONTHS:
        tuning = months_of(pool, rate, TUNING_SEED)
        calm, stormy = tuning if arguments.tuning else months_of(pool, rate, REPORTING_SEED)
        ours = judge([detect(month) for month in calm], [detect(month) for month in stormy], stormy)
        print_row(rate, "**Kibun**", ours)
        for kind, steps in Z_STEPS.items():
            rival, threshold = tune(*tuning, ours.false_alerts, steps)
            scores = ([rival.scores(running_counts(month)) for month in part] for part in (calm, stormy))
            theirs = rival.judge(*scores, stormy, threshold)
            ratio = f"{ours.delay / theirs.delay:.2f}" if np.isfinite(theirs.delay) else "–"
            print_row(rate, f"z > {threshold:.1f}, {kind}: {rival}", theirs, ratio)


if __name__ == "__main__":
    main()
