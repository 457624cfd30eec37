"""BERT taggers, on a tiny real encoder that learns one marker character."""

import json
from itertools import product

import numpy as np
import pytest

from kibun.models.training.transformer import load_vocabulary
from kibun.tagging.bert import RandomCrops
from kibun.tagging.examples import Examples
from kibun.tagging.options import TaggerOptions
from kibun.tagging.tagger import Tagger
from kibun.tagging.training import Contest, blend, fit_tagger
from tests.tagging.reviews import write_csv
from tests.tiny_encoders import save_japanese_bert, save_modernbert

FILLER = "あいうえおかきくけこ"


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return str(save_modernbert(tmp_path_factory.mktemp("encoder")))


def rows():
    """Some are longer than the encoder reads at once. They have their markers throughout, for any strategy to see."""
    random = np.random.default_rng(0)
    for _, length, tags in product(range(10), (6, 14, 14, 20), ("", "猫", "犬", "")):
        characters = random.choice(list(FILLER), length)
        if tags:
            characters[random.integers(6) :: 14] = tags
        yield "".join(characters), set(tags)


@pytest.mark.parametrize(
    ("long_texts", "reads"),
    [("head", "head"), ("head-tail", "head tail"), ("crop", "head middle tail"), ("window", "head middle tail")],
)
def test_each_strategy_reads_its_parts_of_a_6000_character_text(encoder, tmp_path, long_texts, reads):
    options = TaggerOptions(
        method="bert", encoder=encoder, long_texts=long_texts, max_tokens=16, epochs=6, learning_rate=5e-3
    )
    trained = fit_tagger(Examples.of(*zip(*rows(), strict=True)), options)
    trained.save(tmp_path)
    half = FILLER * 300
    texts = {"head": f"猫猫{half}{half}", "middle": f"{half}猫猫{half}", "tail": f"{half}{half}猫猫", "none": half * 2}
    expected = [["猫"] if place in reads else [] for place in texts]
    assert trained.tag(list(texts.values())) == expected
    assert Tagger.load(tmp_path).tag(list(texts.values())) == expected


def test_a_blend_is_served_as_it_was_trained(encoder, tmp_path):
    examples = Examples.of(*zip(*rows(), strict=True))
    contest = Contest(examples, TaggerOptions(encoder=encoder, features="characters", epochs=1))
    (svm,), bert = contest.svms(), contest.bert()
    # Each alone is made to look useless on half of the held-out rows.
    truth, odd = examples.truth, np.random.default_rng(0).integers(2, size=(len(examples), 1))
    svm, bert = svm._replace(scores=odd * (truth - 0.5)), bert._replace(scores=0.5 + (1 - odd) * (truth - 0.5) * 0.8)
    trained = contest.winner([svm, bert, blend(svm, bert)])
    assert trained.card.method == "SVM and BERT"
    trained.save(tmp_path)
    assert Tagger.load(tmp_path).tag(examples.texts) == trained.tag(examples.texts)
    assert trained.tag(["あいう猫えお", "あいうえおか"]) == [["猫"], []]


def test_random_crops_reach_every_part_of_a_long_text(encoder):
    crops = RandomCrops(load_vocabulary(encoder, 8), [list(range(100, 120)), [100]], seed=0)
    assert {crops[0][1] for _ in range(200)} == set(range(100, 115))
    assert {len(crops[0]) for _ in range(20)} == {8}
    assert crops[1] == [2, 100, 3]


@pytest.mark.parametrize(("method", "tried"), [("auto", {"SVM", "BERT"}), ("bert", {"BERT"})])
def test_the_command_trains_an_encoder_that_splits_words_with_mecab(kibun, tmp_path, method, tried):
    file = write_csv(tmp_path / "pets.csv", ["text", "tags"], ((text, "".join(tags)) for text, tags in rows()))
    options = "--encoder", save_japanese_bert(tmp_path / "bert"), "--epochs", 8, "--learning-rate", 5e-3
    printed = kibun("tagger", "train", file, "--name", "pets", "--method", method, *options).stdout
    assert {name for name in ("SVM", "BERT") if name in printed} == tried
    assert ("SVM, characters won" in printed) == (method == "auto")
    scored = kibun("score", "--tagger", "pets", "--text", "あい犬うえお", "--format", "jsonl")
    assert json.loads(scored.stdout)["tags"] == ["犬"]


def test_an_encoder_that_the_user_named_must_load(kibun, tmp_path):
    file = write_csv(tmp_path / "pets.csv", ["text", "tags"], ((text, "".join(tags)) for text, tags in rows()))
    result = kibun("tagger", "train", file, "--name", "pets", "--encoder", tmp_path, fails=True)
    assert "Cannot load the encoder" in result.stderr
