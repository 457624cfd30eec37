"""Rerun Asano and Matsuhara's two comparisons, and Kibun's best recipe for JRTE. Prints Markdown tables.

KIBUN_DATA=... python benchmarks/paper.py [wrime] [jrte] [best]
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.metrics import precision_recall_fscore_support

from kibun.labeling.labelled import Labelled
from kibun.learning.material import Material
from kibun.learning.recipe import Data, Emoji, Method, Recipe, Teacher
from kibun.learning.teaching import Teaching
from kibun.models import metrics
from kibun.settings import load_settings

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Only the texts of these files are read, so the corpus's own labels stay hidden.
EMOJI = Emoji(files=("posts/video-comments.tsv", "corpus/posts.tsv"), table="emotag")
PAPER_WRIME: dict[Method, str] = {
    "base": ".542 / .618 / .587",
    "aug": ".524 / .577 / .561",
    "sp-mtl": ".561 / .626 / .593",
}
PAPER_JRTE: dict[Method, str] = {"base": ".85 / .79 / .82", "sp-mtl": ".85 / .82 / .83"}
BEST_FOR_JRTE = Teacher(encoder=MINILM, epochs=3, batch_size=32, learning_rate=1e-4, ngram_share=0.3)

Measure = Callable[[np.ndarray, np.ndarray], list[float]]


def jrte(split: str) -> Data:
    return Data(file="jrte/pn.tsv", reader="jrte", split=split)


def ranking(labels: np.ndarray, scores: np.ndarray) -> list[float]:
    at_k = [metrics.ranking_at(labels, scores, k)[2] for k in (1, 2, 3)]
    return [*at_k, metrics.macro(metrics.pearson(labels, scores))]


def macro_classes(labels: np.ndarray, scores: np.ndarray) -> list[float]:
    return list(precision_recall_fscore_support(labels.argmax(1), scores.argmax(1), average="macro")[:3])


def run(recipe: Recipe, tests: list[Data], measure: Measure) -> list[list[float]]:
    material = Material(recipe, Path.cwd(), load_settings())
    labelled = material.labelled()
    emoji = Labelled.of([]) if recipe.method == "base" else material.emoji_posts(labelled)
    teacher = Teaching(recipe, labelled, emoji).teach()
    return [measure(posts.values, teacher.predict(posts.texts)) for posts in map(material.read, tests)]


def compare(recipe: Recipe, test: Data, measure: Measure, paper: dict[Method, str], seeds: int) -> None:
    for method, published in paper.items():
        runs = [run(replace(recipe, method=method, seed=seed), [test], measure)[0] for seed in range(seeds)]
        cells = (f"{mean:.3f} ± {sd:.3f}" for mean, sd in zip(np.mean(runs, 0), np.std(runs, 0, ddof=1), strict=True))
        print(f"| {method.upper()} | {' | '.join(cells)} | {published} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["wrime", "jrte", "best"])
    parser.add_argument("--encoder", default=MINILM)
    parser.add_argument("--layers", type=int, default=2, help="how many of the encoder's lowest layers to keep")
    parser.add_argument("--learning-rate", type=float, default=4e-4)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    # AdamW and mean pooling: with the paper's AdaBound and [CLS], so few steps on so small an encoder learn little.
    teacher = Teacher(
        encoder=options.encoder,
        layers=options.layers,
        learning_rate=options.learning_rate,
        weight_decay=0,
        batch_size=16,
    )
    if "wrime" in options.tables:
        print("| Method | F@1 | F@2 | F@3 | Mean r | Paper's F@1 / F@2 / F@3 |\n|---|---|---|---|---|---|")
        recipe = Recipe(name="wrime", data=(Data(file="wrime/dev.tsv"),), emoji=EMOJI, teacher=teacher)
        compare(recipe, Data(file="wrime/test.tsv"), ranking, PAPER_WRIME, options.seeds)
    recipe = Recipe(name="jrte", data=(jrte("train"),), emoji=EMOJI, teacher=replace(teacher, epochs=1))
    if "jrte" in options.tables:
        print("\n| Method | Precision | Recall | Macro F1 | Paper's P / R / F1 |\n|---|---|---|---|---|")
        compare(recipe, jrte("test"), macro_classes, PAPER_JRTE, options.seeds)
    if "best" in options.tables:
        print("\n| Best recipe | Precision | Recall | Macro F1 |\n|---|---|---|---|")
        results = run(replace(recipe, teacher=BEST_FOR_JRTE), [jrte("dev"), jrte("test")], macro_classes)
        for split, figures in zip(("dev", "test"), results, strict=True):
            print(f"| {split} | {' | '.join(f'{figure:.3f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
