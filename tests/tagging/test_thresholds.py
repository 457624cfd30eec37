from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from kibun.tagging.thresholds import choose, fit_thresholds, one_polarity

# Few values, so that ties are common; two are neighbouring floats, and one is a polarity that was ruled out.
SCORES = st.sampled_from([-np.inf, -1.0, 0.0, 0.25, np.nextafter(0.25, 1), 0.5, 0.75, 2.0])


@st.composite
def scored_rows(draw):
    shape = draw(st.integers(1, 10)), draw(st.integers(1, 4))
    truth = draw(arrays(bool, shape, fill=st.nothing()))
    truth[draw(arrays(int, shape[1], elements=st.integers(0, shape[0] - 1))), np.arange(shape[1])] = True
    return truth, draw(arrays(float, shape, elements=SCORES, fill=st.nothing()))


def f1(truth, chosen, objective):
    """`chosen` may hold many answers, along its first axis."""
    axes = (-2, -1) if objective == "micro" else -2
    values = 2 * (truth & chosen).sum(axes) / (truth.sum(axes) + chosen.sum(axes))
    return values if objective == "micro" else values.mean(-1)


@pytest.mark.parametrize("objective", ["micro", "macro"])
@settings(max_examples=200)
@given(scored_rows())
def test_the_search_finds_the_best_of_every_set_of_thresholds(objective, rows):
    truth, scores = rows
    every_set = np.array(list(product(*([*set(column[np.isfinite(column)]), np.inf] for column in scores.T))))
    best = f1(truth, scores >= every_set[:, None], objective).max()
    found = choose(scores, fit_thresholds(truth, scores, objective, 0.5))
    assert f1(truth, found, objective) == pytest.approx(best)


def test_micro_f_gives_up_a_rare_label_that_macro_f_keeps():
    truth = np.array([[1, 0]] * 9 + [[0, 1]], bool)
    scores = np.column_stack([truth[:, 0], np.full(10, 0.5)])
    assert choose(scores, fit_thresholds(truth, scores, "micro", 0.5)).sum(0).tolist() == [9, 0]
    assert choose(scores, fit_thresholds(truth, scores, "macro", 0.5)).sum(0).tolist() == [9, 10]


def test_a_threshold_lies_midway_and_a_label_without_rows_keeps_the_default():
    truth, scores = np.array([[1, 0], [0, 0]], bool), np.array([[0.4, 0.9], [0.2, 0.1]])
    assert fit_thresholds(truth, scores, "macro", 0.5) == pytest.approx([0.3, 0.5])
    assert fit_thresholds(truth, scores, "none", 0.5).tolist() == [0.5, 0.5]


def test_a_cap_keeps_the_labels_that_pass_their_thresholds_furthest():
    scores, thresholds = np.array([[0.9, 0.5, 0.6], [0.1, 0.3, 0.1]]), np.array([0.8, 0.2, 0.4])
    assert choose(scores, thresholds, 2).tolist() == [[False, True, True], [False, True, False]]


def test_an_aspect_gets_only_its_stronger_polarity():
    labels = ["price:negative", "price:positive", "time:9", "time:10"]
    scores = one_polarity(labels, np.array([[0.7, 0.8, 0.7, 0.8]]))
    assert choose(scores, np.full(4, 0.5)).tolist() == [[False, True, True, True]]
