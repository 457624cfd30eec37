"""What a bundle says of its emotion model: how to read its scores, where it came from and how good it is."""

from pathlib import Path
from typing import Any

import msgspec

from kibun.errors import KibunError

CARD_FILE = "card.json"
FORMAT = 1
STARTER = "starter"
STARTER_FOLDER = Path(__file__).with_name(STARTER)


class DataSource(msgspec.Struct, frozen=True):
    name: str
    licence: str
    labels: str
    """Who or what labelled it."""
    rows: int


class Card(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    languages: tuple[str, ...]
    thresholds: dict[str, float]
    polarity: dict[str, float]
    """Polarity is the sum of the emotions' scores, each times its weight here, kept within -1 and 1."""
    recipe: dict[str, Any]
    sources: tuple[DataSource, ...]
    metrics: dict[str, dict[str, float]] = {}
    """For each emotion: `r`, `mae`, `f1` and the like, on the posts that `measured_on` names."""
    measured_on: str = ""
    lessons: str = ""
    """A hash of the user's own training data, which tells a periodic round whether anything is new."""


def read_card(folder: Path) -> Card:
    content = (folder / CARD_FILE).read_bytes()
    if msgspec.json.decode(content, type=dict).get("format", FORMAT) > FORMAT:
        raise KibunError(f"The model in {folder} was made by a later Kibun. Upgrade Kibun to use it.")
    return msgspec.json.decode(content, type=Card)


def write_card(card: Card, folder: Path) -> None:
    (folder / CARD_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")


def is_starter(name: str) -> bool:
    """Whether a name means the model in the package."""
    return name in (STARTER, read_card(STARTER_FOLDER).name)
