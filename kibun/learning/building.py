"""Following a recipe from its data to a trained model."""

import logging
import zlib
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.labeling.labelled import Labelled
from kibun.learning.finishing import calibrate
from kibun.learning.material import Material
from kibun.learning.own import Own
from kibun.learning.recipe import Recipe
from kibun.learning.slang import add_words, find_slang
from kibun.learning.teaching import Teaching, Trained
from kibun.models.scorer import Scorer
from kibun.models.training.export import restore
from kibun.models.vocabulary import Vocabulary
from kibun.records import printable
from kibun.text import normalize

logger = logging.getLogger(__name__)

_FEWEST_REHEARSED_BY_TEACHER = 1_000
_REHEARSED_BY_STUDENT = 10_000
# A few of the user's rows are repeated, but not so often as to be learnt by rote.
_MOST_REPEATS = 4
_ENOUGH_ROWS = 20_000
# With little to learn from, full steps mostly add noise, which the rare emotions suffer first.
_ROWS_FOR_FULL_STEPS, _SMALLEST_STEPS = 800, 0.1


def build_afresh(recipe: Recipe, material: Material, own: Own, tuning: Labelled | None, checkpoints: Path) -> Trained:
    if recipe.student is None and (recipe.teacher.members > 1 or recipe.teacher.ngram_share):
        raise KibunError("An averaged teacher cannot be served. Give the recipe a [student].")
    labelled = material.labelled()
    if labelled.columns != EMOTIONS:
        raise KibunError("A bundle scores the eight emotions. For classes of your own, use `kibun tagger train`.")
    if own.training:
        labelled = Labelled.join([labelled, own.training])
    if not labelled:
        raise KibunError("There are no labelled posts to train on. Add `data` to the recipe, or give --data FILE.")
    emoji = Labelled.of([])
    if recipe.method != "base":
        emoji = material.emoji_posts(labelled, own.emoji_posts if recipe.emoji.stored else ())
    teaching = Teaching(recipe, labelled, emoji, material.unlabelled(), checkpoints)
    model = teach_together(teaching, material)
    if recipe.student:
        model = teaching.distil(model, recipe.student)
    if tuning:
        calibrate(model, tuning)
    return model


def teach_together(teaching: Teaching, material: Material) -> Trained:
    """Train the recipe's teacher, with its co-teacher if it has one."""
    if not (stage := teaching.recipe.co_teacher):
        return teaching.teach()
    co_teachers = teaching.co_teach(stage, material.labelled(for_co_teacher=True))
    return replace(teaching.teach(), co_teachers=co_teachers, co_teacher_share=stage.share)


def build_on(parent: Scorer, recipe: Recipe, material: Material, own: Own, checkpoints: Path) -> Trained:
    """Teach a copy of the parent what is new, while it rehearses the corpus so as not to forget.

    The corpus is rehearsed with the parent's own scores as labels. Those carry what it learnt from data that is not
    here, and its calibration, both of which the corpus's labels would wear away.
    """
    start = Trained(Vocabulary.load(parent.folder), [restore(parent.folder)])
    bundled = material.labelled()
    emoji = Labelled.of([])
    if own.emoji_posts or recipe.emoji.files:
        emoji = material.emoji_posts(Labelled.join([bundled, own.training]), own.emoji_posts)
    if emoji:
        # A topic's name must not take on the feeling of its present posts.
        familiar = normalize(" ".join([*bundled.texts, *own.topic_queries]))
        words = find_slang(emoji, start.predict(emoji.texts), familiar)
        logger.info("New words: %s.", printable(", ".join(words)) or "none")
        start = add_words(start, words, bundled.texts, emoji.texts)

    # Each parent rehearses another sample, so that no part of the corpus is left out for long.
    seed = zlib.crc32(parent.info.name.encode())
    rehearsed = bundled.sample(_REHEARSED_BY_STUDENT, seed)
    repeats = min(-(-_ENOUGH_ROWS // max(len(own.training), 1)), _MOST_REPEATS)
    # The rehearsal sets the number of steps, so it grows with what there is to learn.
    by_teacher = bundled.sample(max(len(own.training) * repeats, len(emoji), _FEWEST_REHEARSED_BY_TEACHER), seed).texts
    labelled = Labelled.join([Labelled(by_teacher, start.predict(by_teacher)), *[own.training] * repeats])
    rate = recipe.teacher.learning_rate * min(max(len(own.training) / _ROWS_FOR_FULL_STEPS, _SMALLEST_STEPS), 1)
    recipe = structs.replace(recipe, teacher=structs.replace(recipe.teacher, learning_rate=rate))
    teaching = Teaching(recipe, labelled, emoji, [*rehearsed.texts, *own.plain_texts], checkpoints, start)
    teacher = teaching.teach()
    return teaching.distil(teacher, recipe.student) if emoji and recipe.student else teacher
