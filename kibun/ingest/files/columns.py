"""Recognising columns by their usual English and Japanese names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from kibun.errors import KibunError

_IGNORED = re.compile(r"[\s_\-.・:*\ufeff\u200b]+")
_ANNOTATION = re.compile(r"(?<=.)(?:\([^()]*\)|\[[^\[\]]*\])$")
_COLUMNS_SHOWN = 20


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name without its case, width, spacing and closing remark: `Created At (UTC)` is `createdat`."""
    return _ANNOTATION.sub("", _IGNORED.sub("", unicodedata.normalize("NFKC", name).casefold()))


def _names(names: str) -> tuple[str, ...]:
    return tuple(map(fold, names.split()))


# A column of an earlier rank is the text whatever else the file has; two of one rank are ambiguous.
_TEXT_RANKS = (
    _names("text"),
    _names(
        "full_text tweet_text post_text comment_text message_text review_text raw_content text_original record.text "
        "post.record.text 本文 テキスト 投稿本文 ツイート本文 ポスト本文 コメント本文 投稿内容 ツイート内容 ポスト内容 "
        "コメント内容 投稿文 投稿テキスト ツイートテキスト"
    ),
    _names(
        "texts tweet tweets post posts sentence content contents body message comment comments review utterance "
        "内容 投稿 ツイート ポスト つぶやき コメント メッセージ 文章 文 発言 発話 レビュー "
        "口コミ クチコミ 感想 自由記述"
    ),
)
TEXT = frozenset(name for rank in _TEXT_RANKS for name in rank)

# The rest are in order of preference.
X_ID = _names("tweet_id id_str ツイートID")
ID = (*X_ID, *_names("id post_id status_id comment_id message_id uri post.uri 投稿ID ポストID コメントID 番号 No"))
CLOCK = _names("time 時刻 投稿時刻 時間 投稿時間")
TIME = (
    *_names(
        "created_at timestamp published_at posted_at datetime created_time created_utc creation_date created published "
        "record.created_at post.record.created_at 投稿日時 日時 作成日時 ツイート日時 ポスト日時 公開日時 送信日時 "
        "タイムスタンプ date post_date created_date 投稿日 日付 作成日 年月日"
    ),
    *CLOCK,
)
AUTHOR = _names(
    "author author_id user_id user.id_str author.did post.author.did did 投稿者ID ユーザーID ユーザID アカウントID "
    "screen_name user.screen_name username author.username handle author.handle user account author_name "
    "author_display_name スクリーンネーム ユーザー名 ユーザ名 アカウント名 投稿者 投稿者名 ユーザー ユーザ アカウント "
    "発言者 name 名前"
)
_KNOWN = frozenset((*TEXT, *ID, *TIME, *AUTHOR))


def is_text(name: str, chosen: str | None) -> bool:
    return fold(name) == fold(chosen) if chosen else fold(name) in TEXT


def count_known(names: Iterable[str]) -> int:
    return len(_KNOWN.intersection(map(fold, names)))


def first_of(columns: Sequence[str], names: Iterable[str]) -> str | None:
    folded = {fold(column): column for column in reversed(columns)}
    return next((name if name in columns else folded[fold(name)] for name in names if fold(name) in folded), None)


def find(file: str, columns: Sequence[str], usual: Sequence[str], chosen: str | None, option: str) -> str | None:
    """The column that the user chose, which must exist, or else the first of the usual ones."""
    if chosen is None:
        return first_of(columns, usual)
    if column := first_of(columns, [chosen]):
        return column
    if re.fullmatch("[1-9][0-9]{0,5}", chosen) and int(chosen) <= len(columns):
        return columns[int(chosen) - 1]
    raise KibunError(f"{file} has no column {chosen!r}. Give {option} one of {listed(columns)}.")


def find_text(file: str, columns: Sequence[str], chosen: str | None) -> str:
    if column := find(file, columns, (), chosen, "--text-column"):
        return column
    for rank in _TEXT_RANKS:
        match [column for column in columns if fold(column) in rank]:
            case [only]:
                return only
            case [_, *_] as several:
                raise KibunError(f"In {file}, any of {listed(several)} could be the text. Name one with --text-column.")
    raise KibunError(
        f"Cannot tell which column of {file} is the text: it has {listed(columns)}. "
        "Name one with --text-column, and add --no-header if those are not column names."
    )


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:_COLUMNS_SHOWN]) + ", ..." * (len(names) > _COLUMNS_SHOWN)


def value_at(cells: dict[str, Any], path: str | None, missing: Any = None) -> Any:
    """The value of a column, or of a dotted path into nested objects."""
    if path is None:
        return missing
    if path in cells:
        return cells[path]
    value: Any = cells
    for key in path.split("."):
        if not isinstance(value, dict) or key not in value:
            return missing
        value = value[key]
    return value


def unused_name(name: str, taken: set[str]) -> str:
    """The name, numbered if need be so that it is not among `taken`, which it then joins."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    taken.add(candidate)
    return candidate
