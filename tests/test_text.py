import pytest

from kibun.text import normalize


@pytest.mark.parametrize(
    ("text", "normalized"),
    [
        ("ＷＯＷ　ｽｺﾞｲ\n！", "wow スゴイ !"),
        ("見てhttps://example.com/a?b=1すごい", "見て すごい"),
        ("RT @user_1: おはよう", "おはよう"),
        ("@mochi.example.com おはよう example.com/long...", "おはよう"),
        ("(@_@) (´・ω・`)", "(@_@) (´・ω・`)"),
        ("3.5/5点 so good.really", "3.5/5点 so good.really"),
        ("わーーーーーーーい", "わーーーーい"),
        ("👍🏽☺️\u200b\ud83d", "👍☺"),
    ],
)
def test_text_is_brought_to_one_form(text, normalized):
    assert normalize(text) == normalized
