import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from kibun.models import metrics
from kibun.models.evaluation import agreement


@given(st.integers(0, 10**6))
def test_measures_agree_with_scikit_learn_and_skip_missing_labels(seed):
    random = np.random.default_rng(seed)
    labels = random.integers(4, size=(60, 2)) / 3
    scores = np.clip(labels + random.normal(0, 0.3, labels.shape), 0, 1)
    labels[:10, 0] = np.nan
    y, p = labels[10:, 0], scores[10:, 0]
    kappa = reference.cohen_kappa_score(np.rint(y * 3), np.rint(p * 3), labels=range(4), weights="quadratic")
    assert metrics.pearson(labels, scores)[0] == pytest.approx(stats.pearsonr(y, p).statistic)
    assert metrics.mean_absolute_error(labels, scores)[0] == pytest.approx(reference.mean_absolute_error(y, p))
    assert metrics.quadratic_kappa(labels, scores)[0] == pytest.approx(kappa)
    assert [each[0] for each in metrics.precision_recall_f1(labels, scores >= 0.3)] == pytest.approx(
        reference.precision_recall_fscore_support(y > 0, p >= 0.3, average="binary")[:3]
    )


def test_ranking_measures_on_a_worked_example():
    labels = np.array([[1, 1, 0], [0, 0, 1], [0, 0, 0]])
    scores = np.array([[0.9, 0.1, 0.5], [0.9, 0.1, 0.5], [0.9, 0.1, 0.5]])
    assert metrics.ranking_at(labels, scores, 1) == pytest.approx((1 / 2, 1 / 4, 1 / 3))
    assert metrics.ranking_at(labels, scores, 2) == pytest.approx((1 / 2, 3 / 4, 3 / 5))


def test_an_emotion_that_nobody_shows_has_no_r_and_leaves_the_mean():
    r = metrics.pearson(np.array([[0, 0], [1, 0]]), np.array([[0.1, 0.2], [0.8, 0.3]]))
    assert np.isnan(r[1])
    assert metrics.macro(r) == pytest.approx(1)


def test_a_threshold_falls_between_the_classes():
    labels = np.array([[0, 0], [0, 0], [1, 0], [1, 0]])
    low, default = metrics.tune_thresholds(labels, np.array([[0.1] * 2, [0.2] * 2, [0.4] * 2, [0.5] * 2]))
    assert 0.25 < low < 0.35
    assert default == 0.333


def test_the_bootstrap_interval_of_a_mean_matches_theory():
    values = np.random.default_rng(0).normal(size=400)
    low, high = metrics.bootstrap(lambda rows: values[rows].mean(keepdims=True), len(values))
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)


def test_a_reader_and_the_model_are_held_to_the_same_other_readers():
    readers = np.random.default_rng(0).random((3, 50, 1))
    a, b, c = readers[..., 0]
    others = [b + c, a + c, a + b]
    by_reader = np.mean([np.corrcoef(pair)[0, 1] for pair in zip(others, (a, b, c), strict=True)])
    assert agreement(readers)[0] == pytest.approx(by_reader)
    assert agreement(readers, readers[0])[0] == pytest.approx(np.mean([np.corrcoef(each, a)[0, 1] for each in others]))
