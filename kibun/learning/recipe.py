"""Recipes: TOML files that say what to train, on what, and how."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from kibun.errors import KibunError
from kibun.models.schedule import Count, Schedule

BUILT_IN = Path(__file__).with_name("recipes")
RECURRENT = "recurrent"
"""As an encoder: a new fast one."""
ACTIVE = "active"
"""As an encoder: a copy of the active model."""

Share = Annotated[float, Meta(ge=0, le=1)]
Method = Literal["base", "aug", "sp-mtl"]


class _Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class Data(_Section, frozen=True, kw_only=True):
    file: str
    """Beside the recipe, in the package's `corpus/`, in KIBUN_DATA, or downloaded."""
    reader: Literal["table", "hashes", "jrte", "goemotions", "xed"] = "table"
    split: str | None = None
    """One that the file marks, or the frozen `held-out` tenth of any file, or the `rest`."""
    most: Count | None = None
    repeat: Count = 1
    co_teacher: bool = True
    """Whether the co-teacher, which may be slow, trains on it too."""
    licence: str = "not stated"
    labels: str = "not stated"


class Emoji(_Section, frozen=True, kw_only=True):
    files: tuple[str, ...] = ()
    stored: bool = True
    """Whether to take the database's newest emoji posts too."""
    table: Literal["both", "emotag", "japanese"] = "both"
    representative: bool = False
    balance: bool = True
    most: Count = 50_000
    weight: Share = 0.4
    """Of the emoji task's loss in SP-MTL. The main task has the rest."""


class Stage(Schedule, frozen=True, kw_only=True):
    encoder: str
    """A Hugging Face name or folder, `recurrent` or `active`."""
    max_tokens: Count = 64
    layers: Count | None = None
    pooling: Literal["mean", "cls"] = "mean"
    train_embeddings: bool = False
    piece_width: Count = 128
    hidden: Count = 96
    dropout: Annotated[float, Meta(ge=0, lt=1)] | None = None
    """By default, the encoder's own."""


class Teacher(Stage, frozen=True, kw_only=True):
    members: Count = 1
    """How many networks to train, from different seeds, and average."""
    ngram_share: Share = 0.0
    """The part of the average given to a ridge regression on character n-grams."""


class CoTeacher(Stage, frozen=True, kw_only=True):
    """A network of another kind than the teacher, so that their errors differ."""

    members: Count = 1
    share: Share = 0.5
    """Its part of the scores that the student learns."""


class Student(Stage, frozen=True, kw_only=True):
    label_share: Share = 0.0
    """The part of a labelled text's target that is its label rather than the teacher's score."""
    long_texts: Annotated[int, Meta(ge=0)] = 0
    """How many long texts to make up, each one text among dull ones, so that length does not dilute a feeling."""


class Pretrained(_Section, frozen=True, kw_only=True):
    """What a new recurrent encoder's pieces start from."""

    word_vectors: str | None = None
    encoders: tuple[str, ...] = ()
    licence: str = "not stated"


class Recipe(_Section, frozen=True, kw_only=True):
    name: Annotated[str, Meta(pattern=r"^[\w.-]{1,60}$")]
    method: Method = "base"
    seed: Annotated[int, Meta(ge=0)] = 0
    languages: tuple[str, ...] = ("ja",)
    data: tuple[Data, ...] = ()
    unlabelled: tuple[Data, ...] = ()
    """Texts for the teacher to score for the student, and among which `hashes` finds its texts."""
    emoji: Emoji = Emoji()
    pretrained: Pretrained = Pretrained()
    teacher: Teacher
    co_teacher: CoTeacher | None = None
    student: Student | None = None
    """Without one, the teacher itself is served."""
    tune_on: Data | None = None
    """Labelled posts that set the scores' levels and the thresholds. They are never trained on."""

    def __post_init__(self) -> None:
        if (self.teacher.encoder == ACTIVE) != (self.student is not None and self.student.encoder == ACTIVE):
            raise ValueError("Either both the teacher's and the student's encoder are `active`, or neither")
        if self.co_teacher and (self.student is None or ACTIVE in (self.teacher.encoder, self.co_teacher.encoder)):
            raise ValueError("A co-teacher needs a [student], and does not go with an `active` encoder")


def load_recipe(name_or_path: str) -> tuple[Recipe, Path]:
    """Return a built-in recipe or a file's, and the folder in which its own files are looked for first."""
    names = sorted(file.stem for file in BUILT_IN.glob("*.toml"))
    path = BUILT_IN / f"{name_or_path}.toml" if name_or_path in names else Path(name_or_path)
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=Recipe), path.parent
    except OSError:
        raise KibunError(
            f"There is no recipe {name_or_path!r}. Give a TOML file or one of {', '.join(names)}."
        ) from None
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise KibunError(f"Cannot use the recipe {path}: {error}. docs/training.md lists the keys.") from None
