"""The manual's game reviews, and small files of tagged rows."""

import csv
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
REVIEWS, WORDS = EXAMPLES / "game-reviews.csv", EXAMPLES / "game-words.txt"
QUICK = ("--method", "svm", "--features", "characters")
FUN, UGLY, UNRELATED = "バトルが爽快で楽しい", "グラフィックが粗くて安っぽい", "明日は雨らしい"


def write_csv(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path
