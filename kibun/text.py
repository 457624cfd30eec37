"""The one place where text is normalised, for training and serving alike."""

import re
import unicodedata

# A URL ends at the first character outside ASCII, since Japanese puts no space after one.
_LINKS = re.compile(
    r"https?://[!-~]*"
    r"|(?<![a-z0-9])www\.[a-z0-9-]+\.[a-z]{2,}[!-~]*"
    r"|(?<![a-z0-9.-])(?:[a-z0-9-]{1,63}\.){1,5}(?:[a-z]{2,12}/[!-~]*|(?:com|net|org|jp)(?![a-z0-9]))"
    r"|(?:^rt )?(?<![a-z0-9_])@_*[a-z0-9][a-z0-9_]*(?:\.[a-z0-9][a-z0-9-]*)*:?",
    re.ASCII | re.IGNORECASE,
)
# Controls, zero-width marks, variation selectors, skin tones and lone surrogates say nothing of feeling.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b-\u200f\u202a-\u202e\u2060\ud800-\udfff\ufe00-\ufe0f\ufeff"
    "\U0001f3fb-\U0001f3ff\U000e0020-\U000e01ef]"
)
_LONG_RUNS = re.compile(r"(.)\1{4,}")


def remove_links(text: str) -> str:
    """Replace URLs and mentions with a space."""
    return _LINKS.sub(" ", text) if "." in text or "@" in text or "://" in text else text


def normalize(text: str) -> str:
    """Return the text as models read it: one width, lower case, no URLs or mentions, runs cut to four."""
    # NFKC turns the kaomoji accent into a space and a combining mark; put it back.
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace(" \u0301", "´")
    text = " ".join(remove_links(text).lower().split())
    return _LONG_RUNS.sub(r"\1\1\1\1", text)
