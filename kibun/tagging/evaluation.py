"""Measuring a way of training on rows that it never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kibun.errors import KibunError
from kibun.tagging.examples import Examples
from kibun.tagging.labels import subjects
from kibun.tagging.measures import averages, by_label
from kibun.tagging.options import Protocol, TaggerOptions
from kibun.tagging.splits import assign_folds
from kibun.tagging.training import fit_tagger

_MOST_JOINED = 3


class Outcome(NamedTuple):
    method: str
    truth: np.ndarray
    chosen: np.ndarray


class Figure(NamedTuple):
    scope: str
    """`example-based`, `micro`, `macro` or `label`."""
    label: str | None
    rows: int
    """Test rows, or those that have the label, in all the runs together."""
    precision: float
    recall: float
    f1: float
    f1_sd: float | None
    """The standard deviation between runs."""


def run_protocol(
    examples: Examples, options: TaggerOptions, protocol: Protocol, folds: int, repeats: int
) -> Iterator[Outcome]:
    """Train afresh for each run, so that methods and thresholds are chosen without its test rows."""
    if protocol == "joined":
        examples = _single_label_rows(examples)
    for seed in range(options.seed, options.seed + repeats):
        assigned = assign_folds(examples, folds, seed)
        for fold in range(folds if protocol == "k-fold" else 1):
            tagger = fit_tagger(examples.take(assigned != fold), replace(options, seed=seed))
            test = examples.take(assigned == fold)
            if protocol == "joined":
                test = join_rows(test, seed)
            yield Outcome(tagger.card.method, test.truth, tagger.choose(test.texts))


def _single_label_rows(examples: Examples) -> Examples:
    single = examples.take(examples.truth.sum(1) == 1)
    if sum(single.truth[:, columns].any() for columns in subjects(single.labels)) < 2:
        raise KibunError(
            "Joining needs rows with just one tag, of two or more tags or aspects. Use another --protocol."
        )
    return single


def join_rows(single: Examples, seed: int) -> Examples:
    """Kishida, Ito and Kadowaki's test: make as many rows again, each of two or three about different things."""
    random = np.random.default_rng(seed)
    pools = [np.flatnonzero(single.truth[:, columns].any(1)) for columns in subjects(single.labels)]
    pools = [pool for pool in pools if len(pool)]
    if len(pools) < 2:
        raise KibunError("The held-out rows are all about one thing, so none can be joined. Give fewer --folds.")
    texts, truth = [], []
    for _ in range(len(single)):
        count = random.integers(2, min(_MOST_JOINED, len(pools)) + 1)
        rows = [random.choice(pools[pool]) for pool in random.choice(len(pools), count, replace=False)]
        texts.append("\n".join(single.texts[row] for row in rows))
        truth.append(single.truth[rows].any(0))
    return Examples(texts, single.labels, np.array(truth))


def summarize(labels: Sequence[str], outcomes: Sequence[Outcome]) -> list[Figure]:
    """The three averages and then each label, as means over the runs in which they are defined."""
    overall = [averages(each.truth, each.chosen) for each in outcomes]
    rows = sum(len(each.truth) for each in outcomes)
    figures = [_figure(scope, None, rows, np.array([run[scope] for run in overall])) for scope in overall[0]]
    each_label = np.stack([by_label(each.truth, each.chosen) for each in outcomes], axis=1)
    counts = np.sum([each.truth.sum(0) for each in outcomes], axis=0).tolist()
    return figures + [_figure("label", *each) for each in zip(labels, counts, each_label, strict=True)]


def _figure(scope: str, label: str | None, rows: int, runs: np.ndarray) -> Figure:
    runs = runs[~np.isnan(runs[:, 2])]
    precision, recall, f1 = runs.mean(0).round(3).tolist() if len(runs) else [np.nan] * 3
    spread = round(float(runs[:, 2].std(ddof=1)), 3) if len(runs) > 1 else None
    return Figure(scope, label, rows, precision, recall, f1, spread)
