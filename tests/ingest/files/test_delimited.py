import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kibun.ingest.files import read_table


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize(
    "texts",
    [
        ['"never closed', "二", "三"],
        ['"Hello" she said', "二", "三"],
        ['"opens', 'he said "no" twice', "三"],
        ["一", "二", '"at the end'],
        ['"one', '"two', '"three'],
    ],
)
def test_stray_quote_stays_in_its_own_row(texts, delimiter, save, read):
    lines = [f"id{delimiter}text{delimiter}joy", *(f"{n}{delimiter}{text}{delimiter}0" for n, text in enumerate(texts))]
    found, notes = read(save("a.csv", "\n".join(lines)))
    assert found == texts
    assert "stray quote" in notes


def test_two_stray_quotes_in_a_tsv_do_not_join_the_rows_between(save, read):
    texts = ['"opens', "between", 'closes"', "after"]
    path = save("a.tsv", "ID\tTweet\tjoy\n" + "".join(f"2018-{n}\t{text}\t0\n" for n, text in enumerate(texts, 9)))
    assert read(path)[0] == texts


def test_valid_csv_cell_that_may_hide_rows_is_reported(save, read):
    texts, notes = read(save("a.csv", 'id,text\n1,"opens\n2,between\n3,closes"\n4,after\n'))
    assert texts == ["opens\n2,between\n3,closes", "after"]
    assert "each could be a row (line 2)" in notes


def test_quoted_tsv_cell_spans_lines(save, read):
    assert read(save("a.tsv", 'id\ttext\n1\t"一\n\n""二""三\n四"\n2\t五\n')) == (['一\n\n"二"三\n四', "五"], "")


def test_space_after_each_comma_is_not_text(save, read):
    assert read(save("a.csv", 'id, text\n1, "雨, つらい"\n2, 晴れ\n'))[0] == ["雨, つらい", "晴れ"]


def test_bad_rows_are_reported_by_line_and_the_rest_are_read(save, caplog):
    path = save("a.csv", f'id,text\n1,"一\n二"\n2,unquoted, comma\n3\n4,{"あ" * 100_001}\n5,五\n')
    with read_table(path) as table:
        assert [(row.id, row.text) for row in table.every_row()] == [
            ("1", "一\n二"),
            ("2", ""),
            ("3", ""),
            ("4", ""),
            ("5", "五"),
        ]
    assert table.bad_rows == 3
    assert caplog.messages == [
        "a.csv: 1 bad row with more than the header's 2 cells (a text may lack its quotes), not read (line 4).",
        "a.csv: 1 bad row with too few cells to hold the text, not read (line 5).",
        "a.csv: 1 bad row with a text of more than 100,000 characters, not read (line 6).",
    ]


@given(st.lists(st.text('あ😱 ,;|"\r\n\u2028\\', max_size=12), min_size=1), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(texts, delimiter):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    with read_table(io.BytesIO(written.getvalue().encode())) as table:
        assert [row.text for row in table] == texts
