import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kibun
from kibun import corpus
from kibun.emotions import EMOTIONS, SCORE_COLUMNS
from kibun.labeling.corpora import read_labelled
from kibun.models.card import STARTER_FOLDER
from kibun.models.vocabulary import Vocabulary
from kibun.text import normalize


@pytest.fixture(scope="module")
def scorer():
    return kibun.load("starter")


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("合格した！うれしい！", "joy"),
        ("飼っていた猫が死んでしまって悲しい", "sadness"),
        ("来週こそ海に行きたい", "anticipation"),
        ("えっ、うそ！？びっくりした", "surprise"),
        ("また揺れた、こわい", "fear"),
        ("I am so happy today", "joy"),
        ("I'm terrified of the exam", "fear"),
        ("😢", "sadness"),
        ("🥰", "joy"),
    ],
)
def test_the_plain_feeling_scores_highest(scorer, text, emotion):
    assert scorer.score([text])[list(EMOTIONS)].iloc[0].idxmax() == emotion


def test_an_outburst_passes_the_anger_threshold_and_a_pleasantry_does_not(scorer):
    angry, calm = scorer.score(["ふざけるな、絶対に許さない", "いい天気ですね"]).anger
    assert angry > scorer.card.thresholds["anger"] > calm


@pytest.mark.parametrize("text", ["", " \n", "https://example.com/a", "@someone", "오늘 너무 행복해", "我今天很开心"])
def test_text_that_cannot_be_read_has_no_scores(scorer, text):
    assert np.isnan(scorer.predict([text])).all()


@pytest.mark.parametrize("text", ["緊急地震速報", "ｗｗｗ", "(´；ω；｀)", "ｷﾀ━(ﾟ∀ﾟ)━!", "薔薇", "🫠"])
def test_kanji_kaomoji_and_the_like_are_scored_from_known_pieces(scorer, text):
    assert not np.isnan(scorer.predict([text])).any()
    assert 0 not in Vocabulary.load(STARTER_FOLDER).pieces([normalize(text)])[0]


def test_links_and_mentions_do_not_move_a_score(scorer):
    plain, dressed = scorer.predict(["新作おいしかった", "@angry_cat 新作おいしかった https://example.com/sad?x=1"])
    assert plain.tolist() == dressed.tolist()


def test_a_long_post_is_read_to_its_end(scorer):
    opening = "駅前の通りを歩いて、角を右に曲がる。" * 100
    dull, angry = scorer.score([opening, opening + "ふざけるな、絶対に許さない。本当に腹が立つ！"]).anger
    assert angry > max(3 * dull, scorer.card.thresholds["anger"])


@given(st.lists(st.text(st.sampled_from("今日は楽しい悲怖ない、!w😭 a") | st.characters(), max_size=90), max_size=80))
def test_any_text_scores_in_range_and_alike_in_any_batch(scorer, texts):
    together = scorer.predict(texts)
    assert together.shape == (len(texts), len(SCORE_COLUMNS))
    assert not (np.abs(together) > 1).any()
    for text, scores in zip(texts[:5], together, strict=False):
        np.testing.assert_array_equal(scorer.predict([text])[0], scores)


def test_scores_are_the_same_to_the_last_digit_alone_and_among_thousands(scorer):
    texts = read_labelled(corpus.FOLDER / "diaries.tsv").texts
    np.testing.assert_array_equal(scorer.predict(texts), np.concatenate([scorer.predict([text]) for text in texts]))


def test_a_series_keeps_its_index_and_its_missing_values(scorer):
    frame = scorer.score(pd.Series(["楽しい", None], index=[7, 3]))
    assert list(frame.columns) == ["text", *SCORE_COLUMNS, "model"]
    assert frame.joy.isna().to_dict() == {7: False, 3: True}
    assert frame.polarity[7] > 0


def test_scoring_imports_no_torch_and_creates_no_home(home):
    program = "import sys, kibun; kibun.load().score(['楽しい']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
    assert not home.exists()


def test_a_damaged_folder_and_an_unknown_name_are_explained(tmp_path):
    folder = shutil.copytree(STARTER_FOLDER, tmp_path / "copy")
    (folder / "network.onnx").write_bytes(b"broken")
    with pytest.raises(kibun.KibunError, match="not a sound model bundle"):
        kibun.load(folder)
    with pytest.raises(kibun.KibunError, match="no model named 'nope'"):
        kibun.load("nope")


def test_the_starter_is_within_its_size_limits():
    sizes = [file.stat().st_size for file in STARTER_FOLDER.iterdir()]
    assert max(sizes) < 45e6
    assert sum(sizes) < 60e6
