import pytest

from kibun.language import language_of


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("今日は晴れ", "ja"),
        ("ｵﾜﾀ", "ja"),
        ("what a day", "en"),
        ("terrible service", "en"),
        ("omg yes", "en"),
        ("so sad (´Д`)", "en"),
        ("我今天很高興", "zh"),
        ("这部电影太好看了", "zh"),
        ("오늘 날씨 좋다", "ko"),
        ("Я очень рад тебя видеть", "ru"),
        ("Je suis très content de vous voir", "fr"),
        ("Estoy muy feliz con mi nuevo trabajo", "es"),
        ("วันนี้อากาศดีมาก", "th"),
        ("緊急地震速報", None),
        ("髙橋優勝", None),
        ("Nintendo Switch 発売", None),
        ("ｗｗｗ", None),
        ("(๑•̀ㅂ•́)و✧", None),
        ("(ΦωΦ)", None),
        ("😭😭", None),
        ("GG", None),
    ],
)
def test_language_is_judged_from_the_text(text, language):
    assert language_of(text) == language
