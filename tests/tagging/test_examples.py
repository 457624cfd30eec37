import json

import pytest

from kibun.errors import KibunError
from kibun.tagging.dictionary import Dictionary, read_dictionary
from kibun.tagging.examples import read_examples
from tests.tagging.reviews import write_csv


@pytest.fixture
def read(tmp_path):
    """Return the tags of each given row, from a file that holds enough copies of them to learn from."""

    def run(header, *rows, **options):
        examples = read_examples(write_csv(tmp_path / "rows.csv", header.split(","), rows * 5), **options)
        return [{examples.labels[column] for column in row.nonzero()[0]} for row in examples.truth[: len(rows)]]

    return run


@pytest.mark.parametrize(
    "cell",
    ["味,Price", "味、Price", "味; Price;", "味，Ｐｒｉｃｅ", "味､Price", "味\nPrice", "['味', 'Price']", "味,price"],
)
def test_a_column_of_tags_may_be_written_in_any_usual_way(read, cell):
    rows = ("一", cell), ("二", "Price"), ("三", "Price"), ("四", ""), ("五", "なし"), ("六", "[]")
    assert read("本文,タグ", *rows) == [{"味", "Price"}, {"Price"}, {"Price"}, set(), set(), set()]


def test_json_may_hold_a_list_of_tags_or_leave_it_out(tmp_path):
    rows = [{"text": "一"}, {"text": "二", "tags": ["a", "b:肯定"]}, {"text": "三", "tags": []}] * 5
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    examples = read_examples(tmp_path / "rows.jsonl")
    assert examples.labels == ("a", "b:positive")
    assert examples.truth[:3].sum(1).tolist() == [0, 2, 0]


def test_a_column_a_tag_names_the_columns_that_it_leaves_out(read, caplog):
    rows = (1, "一", 1, "TRUE", 1, "本"), (1, "二", "0.0", "○", 1, "本"), (1, "三", "", "false", 7, "服")
    assert read("id,text,price,taste,likes,category", *rows) == [{"price", "taste"}, {"taste"}, set()]
    assert "'likes', 'category'" in caplog.text


def test_a_row_of_sums_does_not_make_a_tag_look_like_a_count(tmp_path):
    rows = [("一", 1), ("二", 0)] * 5 + [("", 5), ("合計", 5)]
    examples = read_examples(write_csv(tmp_path / "rows.csv", ["text", "price"], rows))
    assert (examples.labels, len(examples)) == (("price",), 10)


def test_a_column_an_aspect_takes_either_language(read):
    rows = ("一", "Positive ", "否定", "本"), ("二", "肯定", "", "本"), ("三", "NA", "neutral", "服")
    expected = [{"label:positive", "味:negative"}, {"label:positive"}, set()]
    assert read("text,label,味,category", *rows) == expected


def test_the_column_of_tags_is_found_by_a_likely_name_or_given(read):
    assert read("text,category,checked,話題", ("一", "本", 1, "値段")) == [{"本"}]
    assert read("text,category,checked,話題", ("一", "本", 1, "値段"), tags_column="話題") == [{"値段"}]


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("text,味", [("一", "肯定"), ("二", "否定"), ("三", "肯")], "line 4: '味' holds '肯'. Write positive"),
        ("text,味", [("一", 1), ("二", 1), ("三", "l")], "line 4: '味' holds 'l'. Write 1, 0"),
        ("text,tags", [("", "a")], "no rows with text"),
        ("text,stars", [("一", 5)], "has no tags"),
        ("text,tags", [("一", "x" * 101)], "Shorten it"),
        ("text,tags", [("一", ",".join(map(str, range(301))))], "has 301 tags"),
    ],
)
def test_a_file_that_cannot_be_learnt_from_says_why(read, header, rows, message):
    with pytest.raises(KibunError, match=message):
        read(header, *rows)


def test_rare_tags_and_bad_rows_are_named_and_left_out(tmp_path, caplog):
    rows = [("一", "a")] * 5 + [("二", "rare")] * 4 + [("", "a"), ("三", "b:positive,b:negative")]
    examples = read_examples(write_csv(tmp_path / "rows.csv", ["text", "tags"], rows))
    assert (examples.labels, len(examples)) == (("a",), 9)
    for note in ("rare (4)", "no text", "both polarities"):
        assert note in caplog.text


def test_a_dictionary_folds_the_longest_spelling_and_no_part_of_a_latin_word(tmp_path):
    (tmp_path / "words.txt").write_text("映像、グラ,ｸﾞﾗﾌｨｯｸ\n\n操作\tUI\n", "cp932")
    dictionary = Dictionary(read_dictionary(tmp_path / "words.txt"))
    assert dictionary.fold("グラフィックとグラとuiとbuild") == "映像と映像と操作とbuild"
    assert dictionary.entries_in("uiのグラ") == ["操作", "映像"]


def test_a_spelling_may_belong_to_only_one_entry(tmp_path):
    (tmp_path / "words.txt").write_text("映像,画面\n操作,画面\n", "utf-8")
    with pytest.raises(KibunError, match="line 2: '画面' already belongs to '映像'"):
        read_dictionary(tmp_path / "words.txt")
