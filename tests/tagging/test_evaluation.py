import json

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from kibun.tagging.evaluation import join_rows
from kibun.tagging.examples import Examples
from kibun.tagging.measures import averages, by_label
from kibun.tagging.splits import assign_folds
from tests.tagging.reviews import QUICK, REVIEWS, write_csv


def evaluate(kibun, *arguments):
    result = kibun("tagger", "evaluate", *arguments, "--format", "jsonl")
    return {each["label"] or each["scope"]: each for each in map(json.loads, result.stdout.splitlines())}


@pytest.mark.parametrize("seed", range(5))
def test_the_measures_agree_with_scikit_learn(seed):
    truth, chosen = np.random.default_rng(seed).random((2, 60, 5)) < 0.3
    chosen[:, 0] = False
    kept = (truth | chosen).any(1)
    truth, chosen = truth[kept], chosen[kept]
    for ours, theirs in {"example-based": "samples", "micro": "micro", "macro": "macro"}.items():
        expected = precision_recall_fscore_support(truth, chosen, average=theirs, zero_division=0)[:3]
        assert averages(truth, chosen)[ours] == pytest.approx(expected)
    expected = precision_recall_fscore_support(truth, chosen, average=None, zero_division=0)[:3]
    assert by_label(truth, chosen) == pytest.approx(np.transpose(expected))


def test_a_text_or_label_that_is_rightly_left_alone_counts_in_no_average():
    truth, chosen = np.array([[1, 0], [1, 0], [0, 0]], bool), np.array([[1, 0], [0, 0], [0, 0]], bool)
    assert averages(truth, chosen) == averages(truth[:2, :1], chosen[:2, :1])


def test_folds_share_out_a_rare_tag_and_keep_copies_together():
    texts = [f"text {number}" for number in range(100)]
    tags = [{"common", "rare"}] * 5 + [{"common"}] * 45 + [set()] * 50
    folds = assign_folds(Examples.of(texts + texts[50:], tags + tags[50:]), 5, seed=0)
    assert sorted(folds[:5]) == [0, 1, 2, 3, 4]
    assert np.bincount(folds[:100]).tolist() == [20] * 5
    assert folds[100:].tolist() == folds[50:100].tolist()


def test_a_joined_row_holds_different_aspects_and_just_their_labels():
    labels = ["a:positive", "a:negative", "b:positive", "c:negative"] * 5
    joined = join_rows(Examples.of(labels, [{label} for label in labels]), seed=0)
    assert set(joined.truth.sum(1)) == {2, 3}
    for text, truth in zip(joined.texts, joined.truth, strict=True):
        assert sorted(text.split()) == np.array(joined.labels)[truth].tolist()
        assert len({part[0] for part in text.split()}) == truth.sum()


@pytest.mark.parametrize(
    ("options", "rows", "runs"),
    [
        ("", 32, 1),
        ("--repeats 3", 96, 3),
        ("--protocol k-fold --folds 4", 156, 4),
        ("--protocol joined --repeats 4", 88, 4),
    ],
)
def test_each_protocol_tests_the_rows_that_it_should(kibun, home, options, rows, runs):
    figures = evaluate(kibun, REVIEWS, *QUICK, *options.split())
    assert list(figures)[:4] == ["example-based", "micro", "macro", "battle:negative"]
    assert figures["micro"]["rows"] == rows
    assert figures["micro"]["f1"] > 0.5
    assert (figures["micro"]["f1_sd"] is None) == (runs == 1)
    assert not home.exists()


def test_tags_that_the_text_does_not_predict_score_well_only_on_the_rows_trained_on(kibun, tmp_path):
    random = np.random.default_rng(0)
    texts = ["".join(map(chr, random.integers(0x4E00, 0x5E00, 12))) for _ in range(200)]
    file = write_csv(tmp_path / "noise.csv", ["text", "tags"], zip(texts, "abcde" * 40, strict=True))
    assert evaluate(kibun, file, *QUICK)["macro"]["f1"] < 0.45
    kibun("tagger", "train", file, "--name", "noise", *QUICK)
    assert json.loads(kibun("tagger", "list", "--format", "jsonl").stdout)["macro_f1"] < 0.45
    assert evaluate(kibun, file, "--name", "noise")["macro"]["f1"] > 0.9
