"""The project's own model-written, model-labelled texts, and the rule that holds a tenth of any corpus out."""

import hashlib
from pathlib import Path

FOLDER = Path(__file__).parent


def text_hash(text: str) -> str:
    """Name a text without revealing it."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def is_held_out(text: str) -> bool:
    """Whether a text is in the frozen tenth that no model trains on."""
    return int(text_hash(text), 16) % 10 == 0
