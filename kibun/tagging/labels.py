"""A tagger's labels are plain tags, or an aspect with a polarity, such as `price:negative`."""

from collections.abc import Sequence

POLARITIES = ("positive", "negative")


def subject_of(label: str) -> str:
    """What a label is about: `price:` for either polarity of that aspect, and a plain tag itself."""
    aspect, _, polarity = label.rpartition(":")
    return f"{aspect}:" if aspect and polarity in POLARITIES else label


def subjects(labels: Sequence[str]) -> list[list[int]]:
    """Group the labels' positions by subject. A text has at most one label of a group."""
    groups: dict[str, list[int]] = {}
    for position, label in enumerate(labels):
        groups.setdefault(subject_of(label), []).append(position)
    return list(groups.values())
