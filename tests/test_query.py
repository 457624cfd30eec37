import pytest
from hypothesis import given
from hypothesis import strategies as st

from kibun.errors import KibunError
from kibun.matching import fold
from kibun.query import MAX_DEPTH, MAX_LENGTH, MAX_TERMS, parse_query


def matches(query, text):
    return parse_query(query).matches([text], [fold(text)]) == [0]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("イオン", "イオンモールに行った"),
        ("イオン", "ライオンを見てからイオンへ"),
        ("イオン", "ｲｵﾝで買った"),
        ("イオン", "いおんで買った"),
        ("イオン", "イオンファミチキセット"),
        ("ｶﾞｽﾄ", "ガストなう"),
        ("ねこ", "ネコがいる"),
        ("猫", "うちの猫が寝てる"),
        ("地震", "大地震だ"),
        ("津波", "大津波警報が出た"),
        ("怒", "めっちゃ怒ってる"),
        ("値上げ", "また値上げするの"),
        ("すき家", "駅前ですき家に入った"),
        ("ちいかわ", "きょうもちいかわ見た"),
        ("ほしぞら珈琲", "今日はほしぞら珈琲店へ"),
        ("メルカリ", "メルカリシャカシャカ"),
        ("iphone", "ＩＰＨＯＮＥ15を買った"),
        ("AI", "生成AIが"),
        ("AI", "それAIwww"),
        ("c++", "C++が好き"),
        ("#不買", "もう無理 ＃不買"),
        ("😡", "は？😡😡"),
        ("❤️", "好き❤"),
        ("100%", "100％無理"),
        ("istanbul", "İİ İstanbul"),
        ('"new york"', "New\n York へ"),
        ('"or"', "this or that"),
        ("wi-fi", "Wi-Fiが遅い"),
    ],
)
def test_a_word_is_found_in_any_width_case_and_kana(query, text):
    assert matches(query, text)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("イオン", "ライオンを見た"),
        ("イオン", "らいおんを見た"),
        ("イオン", "ﾗｲｵﾝ"),
        ("イオン", "カエンライオンマル"),
        ("イオン", "ハワイオンラインツアー"),
        ("イオン", "いいおんなだ"),
        ("京都", "東京都に住む"),
        ("京都大学", "東京都大学連盟"),
        ("上野", "上野原に住む"),
        ("水", "水道橋の水槽"),
        ("パン", "パンダがいる"),
        ("カレ", "カレーを食べた"),
        ("スター", "ポスターを貼る"),
        ("AI", "he said again"),
        ("ps5", "ps55"),
        ('"new york"', "york is new"),
    ],
)
def test_a_piece_of_another_word_is_not_found(query, text):
    assert not matches(query, text)


TEXTS = ["猫と犬", "猫と鳥", "犬と鳥", "魚"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("猫 犬", [0]),
        ("猫　AND　犬", [0]),
        ("猫 ＯＲ 魚", [0, 1, 3]),
        ("猫 or 魚", [0, 1, 3]),
        ("魚 OR 猫 犬", [0, 3]),
        ("（魚 OR 猫）犬", [0]),
        ("猫 NOT 犬", [1]),
        ("-犬 猫", [1]),
        ("NOT (猫 OR 犬)", [3]),
        ("NOT NOT 魚", [3]),
        ("「猫と鳥」 OR “犬と鳥” OR 『魚』", [1, 2, 3]),
        ("＂猫と犬＂", [0]),
    ],
)
def test_operators_combine_words(query, expected):
    assert parse_query(query).matches(TEXTS, [fold(text) for text in TEXTS]) == expected


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("　", "empty"),
        ("猫 OR", "at its end"),
        ("AND 猫", "before AND"),
        ("()", r"before \)"),
        ("(猫", "never closed"),
        ("猫)", "no \\("),
        ("「猫", "partner"),
        ('猫 ""', "empty phrase"),
        ("猫\udc80", "not text"),
        ("あ" * (MAX_LENGTH + 1), "limit"),
        ("a " * (MAX_TERMS + 1), "Split"),
        ("(" * (MAX_DEPTH + 1) + "a" + ")" * (MAX_DEPTH + 1), "deep"),
        ("-" * 4000 + "a", "deep"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_bad_query_is_refused_with_its_fault(query, complaint):
    with pytest.raises(KibunError, match=complaint):
        parse_query(query)


@given(st.text('猫イオン a()"「」-OR　\u0301'), st.text())
def test_any_query_is_either_refused_or_the_opposite_of_its_negation(query, text):
    try:
        found = matches(query, text + query)
    except KibunError:
        return
    assert matches(f"NOT ( {query} )", text + query) != found
