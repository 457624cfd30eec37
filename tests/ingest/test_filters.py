import pytest

from kibun.ingest.filters import in_languages


@pytest.mark.parametrize(
    ("text", "tags", "kept"),
    [
        ("おはよう", ["ja-JP"], True),
        ("端末の言語が英語なだけです https://example.com/a/very/long/address/of/many/letters", ["en"], True),
        ("タグがない", [], True),
        ("最高ｗｗ", ["en", "JA"], True),
        ("😭", ["ja"], True),
        ("最高", [], False),
        ("I have the wrong tag on this", ["ja"], False),
        ("这个电影很好看", ["ja"], False),
        ("no idea ¯\\_(ツ)_/¯", ["en"], False),
        ("今天の晚餐很好吃", ["zh"], False),
        ("Just finished ポケモン and it was better than expected", ["en"], False),
    ],
)
def test_japanese_is_judged_by_script_as_well_as_by_tag(text, tags, kept):
    assert in_languages(text, tags, ["ja"]) == kept


@pytest.mark.parametrize(("tags", "kept"), [(["en-GB"], True), ([], True), (["de"], False)])
def test_english_is_kept_unless_its_tag_says_otherwise(tags, kept):
    assert in_languages("this is what you get", tags, ["ja", "en"]) == kept
