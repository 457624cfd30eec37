"""Rerun the two tagging papers' comparisons on public data, or time a tagger. See docs/taggers.md.

    KIBUN_DATA=corpora python -m benchmarks.taggers chabsa|etc [--encoder NAME] [--epochs N]
    python -m benchmarks.taggers speed

Thresholds and the winner of `auto` are chosen on held-out training rows.
"""

import argparse
import json
import time
from dataclasses import replace
from datetime import timedelta
from functools import cache
from itertools import islice
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.sandbox import sandbox
from kibun import clock, corpus
from kibun.ingest.files import FileSource, read_table
from kibun.labeling.downloads import locate
from kibun.settings import load_settings
from kibun.stream.embedded import store_sources
from kibun.stream.loop import Loop
from kibun.tagging.examples import Examples, read_examples
from kibun.tagging.labels import subject_of
from kibun.tagging.measures import averages
from kibun.tagging.options import TaggerOptions
from kibun.tagging.registry import store_tagger, switch_on
from kibun.tagging.tagger import TrainedTagger
from kibun.tagging.training import Candidate, Contest, blend, fit_tagger

ASPECTS = ("sales", "profit", "amount", "cost")
DICTIONARY = Path(__file__).with_name("chabsa-dictionary.txt")
TEST_SHARE = 0.3
EXAMPLES = Path(__file__).parents[1] / "docs/examples"
TIMED_POSTS, TIMED_RUNS = 8000, 3


class Comparison:
    """Prints a Markdown table of figures on the test rows, a row as soon as it is known."""

    def __init__(self, train: Examples, test: Examples, options: TaggerOptions) -> None:
        self._train, self._test, self._options = train, test, options
        print(f"{len(train):,} training rows, {len(test):,} test rows, {len(train.labels)} labels\n")
        print("| Method | Example P | Example R | Example F | Micro F1 | Macro F1 |\n|---|---|---|---|---|---|")
        self._print("Every tag to every text", np.ones_like(test.truth))
        plain = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(1, 3)), OneVsRestClassifier(LinearSVC()))
        self._print("Plain TF-IDF and linear SVM", plain.fit(train.texts, train.truth).predict(test.texts) > 0)

    def contest(self, **changes: Any) -> Contest:
        return Contest(self._train, replace(self._options, **changes))

    def show(self, title: str, *candidates: Candidate, **changes: Any) -> None:
        tagger = self.contest(**changes).winner(list(candidates))
        self._print(title.format(winner=tagger.card.method), tagger.choose(self._test.texts))

    def show_auto(self, svms: list[Candidate], bert: Candidate) -> None:
        """The contest that `fit_tagger` holds, among models that are already trained."""
        self.show("SVM and BERT, with thresholds", both := blend(svms[0], bert))
        self.show("`auto`, which chose {winner}", *svms, bert, both)

    def bert(self, **changes: Any) -> Candidate:
        """One that scores the test rows once, however many rows of the table it is in."""
        candidate = self.contest(**changes).bert()
        scores = cache(candidate.model().scores)
        return candidate._replace(model=lambda: SimpleNamespace(scores=lambda texts: scores(tuple(texts))))

    def _print(self, title: str, chosen: np.ndarray) -> None:
        figures = averages(self._test.truth, chosen)
        values = (*figures["example-based"], figures["micro"].f1, figures["macro"].f1)
        print(f"| {title} | {' | '.join(f'{value:.3f}' for value in values)} |", flush=True)


def read_lines(relative_path: str) -> list[Any]:
    with locate(relative_path, load_settings()).open(encoding="utf-8") as file:
        return list(map(json.loads, file))


def chabsa_rows() -> tuple[Examples, Examples]:
    """Split by company. A sentence that both praises and faults one aspect has no three-way answer, and is left out."""
    reports = read_lines("chabsa/reports.jsonl")
    companies = sorted({report["header"]["edi_id"] for report in reports})
    tested = set(np.random.default_rng(0).permutation(companies)[: round(TEST_SHARE * len(companies))])
    texts, tags, in_test = [], [], []
    for report in reports:
        for sentence in report["sentences"]:
            opinions = ((each["category"].rpartition("#")[2], each["polarity"]) for each in sentence["opinions"])
            found = {f"{aspect}:{side}" for aspect, side in opinions if aspect in ASPECTS and side != "neutral"}
            if len(set(map(subject_of, found))) == len(found):
                texts.append(sentence["sentence"])
                tags.append(found)
                in_test.append(report["header"]["edi_id"] in tested)
    examples = Examples.of(texts, tags)
    return examples.take(~np.array(in_test)), examples.take(np.array(in_test))


