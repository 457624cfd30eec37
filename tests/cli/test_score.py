import csv
import json
import os
import subprocess
import sys

import pytest

from kibun.emotions import SCORE_COLUMNS

HAPPY, ANGRY = "やったー！合格した！最高に嬉しい！", "ふざけるな、絶対に許さない"
COMMAND = [sys.executable, "-m", "kibun", "score"]


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_texts_are_scored_under_the_promised_keys(kibun, home):
    happy, angry = records(kibun("score", "--text", HAPPY, "--text", ANGRY, "--format", "jsonl"))
    assert list(happy) == ["id", "text", *SCORE_COLUMNS, "model"]
    assert happy["joy"] > angry["joy"]
    assert angry["anger"] > happy["anger"]
    assert not home.exists()


def test_every_row_gets_one_result_in_order(kibun, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(f"id,本文\n1,{HAPPY}\n2,\n3,too,many\n4,오늘 날씨가 정말 좋네요\n5,草\n", encoding="utf-8")
    result = kibun("score", path, "--format", "jsonl")
    assert [(row["id"], row["joy"] is not None) for row in records(result)] == [
        ("1", True),
        ("2", False),
        ("3", False),
        ("4", False),
        ("5", True),
    ]
    assert "No scores for 3 of 5 rows" in result.stderr


def test_order_holds_across_batches_and_blank_lines(kibun, tmp_path):
    texts = [f"{HAPPY}{number}" if number % 700 == 0 else "" for number in range(8500)]
    (tmp_path / "a.txt").write_text("\n".join(texts) + "\n", encoding="utf-8")
    found = records(kibun("score", tmp_path / "a.txt", "--format", "jsonl"))
    assert [(row["text"], row["joy"] is not None) for row in found] == [(text, bool(text)) for text in texts]


def test_csv_keeps_other_columns_beside_the_scores(kibun, tmp_path):
    source, output = tmp_path / "a.csv", tmp_path / "out.csv"
    source.write_text("投稿ID,本文,joy,input_joy,Model,日時\n007,=嬉しい①,3,x,y,01/02/2026\n", encoding="cp932")
    assert kibun("score", source, "--output", output).stdout == ""
    with output.open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert 0 <= float(row["joy"]) <= 1
    assert {key: value for key, value in row.items() if key not in (*SCORE_COLUMNS, "model")} == {
        "id": "007",
        "text": "'=嬉しい①",
        "投稿ID": "007",
        "input_input_joy": "3",
        "input_joy": "x",
        "input_Model": "y",
        "日時": "01/02/2026",
    }


def test_key_that_appears_late_is_kept_in_jsonl_and_named_for_csv(kibun, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"text": ""}\n' * 300 + '{"text": "", "geo": {"x": 1}}\n')
    assert records(kibun("score", path, "--format", "jsonl"))[-1]["geo"] == {"x": 1}
    assert "Left out 'geo'" in kibun("score", path, "--format", "csv").stderr


def test_input_is_never_overwritten(kibun, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("text\nhello\n")
    assert "is the input file" in kibun("score", path, "-o", tmp_path / "." / "a.csv", fails=True).stderr
    assert path.read_text() == "text\nhello\n"


def test_file_that_breaks_midway_leaves_no_output(kibun, tmp_path):
    (tmp_path / "a.json").write_text("[" + '{"text": ""},' * 7000 + '{"te')
    assert "line 1" in kibun("score", tmp_path / "a.json", "-o", tmp_path / "out.csv", fails=True).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]


@pytest.mark.parametrize("arguments", [(), ("a.csv", "--text", "a")])
def test_exactly_one_input_is_needed(arguments, kibun):
    assert "either a FILE" in kibun("score", *arguments, fails=True).stderr


def test_standard_input_to_a_closed_pipe_ends_quietly(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(f"{HAPPY}\n".encode("cp932") + b"\n" * 20_000)
    with path.open("rb") as stdin:
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*COMMAND, "-", "--format", "jsonl"], **pipes) as process:
            assert json.loads(process.stdout.readline())["text"] == HAPPY
            process.stdout.close()
            assert (process.stderr.read(), process.wait(120)) == (b"", 0)


def test_scoring_a_text_imports_nothing_slow_and_redirected_csv_suits_excel(tmp_path):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "--text", HAPPY, "--format", "csv"]
    # Any other setting makes the loader look for an active model in the database. Scoring uses no service.
    env = {name: value for name, value in os.environ.items() if name == "KIBUN_HOME" or not name.startswith("KIBUN_")}
    with (tmp_path / "out.csv").open("wb") as output:
        result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, check=True, env=env)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "kibun.models.scorer" in imported
    assert imported.isdisjoint({"pandas", "pyarrow", "sqlalchemy", "torch"})
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfid,text,joy")
