import csv
import io
import json
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.ingest.files import read_table
from kibun.records import Format, write_records


def written(records, columns, format):
    output = io.BytesIO()
    write_records(records, columns, format, output)
    return output.getvalue().decode()


@pytest.mark.parametrize("text", ["=1+1", "+81", "-A1", "@もち", "＝SUM(A1)", " =1", "\t1", "-1+1"])
def test_csv_cell_or_header_is_never_a_formula(text):
    output = written([{text: text}], [text], Format.CSV)
    assert list(csv.reader(io.StringIO(output.removeprefix("\ufeff")))) == [[f"'{text}"]] * 2


def test_csv_file_suits_excel_and_keeps_negative_numbers():
    record = {"a": -0.25, "b": "-3", "c": None, "d": float("nan"), "e": ["価格", "味"], "f": "一\n二"}
    assert written([record], list(record), Format.CSV) == '\ufeffa,b,c,d,e,f\r\n-0.25,-3,,,"価格, 味","一\n二"\r\n'


@given(st.lists(st.text("'=-+@＝1あ \t\r\n\",", max_size=8)))
def test_own_csv_reads_back_as_the_same_texts(texts):
    records = [{"text": text, **dict.fromkeys(EMOTIONS, 0.5)} for text in texts]
    with read_table(io.BytesIO(written(records, ["id", "text", *EMOTIONS], Format.CSV).encode())) as table:
        assert [row.text for row in table] == texts


def test_apostrophe_in_another_programs_csv_is_text():
    with read_table(io.BytesIO(b"id,text\n1,'-')\n")) as table:
        assert [row.text for row in table] == ["'-')"]


def test_jsonl_has_only_the_columns_and_one_line_a_record():
    record = {"text": "a\u2028b\x85", "joy": np.float32(0.5), "fear": float("nan"), "secret": 1}
    record["at"] = datetime(2026, 1, 2, tzinfo=UTC)
    [line] = written([record], ["text", "joy", "fear", "at", "absent"], Format.JSONL).splitlines()
    expected = {"text": "a\u2028b\x85", "joy": 0.5, "fear": None, "at": "2026-01-02T00:00:00Z", "absent": None}
    assert json.loads(line) == expected


def test_table_aligns_wide_characters_and_shows_text_as_text():
    records = [{"text": "[red]a\x1b[2J\nb", "who": "髙橋", "joy": 0.5}, {"text": "", "who": "a", "joy": -0.125}]
    assert written(records, ["text", "who", "joy"], Format.TABLE).splitlines() == [
        "who      joy  text",
        "髙橋   0.500  [red]a\\x1b[2J\\nb",
        "a     -0.125",
    ]


def test_error_midway_leaves_the_old_file_and_nothing_else(tmp_path):
    def records():
        yield {"a": 1}
        raise KibunError("midway")

    output = tmp_path / "out.csv"
    output.write_text("old")
    with pytest.raises(KibunError, match="midway"):
        write_records(records(), ["a"], output=output)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


@pytest.mark.parametrize(("name", "message"), [("out.xlsx", "--format"), ("nowhere/out.csv", "folder exists")])
def test_unusable_output_gives_the_cause(name, message, tmp_path):
    with pytest.raises(KibunError, match=message):
        write_records([], ["a"], output=tmp_path / name)
