"""Making what arrives fit to store, so that no post can stop its batch."""

import re
from datetime import datetime
from hashlib import blake2b

from kibun.clock import to_millis
from kibun.text import remove_links

MAX_NAME_LENGTH = 500
"""For keys, authors and feeds. PostgreSQL indexes about 2,700 bytes at most."""

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_NOT_LETTERS = re.compile(r"[\W_]+")
# Greetings and laughter are written alike by many people who copied nobody.
_COPY_LETTERS = 12
_COPY_DISTINCT_LETTERS = 6


def clean_text(text: str) -> str:
    """Replace NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 cannot hold, with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def clean_name(name: str) -> str:
    """Clean an identifier. One too long to index is cut, and ends in a hash that keeps it distinct."""
    name = clean_text(name)
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[: MAX_NAME_LENGTH - 16]}{digest(name) % 2**64:016x}"


def clean_time(moment: datetime | None) -> int | None:
    """A time without a zone is unknown, and so is a placeholder such as year 1 or 9999, which no zone can shift."""
    return to_millis(moment) if moment and moment.tzinfo and 1 < moment.year < 9999 else None


def fingerprint(folded: str) -> int | None:
    """Return a number shared by texts that differ only in links, mentions, spaces, punctuation and emoji."""
    if len(folded) < _COPY_LETTERS:
        return None
    letters = _NOT_LETTERS.sub("", remove_links(folded))
    return digest(letters) if len(letters) >= _COPY_LETTERS and len(set(letters)) >= _COPY_DISTINCT_LETTERS else None


def digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
