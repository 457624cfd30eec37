"""Finding and removing emoji. Call these before NFKC, which turns ‼ and 21 others into plain characters."""

import re

from emoji import EMOJI_DATA

from kibun.emotions import EMOTIONS

REPRESENTATIVE_EMOJI = dict(zip(EMOTIONS, "☺😢👀‼😡😨👎😙", strict=True))
"""For each emotion, the emoji that EmoTag1200 rates highest; ties go as Asano and Matsuhara settled them."""

# Variation selectors, skin tones and gender suffixes change how an emoji is drawn, not what it says.
_MODIFIERS = re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]|\u200d[♀♂]")
# Unicode counts these as emoji, but people write them as punctuation.
_PUNCTUATION = set("©®™〰〽")


def lookup_form(emoji: str) -> str:
    """Return the form under which tables list an emoji. Other joined sequences stay whole: ❤️‍🩹 is not ❤."""
    return _MODIFIERS.sub("", emoji)


def _compile_pattern() -> re.Pattern[str]:
    # Built from the library's data rather than using its scanner, which takes quadratic time on chains of joiners.
    forms = {lookup_form(emoji) for emoji in EMOJI_DATA} - _PUNCTUATION - {""}
    sequences = sorted((form for form in forms if len(form) > 1), key=len, reverse=True)
    singles = "".join(sorted(form for form in forms if len(form) == 1))
    # The lookahead spares ordinary characters a walk through every alternative.
    return re.compile(
        f"(?=[\u203c-\u2bff\u3297\u3299\U0001f000-\U0001ffff]|[#*0-9]\u20e3)"
        f"(?:{'|'.join(map(re.escape, sequences))}|[{singles}])"
    )


_EMOJI = _compile_pattern()


def find_emoji(text: str) -> list[str]:
    """Return the different emoji of a text, in lookup form and in order of first use."""
    return list(dict.fromkeys(_EMOJI.findall(lookup_form(text))))


def has_emoji(text: str) -> bool:
    return _EMOJI.search(lookup_form(text)) is not None


def remove_emoji(text: str) -> str:
    """Return the text on one line, with a space where emoji stood between words."""
    return " ".join(_EMOJI.sub(" ", lookup_form(text)).replace("\u200d", " ").split())
