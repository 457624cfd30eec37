"""Which post a row is, whatever file, format or encoding it came in."""

import hashlib
import re
import unicodedata
from datetime import datetime

from msgspec import structs

from kibun.clock import to_millis
from kibun.events import Post
from kibun.ingest.files import columns
from kibun.ingest.files.entries import Findings
from kibun.ingest.files.table import Row, Table
from kibun.ingest.x_posts import XPost, as_id, is_repost

_X_EPOCH_MILLIS = 1_288_834_974_657
_DAY_MILLIS = 86_400_000
_SPREADSHEET_DIGITS = 15
_HISTORY_COLUMNS = ("edit_history_tweet_ids", "edit_history_post_ids")
_X_COLUMNS = (*_HISTORY_COLUMNS, "retweet_count", "public_metrics.retweet_count", "retweeted_status_id")
_REPOST_COLUMNS = ("repost", "is_repost", "is_retweet", "referenced_tweets.retweeted.id", "retweeted_status_id")
_NOT_A_REPOST = frozenset({"", "0", "false", "no", "na", "nan", "null", "none"})
_SCIENTIFIC = re.compile(r"\d(?:\.\d+)?[eE]\+\d\d")
_NUMBER = re.compile("[0-9]+")
# A trip through CP932 turns each of the first into the second.
_CP932_TWINS = dict(zip("〜−‖¢£¬", "～－∥￠￡￢", strict=True))
_CP932_TWIN = re.compile(f"[{''.join(_CP932_TWINS)}]")


class PostMaker:
    def __init__(self, table: Table, findings: Findings) -> None:
        self._findings = findings
        self._says_x = columns.fold(table.id_column or "") in columns.X_ID or table.column(*_X_COLUMNS) is not None
        self._author_is_id = columns.fold(table.author_column or "") in ("authorid", "userid", "useridstr")
        self._history_column = table.column(*_HISTORY_COLUMNS)
        self._repost_column = table.column(*_REPOST_COLUMNS)

    def post(self, row: Row, created_at: datetime | None) -> Post:
        """The row as a post in no feed yet. Identical rows that are not X's get one key, for the caller to number."""
        if row.x_post:
            post = row.x_post.to_post(())
            return structs.replace(post, text=row.text, created_at=created_at, author=post.author or row.author)
        repost = is_repost(row.text) or row.get(self._repost_column).lower() not in _NOT_A_REPOST
        if post_id := self._x_id(row, created_at):
            history = _NUMBER.search(row.get(self._history_column))
            first_id = as_id(history[0] if history else None) or post_id
            author_id = _exact_id(row.author) if self._author_is_id else None
            post = XPost(id=post_id, first_id=first_id, text=row.text, author_id=author_id, repost=repost).to_post(())
            return structs.replace(post, created_at=created_at, author=post.author or row.author)
        key = _row_key(row, created_at)
        return Post(
            key=key, text=row.text, feeds=(), created_at=created_at, id=row.id, author=row.author, repost=repost
        )

    def _x_id(self, row: Row, created_at: datetime | None) -> str | None:
        """The row's id if it is clearly X's: the columns say so, or the time that such an id holds is the row's."""
        if row.id is None or len(row.id) < 5:
            return None
        if _SCIENTIFIC.fullmatch(row.id):
            self._findings.odd_row("an id that a spreadsheet rounded, told apart by its other cells", row.line)
        post_id = _exact_id(row.id) if len(row.id) > _SPREADSHEET_DIGITS else None
        if post_id is None or self._says_x:
            return post_id
        minted = (int(post_id) >> 22) + _X_EPOCH_MILLIS
        return post_id if created_at and abs(minted - to_millis(created_at)) < _DAY_MILLIS else None


def _exact_id(written: str | None) -> str | None:
    """The id, unless it may have been rounded: a spreadsheet keeps 15 digits and fills the rest with zeros."""
    digits = as_id(written)
    rounded = digits and len(digits) > _SPREADSHEET_DIGITS and not digits[_SPREADSHEET_DIGITS:].strip("0")
    return None if rounded else digits


def _row_key(row: Row, created_at: datetime | None) -> str:
    # Formats differ in their line breaks, padding, accents and fractions of a second, so none of those counts.
    second = int(created_at.timestamp()) if created_at else ""
    identity = f"{row.id or ''}\0{row.author or ''}\0{second}\0{' '.join(row.text.split())}"
    identity = _CP932_TWIN.sub(lambda match: _CP932_TWINS[match[0]], unicodedata.normalize("NFC", identity))
    return f"row:{hashlib.blake2b(identity.encode(), digest_size=16).hexdigest()}"
