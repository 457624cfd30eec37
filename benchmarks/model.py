"""Accuracy and speed of the starter beside its teacher and its peers, in one run. Prints Markdown tables.

KIBUN_DATA=... python benchmarks/model.py [--teacher]
"""

import argparse
import csv
import json
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from peers import Predict
from sklearn.metrics import roc_auc_score

import kibun
from kibun.emotions import EMOTIONS
from kibun.labeling.corpora import read_labelled
from kibun.labeling.labelled import Labelled
from kibun.learning.building import teach_together
from kibun.learning.material import Material
from kibun.learning.recipe import load_recipe
from kibun.learning.teaching import Teaching
from kibun.models import evaluation, metrics
from kibun.models.ngrams import NgramModel
from kibun.models.scorer import Scorer
from kibun.settings import load_settings

DATA = Path(os.environ["KIBUN_DATA"])
# With fewer, sorting by length saves the pipeline no padding, and it seems several times slower than it is.
FEWEST_SHORT, FEWEST_LONG = 512, 96
BERT, MINILM = "BERT-base pipeline", "MiniLM-L12, ONNX int8"


def rate(predict: Predict, texts: list[str], size: int, seconds: float = 4) -> float:
    """Posts a second after a warm-up, on twice as many unseen posts each time until a run lasts long enough."""
    predict(texts[:4])
    start = 4
    while True:
        batch = texts[start : start + size]
        began = time.perf_counter()
        predict(batch)
        took = time.perf_counter() - began
        start, size = start + size, size * 2
        if took > seconds or start + size > len(texts):
            return len(batch) / took


def accuracy(predict: Predict, test: Labelled) -> list[float]:
    scores = np.nan_to_num(predict(test.texts)[:, : len(EMOTIONS)])
    assert test.readers is not None
    return [
        metrics.macro(metrics.pearson(test.values, scores)),
        metrics.macro(evaluation.agreement(test.readers, scores)),
    ]


def side_by_side(scorer: Scorer, test: Labelled, with_teacher: bool) -> None:
    settings = load_settings()
    recipe, folder = load_recipe("starter")
    material = Material(recipe, folder, settings)
    labelled = material.labelled()
    readers: dict[str, Predict] = {"Kibun": scorer.predict}
    if with_teacher:
        checkpoints = settings.home / "checkpoints" / recipe.name
        teaching = Teaching(recipe, labelled, Labelled.of([]), material.unlabelled(), checkpoints)
        readers["Its teacher, uncalibrated"] = teach_together(teaching, material).predict
    readers |= {"Character n-gram ridge": NgramModel(labelled).predict, "ML-Ask": peers.ml_ask()}
    timed = readers | {MINILM: peers.quantised_minilm(), BERT: peers.bert_pipeline()}

    short = pd.read_csv(DATA / "wrime/polarity.tsv", sep="\t").text.drop_duplicates().sample(frac=1, random_state=0)
    long = [json.loads(line)["text"] for line in (DATA / "etc/dialogues.jsonl").read_text("utf-8").splitlines()]
    samples = (list(short), FEWEST_SHORT), (long, FEWEST_LONG)
    rates = {name: [rate(predict, *sample) for sample in samples] for name, predict in timed.items()}
    print("| System | r | r with two readers | Short posts a second | × BERT | Long posts a second | × BERT |")
    print("|---|---|---|---|---|---|---|")
    for name, figures in rates.items():
        cells = [f"{each:.3f}" for each in accuracy(readers[name], test)] if name in readers else ["", ""]
        for ours, baseline in zip(figures, rates[BERT], strict=True):
            cells += [f"{ours:,.1f}" if ours < 100 else f"{ours:,.0f}", f"{ours / baseline:,.0f}"]
        print(f"| {name} | {' | '.join(cells)} |")
    assert test.readers is not None
    print(f"| One human reader | | {metrics.macro(evaluation.agreement(test.readers)):.3f} | | | | |")


def by_emotion(scorer: Scorer, test: Labelled) -> None:
    scored, scores = evaluation.score_labelled(scorer, test)
    figures = {each[:2]: each for each in evaluation.evaluate(scored, scores, np.array(scorer.info.thresholds))}
    print("\n| Emotion | r | F1 | r with two readers | A third reader's | Mean score | Readers' mean |")
    print("|---|---|---|---|---|---|---|")
    means = [np.append(each.mean(0), each.mean()) for each in (scores, scored.values)]
    for emotion, ours, theirs in zip((*EMOTIONS, evaluation.MEAN), *means, strict=True):
        cells = ["{:.2f} ({:.2f} to {:.2f})".format(*figures[measure, emotion][2:]) for measure in ("r", "f1")]
        cells += [f"{figures[f'{who}_vs_other_readers', emotion].value:.2f}" for who in ("model", "reader")]
        print(f"| {emotion} | {' | '.join(cells)} | {ours:.3f} | {theirs:.3f} |")


def other_measures(scorer: Scorer, test: Labelled) -> None:
    print("\n| Measure | Result |\n|---|---|")
    alone = np.concatenate([scorer.predict([text]) for text in test.texts])
    print(f"| Largest change in a score with its batch | {np.nanmax(abs(alone - scorer.predict(test.texts))):.4f} |")

    pairs = pd.read_csv(Path(__file__).with_name("minimal_pairs.tsv"), sep="\t")
    cells = np.arange(len(pairs)), pairs.emotion.map(EMOTIONS.index)
    right = pd.Series(scorer.predict(list(pairs.higher))[cells] > scorer.predict(list(pairs.lower))[cells])
    kinds = ", ".join(f"{kind} {each.sum()}/{len(each)}" for kind, each in right.groupby(pairs.kind, sort=False))
    print(f"| Minimal pairs ordered rightly | {right.mean():.1%} ({kinds}) |")

    tweets = pd.read_csv(DATA / "english/semeval2018/E-c-En-dev.txt", sep="\t", quoting=csv.QUOTE_NONE)
    scores = scorer.score(tweets.Tweet)[list(EMOTIONS)]
    auc = roc_auc_score(tweets[list(EMOTIONS)], scores.fillna(0))
    print(f"| Macro AUC on SemEval-2018 E-c dev | {auc:.3f} ({scores.joy.isna().sum()} unscored, counted as 0) |")

    posts = pd.read_csv(DATA / "wrime/polarity.tsv", sep="\t")
    r = scorer.score(posts.text.str.replace("\\n", "\n")).polarity.corr(posts.reader_polarity)
    print(f"| Polarity: r with the readers of {len(posts):,} other WRIME posts | {r:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teacher", action="store_true", help="train the teacher again, to measure it too")
    options = parser.parse_args()
    scorer, test = kibun.load("starter"), read_labelled(DATA / "wrime/test.tsv")
    side_by_side(scorer, test, options.teacher)
    by_emotion(scorer, test)
    other_measures(scorer, test)


if __name__ == "__main__":
    main()
