import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import streamlit as st

from tests.dashboard.test_pages import visit, words
from tests.tagging.reviews import EXAMPLES, FUN, QUICK, REVIEWS, UGLY, UNRELATED, write_csv
from tests.test_docs import NOT_RUN_HERE, commands

WITHOUT_TORCH = """
from importlib.machinery import PathFinder
find_spec = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in ("torch", "transformers") else find_spec(name, *rest)
from kibun.cli import main
main()
"""


def records(result):
    return list(map(json.loads, result.stdout.splitlines()))


def test_score_adds_a_list_of_tags_from_a_tagger_that_is_off(kibun, tmp_path):
    kibun("tagger", "train", REVIEWS, "--name", "ゲーム", "--off", *QUICK)
    file = write_csv(tmp_path / "posts.csv", ["id", "text"], enumerate([f"{FUN}。{UGLY}", "", UNRELATED]))
    scored = records(kibun("score", file, "--tagger", "ゲーム", "--format", "jsonl"))
    assert [each["tags"] for each in scored] == [["battle:positive", "graphics:negative"], [], []]
    (listed,) = records(kibun("tagger", "list", "--format", "jsonl"))
    assert (listed["name"], listed["on"], listed["rows"], len(listed["tags"])) == ("ゲーム", False, 156, 6)


def test_without_torch_auto_compares_the_svms_and_bert_names_the_extra():
    def train(*options):
        command = [sys.executable, "-c", WITHOUT_TORCH, "tagger", "train", REVIEWS, "--name", "game", *options]
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    auto, bert = train(), train("--method", "bert")
    assert (auto.returncode, bert.returncode) == (0, 1)
    assert "SVM, characters won" in auto.stdout
    assert "Comparing the SVMs alone" in auto.stderr
    assert "`train` extra" in bert.stderr
    assert "Traceback" not in bert.stderr


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("tagger train FILE --name a/b", "cannot name a tagger"),
        ("tagger train FILE --name a --features dictionary", "--dictionary FILE"),
        ("tagger train FILE --name a --dictionary missing.txt", "missing.txt"),
        ("tagger train FILE --name a --method svm --long-texts head", "--long-texts is for BERT"),
        ("tagger train FILE --name a --method bert --features words", "are for SVMs"),
        ("tagger train FILE --name a --tags-column topics", "has no column 'topics'"),
        ("tagger evaluate FILE --name a --folds 3", "--name tests a stored tagger"),
        ("tagger on nothing", "kibun tagger list"),
        ("tagger remove nothing", "kibun tagger list"),
        ("score --tagger nothing --text a", "kibun tagger list"),
    ],
)
def test_a_mistake_gets_one_message_with_its_remedy(kibun, command, remedy):
    result = kibun(*(REVIEWS if word == "FILE" else word for word in command.split()), fails=True)
    assert remedy in result.stderr
    assert result.stdout == ""


def test_the_manual_leads_from_a_csv_to_the_dashboard(kibun, tmp_path, monkeypatch, request):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples"))
    for arguments in commands(EXAMPLES.with_name("taggers.md")):
        if arguments[0] not in NOT_RUN_HERE:
            kibun(*arguments)
    with Path("aspects.csv").open(encoding="utf-8-sig") as file:
        ugly = [int(row["posts"]) for row in csv.DictReader(file) if "graphics:negative" in row["tag"]]
    assert ugly[0] <= 2 < 8 <= ugly[1]

    request.addfinalizer(st.cache_resource.clear)
    request.addfinalizer(st.cache_data.clear)
    monkeypatch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", list)
    assert "graphics" in words(visit())
