"""How many emoji posts each emoji table labels, and how well its labels agree with the posts' own.

    KIBUN_DATA=corpora python benchmarks/emoji_tables.py

No post measured here went into the Japanese table. docs/emoji.md has the results.
"""

from typing import get_args

import numpy as np

from kibun import corpus
from kibun.emojis import has_emoji
from kibun.emotions import EMOTIONS
from kibun.labeling import TableChoice
from kibun.labeling.corpora import read_labelled
from kibun.labeling.distant import Candidate, Tally, label_posts
from kibun.labeling.downloads import locate
from kibun.labeling.labelled import Labelled
from kibun.labeling.tables import EmojiTable, load_table
from kibun.models.metrics import bootstrap, macro, pearson
from kibun.settings import load_settings


def distant_labels(texts: list[str], table: EmojiTable) -> np.ndarray:
    """A row for each text, of NaN where it is dropped."""
    records = (next(label_posts([Candidate(text)], table, Tally()), None) for text in texts)
    return np.array([record.values if record else [np.nan] * len(EMOTIONS) for record in records])


def agreement(labels: np.ndarray, distant: np.ndarray) -> str:
    low, high = bootstrap(lambda rows: np.array(macro(pearson(labels[rows], distant[rows]))), len(labels))
    return f"{macro(pearson(labels, distant)):.2f} ({low:.2f} to {high:.2f})"


def report(name: str, posts: Labelled, tables: dict[str, EmojiTable]) -> None:
    posts = posts.take(np.array([has_emoji(text) for text in posts.texts]))
    distant = {choice: distant_labels(posts.texts, table) for choice, table in tables.items()}
    covered = {choice: ~np.isnan(values[:, 0]) for choice, values in distant.items()}
    shared = np.logical_and.reduce(list(covered.values()))
    print(f"\n{name}: {len(posts):,} emoji posts, {shared.sum():,} of them labelled by every table\n")
    print("| Table | Labelled | Mean r, on those | Mean r, on the shared posts |\n|---|---:|---:|---:|")
    for choice, values in distant.items():
        figures = (agreement(posts.values[rows], values[rows]) for rows in (covered[choice], shared))
        print(f"| `{choice}` | {covered[choice].mean():.0%} | {' | '.join(figures)} |")


def main() -> None:
    settings = load_settings()
    tables = {choice: load_table(choice, settings) for choice in get_args(TableChoice)}
    invented = read_labelled(corpus.FOLDER / "posts.tsv")
    report("Held-out corpus", invented.take(np.array([corpus.is_held_out(text) for text in invented.texts])), tables)
    report("Real text", read_labelled(locate("labelled/real.tsv", settings)), tables)


if __name__ == "__main__":
    main()
