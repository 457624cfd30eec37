"""The three shapes that a file's tags may take: a column of tags, a 0/1 column a tag, or a column an aspect."""

import logging
import re
import unicodedata
from collections import Counter

from kibun.errors import KibunError
from kibun.ingest.files import Row, Table
from kibun.ingest.files.columns import find, first_of, listed
from kibun.records import printable

logger = logging.getLogger(__name__)

_SURE_NAMES = ("tags", "tag", "タグ")
# A shop's reviews may well have an aspect called "label", or a "category" beside their aspects.
_LIKELY_NAMES = ("labels", "label", "categories", "category", "ラベル", "カテゴリ", "カテゴリー", "分類")
_SEPARATORS = re.compile("[,、;\r\n]")
_WRITTEN_LIST = re.compile(r"""\[\s*(?:(?:'[^']*'|"[^"]*")[\s,]*)*\]""")
_QUOTED = re.compile(r"""(['"])(.*?)\1""")
_POLARITY = {
    **dict.fromkeys(("positive", "pos", "肯定", "ポジティブ"), "positive"),
    **dict.fromkeys(("negative", "neg", "否定", "ネガティブ"), "negative"),
}
_YES = {"1", "true", "yes", "○", "〇", "◯"}
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "なし"}
_NOTHING = _MISSING | {"0", "false", "no", "×", "neutral", "unrelated", "中立", "無関係"}


def tags_of(table: Table, rows: list[Row], tags_column: str | None) -> list[set[str]]:
    """Return each row's tags. An aspect gives `aspect:positive` or `aspect:negative`."""
    if column := find(table.name, table.columns, (), tags_column, "--tags-column"):
        return _from_lists(rows, column)
    columns = list(dict.fromkeys(column for row in rows for column in row.cells if column != table.text_column))
    if column := first_of(columns, _SURE_NAMES):
        return _from_lists(rows, column)

    values = {column: [_plain(row.get(column)).strip().casefold() for row in rows] for column in columns}
    aspects = [column for column in columns if _mostly(values[column], set(_POLARITY))]
    described = {table.id_column, table.time_column, table.author_column}
    flags = [column for column in columns if column not in described and _is_flag(values[column])]
    others = [column for column in columns if column not in {*aspects, *flags, *described}]
    tags: list[set[str]] = [set() for _ in rows]
    if not aspects and len(flags) < 2 and (column := first_of(others, _LIKELY_NAMES)):
        return _from_lists(rows, column)
    for column in aspects + flags:
        for row, value, found in zip(rows, values[column], tags, strict=True):
            if value not in _NOTHING:
                found.add(_tag(table, row, column, value, is_aspect=column in aspects))
    if unused := [column for column in others if any(values[column])]:
        logger.warning("Not used, as neither 0/1 nor positive/negative: %s.", listed(unused))
    return tags


def _from_lists(rows: list[Row], column: str) -> list[set[str]]:
    """Spellings that differ only in case are one tag, written in the commonest way."""
    lists = [[_label(tag) for tag in _split(_plain(row.get(column)))] for row in rows]
    spellings = {tag.casefold(): tag for tag, _ in reversed(Counter(t for each in lists for t in each).most_common())}
    return [{spellings[tag.casefold()] for tag in each if tag.casefold() not in _MISSING} for each in lists]


def _split(cell: str) -> list[str]:
    # pandas writes a list into a CSV cell as ['a', 'b'].
    if _WRITTEN_LIST.fullmatch(cell):
        return [tag for _, tag in _QUOTED.findall(cell)]
    return _SEPARATORS.split(cell)


def _label(tag: str) -> str:
    aspect, _, side = tag.rpartition(":")
    polarity = _POLARITY.get(side.strip().casefold())
    return f"{_tidy(aspect)}:{polarity}" if aspect.strip() and polarity else _tidy(tag)


def _tag(table: Table, row: Row, column: str, value: str, *, is_aspect: bool) -> str:
    if is_aspect and value in _POLARITY:
        return f"{_tidy(column)}:{_POLARITY[value]}"
    if not is_aspect and value in _YES:
        return _tidy(column)
    allowed = "positive, negative (肯定, 否定)" if is_aspect else "1, 0"
    raise KibunError(
        f"{table.name}, line {row.line}: {column!r} holds {row.get(column)[:40]!r}. Write {allowed} or nothing."
    )


def _mostly(values: list[str], words: set[str]) -> bool:
    """Whether most of what is written is among the words, so that the rest are slips."""
    return 2 * sum(value in words for value in values) > sum(value not in _NOTHING for value in values)


def _is_flag(values: list[str]) -> bool:
    # A count, such as of likes, may be mostly 0 and 1 too.
    return _mostly(values, _YES) and not any(value.isdecimal() and value not in ("0", "1") for value in values)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _tidy(tag: str) -> str:
    return printable(" ".join(_plain(tag).split()))
