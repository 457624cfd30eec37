"""The gate: a candidate becomes active only if held-out posts show that it is no worse."""

from collections.abc import Sequence

import numpy as np

from kibun import corpus
from kibun.emotions import EMOTIONS
from kibun.labeling.corpora import read_labelled
from kibun.labeling.labelled import Labelled
from kibun.models import metrics
from kibun.models.scorer import Scorer
from kibun.models.verdict import Change, Comparison, Verdict

FEWEST_OWN_POSTS = 100
# Two runs of one recipe differ by about this much, so a smaller fall is no evidence of harm.
_NOISE = 0.005
_CLEAR_FALL = 0.01
# Fitting the user's way of labelling may cost this much agreement with the corpus's way.
_ROOM_TO_ADAPT = 0.04
# Below this, for the best of the models, the user's labels are unrelated to their texts and can judge nothing.
_INFORMATIVE_R = 0.2
_MOST_DRIFT = 0.03
# An r that rests on fewer posts with the emotion is chance.
_FEWEST_POSITIVES = 5


def corpus_posts() -> Labelled:
    posts = read_labelled(corpus.FOLDER / "posts.tsv")
    return posts.take(np.array(list(map(corpus.is_held_out, posts.texts))))


def judge(candidate: Scorer, rivals: Sequence[Scorer], own: Labelled, *, inherits: bool) -> Verdict:
    """Compare with each rival on the user's held-out posts if they suffice, and otherwise on the corpus's.

    A candidate that `inherits` from a rival is held to the corpus in any case, so that it cannot forget.
    """
    comparisons: list[Comparison] = []
    if len(own) >= FEWEST_OWN_POSTS:
        own, scores = _score_all(own, [candidate, *rivals])
        if max(metrics.macro(metrics.pearson(own.values, each)) for each in scores) >= _INFORMATIVE_R:
            comparisons += (
                _compare(own, "posts of your own", scores[0], rival, theirs, _NOISE, _CLEAR_FALL)
                for rival, theirs in zip(rivals, scores[1:], strict=True)
            )
    if inherits or not comparisons:
        # A model trained afresh has levels of its own, and so may one that the user's labels have moved.
        limits = (_ROOM_TO_ADAPT, 2 * _ROOM_TO_ADAPT) if comparisons else (_NOISE, _CLEAR_FALL)
        steady = inherits and not comparisons
        posts, scores = _score_all(corpus_posts(), [candidate, *rivals])
        comparisons += (
            _compare(posts, "posts of the corpus", scores[0], rival, theirs, *limits, steady=steady)
            for rival, theirs in zip(rivals, scores[1:], strict=True)
        )
    return Verdict(tuple(comparisons))


def _score_all(posts: Labelled, models: Sequence[Scorer]) -> tuple[Labelled, np.ndarray]:
    """Keep the posts that every model scores, and the emotions that enough of them show."""
    scores = np.array([model.predict(posts.texts)[:, : len(EMOTIONS)] for model in models])
    scored = ~np.isnan(scores).any((0, 2))
    posts = posts.take(scored)
    shown = (posts.values >= metrics.PRESENT).sum(0) >= _FEWEST_POSITIVES
    return Labelled(posts.texts, np.where(shown, posts.values, np.nan)), scores[:, scored]


def _compare(
    posts: Labelled,
    description: str,
    ours: np.ndarray,
    rival: Scorer,
    theirs: np.ndarray,
    overall_margin: float,
    emotion_margin: float,
    *,
    steady: bool = False,
) -> Comparison:
    def changes(rows: np.ndarray) -> np.ndarray:
        labels = posts.values[rows]
        # Constant scores have no r, and deserve none.
        ours_r, theirs_r = (np.nan_to_num(metrics.pearson(labels, scores[rows])) for scores in (ours, theirs))
        change = np.where(np.isnan(metrics.pearson(labels, labels)), np.nan, ours_r - theirs_r)
        return np.append(change, metrics.macro(change))

    figures = np.array([changes(np.arange(len(posts))), *metrics.bootstrap(changes, len(posts))]).T.round(4)
    *by_emotion, overall = (Change(*each) for each in figures.tolist())
    emotions = {name: each for name, each in zip(EMOTIONS, by_emotion, strict=True) if not np.isnan(each.estimate)}
    faults = [f"{name} is clearly worse, {each}" for name, each in emotions.items() if each.high < -emotion_margin]
    if overall.estimate < -overall_margin:
        faults.insert(0, f"mean r fell by more than {overall_margin}")
    if steady:
        # r is blind to a shift of every score, which would move every chart.
        drifts = zip(EMOTIONS, (ours - theirs).mean(0), strict=True)
        faults += [f"the mean of {name} moved by {drift:+.3f}" for name, drift in drifts if abs(drift) > _MOST_DRIFT]
    return Comparison(rival.info.name, description, len(posts), overall, emotions, tuple(faults))
