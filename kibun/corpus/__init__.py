"""The project's own model-written, model-labelled texts, and the rule that holds a tenth of any corpus out."""

import hashlib
from pathlib import Path

FOLDER = Path(__file__).parent


def text_hash(text: str) -> str:
    """Name a text without revealing it."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def is_held_out(text: str, one_in: int = 10) -> bool:
    """Whether a text is in the frozen part that no model trains on. The fifth holds the tenth."""
    return int(text_hash(text), 16) % one_in == 0
