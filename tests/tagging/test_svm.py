from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kibun.tagging.examples import Examples, read_examples
from kibun.tagging.linear import Reading
from kibun.tagging.options import TaggerOptions
from kibun.tagging.tagger import Tagger
from kibun.tagging.training import Candidate, Contest, fit_tagger
from kibun.words import nouns_and_adjectives, tokenize
from tests.tagging.reviews import FUN, REVIEWS, UGLY, UNRELATED, WORDS

CHARACTERS = TaggerOptions(method="svm", features="characters")


@pytest.fixture(scope="module")
def reviews():
    return read_examples(REVIEWS)


@pytest.fixture(scope="module")
def tagger(reviews):
    return fit_tagger(reviews, CHARACTERS)


@pytest.mark.parametrize("features", ["characters", "words", "dictionary"])
def test_each_kind_of_feature_learns_the_aspects_and_is_read_back(reviews, tmp_path, features):
    trained = fit_tagger(reviews, TaggerOptions(method="svm", features=features, dictionary=WORDS))
    trained.save(tmp_path)
    loaded = Tagger.load(tmp_path)
    assert loaded.tag([FUN, "", UGLY, UNRELATED]) == [["battle:positive"], [], ["graphics:negative"], []]
    assert loaded.tag(reviews.texts) == trained.tag(reviews.texts)


def test_word_features_are_the_tokenizers_nouns_and_adjectives(reviews):
    for text in [*reviews.texts, "", "ゾゾゾタウンで %m 100円\x00の静かな\n空 😡", "ア" * 3000]:
        expected = [token.lemma for token in tokenize(text) if token.pos in ("名詞", "形容詞", "形状詞")]
        assert nouns_and_adjectives(text) == expected


def test_a_bundle_is_json_and_plain_arrays(tagger, tmp_path):
    tagger.save(tmp_path)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["card.json", "svm.json", "svm.npz"]
    with np.load(tmp_path / "svm.npz", allow_pickle=False) as arrays:
        plain = dict(arrays)
    np.savez(tmp_path / "svm.npz", **plain | {"biases": plain["biases"].astype(object)})
    with pytest.raises(ValueError, match="allow_pickle"):
        Tagger.load(tmp_path)


@pytest.mark.parametrize("place", [0, 3001, 6000])
def test_a_text_of_6000_characters_is_tagged_from_any_part(tagger, place):
    filler = ("明日は雨らしい。発売日に届きました。" * 400)[:6000]
    text = filler[:place] + "グラフィックが粗くて画質がひどい。" + filler[place:]
    assert tagger.tag([filler, text]) == [[], ["graphics:negative"]]


def test_each_sentence_of_a_review_is_judged_by_itself(tagger):
    review = "戦闘のテンポが良くて楽しい。結末が唐突でがっかりした。グラフィックは綺麗で圧巻です。"
    assert tagger.tag([review]) == [["battle:positive", "graphics:positive", "story:negative"]]


@given(st.text("あa .。!", min_size=1, max_size=200))
def test_the_parts_of_a_text_cover_it_and_none_is_a_scrap(text):
    sentences = Reading("characters", {}, shortest=8, window=200).parts(text)
    assert "".join(sentences) == text
    assert min(map(len, sentences)) >= min(len(text), 8)


def test_a_texts_tags_do_not_depend_on_its_neighbours(tagger, reviews):
    texts = [*reviews.texts, "あ", "\ud800", "\x00", "😡" * 9]
    assert tagger.tag(texts * 20) == [tagger.tag([text])[0] for text in texts] * 20


def test_a_dictionary_teaches_a_spelling_that_no_row_has(reviews, tagger, tmp_path):
    (tmp_path / "words.txt").write_text("グラフィック,絵面\n綺麗,眼福\n", "utf-8")
    folding = fit_tagger(reviews, replace(CHARACTERS, dictionary=tmp_path / "words.txt"))
    assert tagger.tag(["絵面が眼福"]) != [["graphics:positive"]]
    assert folding.tag(["絵面が眼福"]) == [["graphics:positive"]]


def test_a_cap_limits_the_tags_of_a_text(reviews, tagger):
    assert tagger.choose(reviews.texts).sum(1).max() > 1
    assert fit_tagger(reviews, replace(CHARACTERS, max_tags=1)).choose(reviews.texts).sum(1).max() == 1


def test_cleaning_drops_symbols_and_spaces_from_the_texts_to_tag(reviews, tagger):
    cleaning, spaced = fit_tagger(reviews, replace(CHARACTERS, clean=True)), " ★\n".join(FUN)
    assert tagger.tag([spaced]) == [[]]
    assert cleaning.tag([spaced, "★！"]) == [["battle:positive"], []]


@pytest.mark.parametrize(("mistakes", "winner"), [(2, "quick"), (30, "slow")])
def test_a_slower_method_wins_only_by_a_clear_margin(mistakes, winner):
    examples = Examples.of([f"text {number}" for number in range(200)], [{"a"}, set()] * 100)
    right, every_row = examples.truth.astype(float), np.ones(200, bool)
    flawed = np.concatenate([1 - right[:mistakes], right[mistakes:]])
    candidates = [Candidate("svm", "quick", every_row, flawed, list), Candidate("bert", "slow", every_row, right, list)]
    card = Contest(examples, TaggerOptions()).winner(candidates).card
    assert card.trials[0].macro_f1 < card.trials[1].macro_f1 == 1
    assert card.method == winner
