import pytest
from emoji import EMOJI_DATA
from hypothesis import given
from hypothesis import strategies as st

from kibun.emojis import find_emoji, has_emoji, remove_emoji


@pytest.mark.parametrize(
    ("text", "found", "left"),
    [
        ("好き❤️❤\ufe0e❤", ["❤"], "好き"),
        ("✨\ufe0fきらきら", ["✨"], "きらきら"),
        ("お願い🙇🏻‍♀️🙇‍♂️🙏🏽", ["🙇", "🙏"], "お願い"),
        ("治った❤️‍🩹", ["❤‍🩹"], "治った"),
        ("家族👨‍👩‍👧と🇯🇵で1️⃣番", ["👨‍👩‍👧", "🇯🇵", "1⃣"], "家族 と で 番"),
        ("えっ‼️ほんと⁉", ["‼", "⁉"], "えっ ほんと"),
        ("😭\u200d😡 not a sequence", ["😭", "😡"], "not a sequence"),
        ("♡♪☆★ #1 ©2027 Kibun™ わ〰い (´・ω・`)", [], "♡♪☆★ #1 ©2027 Kibun™ わ〰い (´・ω・`)"),
        ("肌だけ🏽", [], "肌だけ"),
    ],
)
def test_emoji_are_found_in_lookup_form_and_leave_nothing_behind(text, found, left):
    assert find_emoji(text) == found
    assert has_emoji(text) == bool(found)
    assert remove_emoji(text) == left


def test_every_emoji_is_one_whole_but_for_punctuation_and_lone_skin_tones():
    missed = {emoji[0] for emoji in EMOJI_DATA if len(find_emoji(emoji)) != 1 or remove_emoji(emoji)}
    assert missed == set("©®™〰〽🏻🏼🏽🏾🏿")


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("😭❤🇯🇵1\u20e3\u200d\ufe0f🏽♀")))
def test_no_emoji_survives_removal(text):
    assert not has_emoji(remove_emoji(text))
