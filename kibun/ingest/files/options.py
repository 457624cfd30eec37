"""What a user can say about a file when the reader cannot tell."""

from dataclasses import dataclass
from enum import StrEnum
from zoneinfo import ZoneInfo


class InputFormat(StrEnum):
    """The formats that are text. Excel, Parquet, ZIP and gzip are known by their first bytes."""

    CSV = "csv"
    TSV = "tsv"
    JSON = "json"
    JSONL = "jsonl"
    TEXT = "text"


class DateOrder(StrEnum):
    YMD = "ymd"
    DMY = "dmy"
    MDY = "mdy"


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None leaves the choice to the reader. A column is given by its name, or by its number from 1."""

    text_column: str | None = None
    id_column: str | None = None
    time_column: str | None = None
    author_column: str | None = None
    input_format: InputFormat | None = None
    encoding: str | None = None
    sheet: str | None = None
    no_header: bool = False
    timezone: ZoneInfo | None = None
    """For times that name no zone. None is the configured one."""
    date_order: DateOrder | None = None