def etc_rows() -> tuple[Examples, Examples]:
    """Nothing is chosen on the publisher's validation split, so it joins the small test split."""
    dialogues = read_lines("etc/dialogues.jsonl")
    examples = Examples.of([each["text"] for each in dialogues], [each["tags"] for each in dialogues])
    in_training = np.array([each["split"] == "train" for each in dialogues])
    return examples.take(in_training), examples.take(~in_training)


def chabsa(options: TaggerOptions) -> None:
    table = Comparison(*chabsa_rows(), replace(options, long_texts="head"))
    characters, words = table.contest().svms()
    (dictionary,) = table.contest(features="dictionary", dictionary=DICTIONARY).svms()
    table.show("SVM, nouns and adjectives", words, thresholds="none")
    table.show("SVM, nouns and adjectives, with thresholds", words)
    table.show("SVM, dictionary", dictionary, thresholds="none")
    table.show("SVM, dictionary, with thresholds", dictionary)
    table.show("SVM, characters, with thresholds", characters)
    bert = table.bert()
    table.show("BERT, threshold 0.5", bert, thresholds="none")
    table.show("BERT, thresholds for micro-F", bert, thresholds="micro")
    table.show("BERT, thresholds for macro-F", bert)
    table.show_auto([characters, words], bert)


def etc(options: TaggerOptions) -> None:
    table = Comparison(*etc_rows(), options)
    characters, words = table.contest().svms()
    table.show("SVM, nouns and adjectives, with thresholds", words)
    table.show("SVM, characters, with thresholds", characters)
    head = table.bert(long_texts="head")
    table.show("BERT, head, threshold 0.5", head, thresholds="none")
    table.show("BERT, head, with thresholds", head)
    table.show("BERT, head and tail, with thresholds", table.bert(long_texts="head-tail"))
    crop = table.bert(long_texts="crop")
    table.show("BERT, random crop, with thresholds", crop)
    # One pass over every window reads nearly as many tokens as the others' three.
    table.show("BERT, sliding window, with thresholds", table.bert(long_texts="window", epochs=options.epochs or 1))
    table.show_auto([characters, words], crop)


def speed(_options: TaggerOptions) -> None:
    """Import the project's corpus with each tagger on. The runs take turns, and each keeps its best."""
    examples, words = read_examples(EXAMPLES / "game-reviews.csv"), EXAMPLES / "game-words.txt"
    taggers = {
        "No tagger": None,
        "SVM, characters": fit_tagger(examples, TaggerOptions(method="svm", features="characters")),
        "SVM, dictionary": fit_tagger(examples, TaggerOptions(method="svm", features="dictionary", dictionary=words)),
        "SVM, words": fit_tagger(examples, TaggerOptions(method="svm", features="words")),
    }
    costs = np.min([list(map(import_cost, taggers.values())) for _ in range(TIMED_RUNS)], axis=0)
    print("| Tagger | CPU a post, µs | Rate lost |\n|---|---|---|")
    for title, cost in zip(taggers, costs, strict=True):
        print(f"| {title} | {cost * 1e6:.0f} | {1 - costs[0] / cost:.0%} |")


def import_cost(tagger: TrainedTagger | None) -> float:
    """CPU seconds a post, over every thread, from reading the file to the commit."""
    with sandbox(threads=1) as (settings, database):
        if tagger:
            store_tagger(database, "timed", tagger)
            switch_on(database, settings, "timed")
        loop, start = Loop(database, settings), clock.now() - timedelta(days=1)
        file = settings.home / "posts.jsonl"
        with read_table(corpus.FOLDER / "posts.tsv") as table, file.open("w", encoding="utf-8") as lines:
            for number, row in enumerate(islice(table, TIMED_POSTS)):
                created_at = (start + timedelta(seconds=number / 10)).isoformat()
                print(json.dumps({"text": row.text, "created_at": created_at, "author": f"a{number}"}), file=lines)
        source = FileSource(file)
        began = time.process_time()
        counts = store_sources(loop, [source], Event())
        return (time.process_time() - began) / counts["added"]


def main() -> None:
    tables = {"chabsa": chabsa, "etc": etc, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--encoder", help="used whole; by default, two layers of multilingual MiniLM")
    parser.add_argument("--epochs", type=int, help="by default, as in `kibun tagger train`")
    arguments = parser.parse_args()
    tables[arguments.table](TaggerOptions(encoder=arguments.encoder, epochs=arguments.epochs))


if __name__ == "__main__":
    main()
