"""What `kibun train` gains and costs, through the real command, each case from the starter. Prints a Markdown table.

KIBUN_DATA=... python -m benchmarks.rounds
"""

import csv
import os
import random
import time
from pathlib import Path

import numpy as np

import kibun
from benchmarks.sandbox import finish, sandbox
from kibun import corpus
from kibun.emotions import EMOTIONS
from kibun.labeling.corpora import read_labelled
from kibun.models import evaluation, metrics

DATA = Path(os.environ["KIBUN_DATA"])
COMMENTS = DATA / "posts/video-comments.tsv"
SLANG, SLANG_POSTS = "ズモペる", 60


def report(title: str, seconds: str = "") -> None:
    """Measure the active model."""
    scorer = kibun.load()
    test, scores = evaluation.score_labelled(scorer, read_labelled(DATA / "wrime/test.tsv"))
    r = metrics.macro(metrics.pearson(test.values, scores))
    anger = scorer.predict([SLANG])[0, EMOTIONS.index("anger")]
    print(f"| {title} | {r:.3f} | {anger:.2f} | {seconds} |", flush=True)


def train(title: str, *options: str | Path, rounds: int = 1) -> None:
    models, seconds = [kibun.load().info.name], []
    for _ in range(rounds):
        began = time.perf_counter()
        finish("train", *options)
        seconds.append(time.perf_counter() - began)
        models.append(kibun.load().info.name)
    report(f"{title}; {len(set(models)) - 1} of {rounds} passed the gate", f"{np.median(seconds):.0f}")


def write_slang(path: Path) -> Path:
    """Plant the word and 😡 in posts that show no feeling, so that nothing else in them says anger."""
    posts = read_labelled(corpus.FOLDER / "posts.tsv")
    dull = random.Random(0).sample(posts.take(posts.values.max(1) == 0).texts, SLANG_POSTS)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text"], *([f"{text} {SLANG}😡"] for text in dull)])
    return path


def main() -> None:
    print(f"| After | r on WRIME's test posts | Anger in {SLANG} | Seconds a round |\n|---|---|---|---|")
    with sandbox(data=DATA):
        report("No round")
        train("WRIME's 1,200 development posts as `--data`", "--data", DATA / "wrime/dev.tsv")
    with sandbox(data=DATA) as (settings, _):
        finish("import", COMMENTS, write_slang(settings.home / "slang.csv"))
        train(f"The video comments, and {SLANG_POSTS} posts with the word and 😡")
    with sandbox(data=DATA):
        finish("import", COMMENTS)
        train("Five rounds on the video comments alone", rounds=5)


if __name__ == "__main__":
    main()
