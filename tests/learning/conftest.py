import csv
import json
import random

import pytest

from kibun import corpus
from kibun.emotions import EMOTIONS
from kibun.labeling.corpora import read_labelled
from kibun.learning.recipe import BUILT_IN


@pytest.fixture(scope="session")
def diaries():
    return read_labelled(corpus.FOLDER / "diaries.tsv")


@pytest.fixture
def write_labels(tmp_path):
    def write(texts, values):
        with (tmp_path / "labels.csv").open("w", encoding="utf-8", newline="") as file:
            rows = ([text, *(round(3 * each) for each in row)] for text, row in zip(texts, values, strict=True))
            csv.writer(file).writerows([["text", *EMOTIONS], *rows])
        return tmp_path / "labels.csv"

    return write


@pytest.fixture
def slang_posts(tmp_path, diaries):
    """Everyday posts, some of which hold an invented word and an angry face."""
    texts = random.Random(0).sample([text for text in diaries.texts if len(text) < 25], 120)
    lines = [f"{text} ズモペる😡" for text in texts[:30]] + texts[30:]
    (tmp_path / "slang.jsonl").write_text("".join(json.dumps({"text": line}) + "\n" for line in lines))
    return tmp_path / "slang.jsonl"


@pytest.fixture
def quick_refresh(tmp_path):
    """The real recipe, rehearsing a sample of the corpus, and needing no download."""
    recipe = (BUILT_IN / "refresh.toml").read_text("utf-8").replace('split = "rest"', 'split = "rest", most = 600')
    (tmp_path / "quick.toml").write_text(recipe.replace("[emoji]", '[emoji]\ntable = "japanese"'), "utf-8")
    return tmp_path / "quick.toml"


@pytest.fixture
def records(kibun):
    def run(*arguments):
        return [json.loads(line) for line in kibun(*arguments, "--format", "jsonl").stdout.splitlines()]

    return run
