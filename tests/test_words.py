from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from kibun.words import keywords, tokenize


@given(st.text(st.sampled_from("猫が好きライオン a1。\x00\ud800\n　") | st.characters()))
def test_tokens_lie_where_they_say(text):
    assert all(text.startswith(token.surface, token.start) for token in tokenize(text))


def test_words_after_a_nul_or_a_lone_surrogate_are_kept():
    assert [token.surface for token in tokenize("猫\x00犬\ud800鳥")] == ["猫", "犬", "鳥"]


def test_lemmas_are_dictionary_forms():
    assert [token.lemma for token in tokenize("怒った")] == ["怒る", "た"]


def test_keywords_keep_compounds_and_hashtags_whole_and_drop_grammar():
    text = "今日異物混入のことを聞いた。対応がひどかったwww #不買運動 https://example.com/a @shop 123"
    assert keywords(text) == ["#不買運動", "異物混入", "聞く", "対応", "ひどい"]


def test_threads_do_not_mix_their_tokens():
    texts = ["猫が走った" * 20, "雨が降りそうだ" * 20] * 50
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tokenize, texts)) == [tokenize(text) for text in texts]


def test_a_name_in_hiragana_is_not_cut_into_a_verb_and_a_noun():
    assert keywords("ほしぞら珈琲の残高が消えた") == ["ほしぞら珈琲", "残高", "消える"]


def test_a_negated_verb_stays_negated():
    assert keywords("許さない。電話が繋がらなかった") == ["許さない", "電話", "繋がらない"]
