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

MONTHS = {5: 90, 50: 24, 500: 6}
"""Calm months at each rate of posts an hour. A third as many again hold incidents."""
TUNING_SEED, REPORTING_SEED = 1, 2
HOURS = 30 * 24
INCIDENT_HOURS = 12
INCIDENT_DAYS = (4, 8, 12, 16, 20, 24, 28)
HOSTILE_BITS = sum(1 << EMOTIONS.index(emotion) for emotion in HOSTILE)
MASKS = 1 << len(EMOTIONS)
LOUD_ACCOUNT = -1

Z_MINUTES = (1, 2, 5, 10, 20, 30, 60, 120, 240)
Z_HISTORY_HOURS = (24, 72)
Z_MIN_POSTS = (1, 5, 10)
Z_QUIET = 3 * HOUR
"""Buckets over the threshold that lie closer than this are one alert, as the detector's are."""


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


class ZScore(NamedTuple):
    """Each bucket's hostile share, against the mean and standard deviation of the buckets before it."""

    minutes: int
    history_hours: int
    min_posts: int

    def scores(self, by_minute: np.ndarray) -> np.ndarray:
        posts, hostile = by_minute.reshape(2, -1, self.minutes).sum(axis=2)
        valid = posts >= self.min_posts
        share = np.where(valid, hostile / np.maximum(posts, 1), 0)
        sums = np.pad(np.cumsum([valid, share, share**2], axis=1), ((0, 0), (1, 0)))
        window = np.maximum(np.arange(len(posts)) - self.history_hours * 60 // self.minutes, 0)
        count, total, squares = sums[:, :-1] - sums[:, window]
        mean = total / np.maximum(count, 1)
        deviation = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 1e-6))
        return np.where(valid & (count >= 6), (share - mean) / deviation, 0)

    def alerts(self, scores: np.ndarray, threshold: float) -> np.ndarray:
        over = (np.flatnonzero(scores > threshold) + 1) * self.minutes * MINUTE
        return over[np.diff(over, prepend=-DAY) > max(Z_QUIET, self.minutes * MINUTE)]

    def judge(self, calm: list[np.ndarray], stormy: list[np.ndarray], months: list[Month], threshold: float) -> Result:
        return judge(*([self.alerts(each, threshold) for each in part] for part in (calm, stormy)), months)


def by_minute(month: Month) -> np.ndarray:
    """Count posts and hostile posts. The z-score is spared the loud account, against which it has no defence."""
    kept = month.authors != LOUD_ACCOUNT
    minutes, hostile = month.times[kept] // MINUTE, month.shown[kept] & HOSTILE_BITS > 0
    return np.array([np.bincount(each, minlength=HOURS * 60) for each in (minutes, minutes[hostile])], np.int32)


def tune(calm: list[Month], stormy: list[Month], false_alerts: float) -> tuple[ZScore, float]:
    """Find the quickest z-score that raises no more false alerts than given, among those that catch the most."""
    counts = [[by_minute(month) for month in part] for part in (calm, stormy)]
    rate = len(calm[0].times) / HOURS
    ranked = []
    for rival in map(ZScore._make, product(Z_MINUTES, Z_HISTORY_HOURS, Z_MIN_POSTS)):
        if not rival.min_posts / 2 <= rate * rival.minutes / 60 <= 200:
            continue
        calm_scores, stormy_scores = ([rival.scores(each) for each in part] for part in counts)
        low, high = 2.0, min(30.0, max(each.max() for each in calm_scores))
        for _ in range(10):
            middle = (low + high) / 2
            too_many = np.mean([len(rival.alerts(each, middle)) for each in calm_scores]) > false_alerts
            low, high = (middle, high) if too_many else (low, middle)
        result = rival.judge(calm_scores, stormy_scores, stormy, high)
        ranked.append((-min(result.caught, 0.95), result.delay, rival, high))
    return min(ranked)[2:]


def months_of(pool: Pool, rate: int, seed: int) -> tuple[list[Month], list[Month]]:
    calm = [simulate(pool, rate, [seed, rate, 0, index], False) for index in range(MONTHS[rate])]
    return calm, [simulate(pool, rate, [seed, rate, 1, index], True) for index in range(MONTHS[rate] // 3)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    if "KIBUN_DATA" not in os.environ:
        parser.error("set KIBUN_DATA to a folder that holds wrime/dev.tsv and labelled/real.tsv")
    pool = load_pool(Path(os.environ["KIBUN_DATA"]), arguments.model)

    print("\n| Posts an hour | Method | False alerts a month | Caught | Median delay (min) |\n|---|---|---|---|---|")
    for rate in MONTHS:
        calm, stormy = months_of(pool, rate, TUNING_SEED if arguments.tuning else REPORTING_SEED)
        ours = judge([detect(month) for month in calm], [detect(month) for month in stormy], stormy)
        rival, threshold = tune(*months_of(pool, rate, TUNING_SEED), ours.false_alerts)
        scores = ([rival.scores(by_minute(month)) for month in part] for part in (calm, stormy))
        theirs = rival.judge(*scores, stormy, threshold)
        name = f"z > {threshold:.1f}, {rival.minutes} min buckets of {rival.min_posts}+ posts, {rival.history_hours} h"
        for method, result in ("Kibun", ours), (name, theirs):
            print(f"| {rate} | {method} | {result.false_alerts:.2f} | {result.caught:.1%} | {result.delay:.1f} |")


if __name__ == "__main__":
    main()
