"""The time of each row, and what the user should know of a file's times."""

import re
from datetime import UTC, datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from kibun import clock
from kibun.errors import KibunError
from kibun.ingest.files import columns
from kibun.ingest.files.dates import UnknownDateOrderError, parse_moment
from kibun.ingest.files.entries import Findings
from kibun.ingest.files.options import DateOrder, ReadOptions
from kibun.ingest.files.table import Row, Table
from kibun.store.writes import FUTURE_TOLERANCE

_YEARS = range(1971, 9000)
"""Times outside these stand for "unknown": the epoch, Excel's day zero, or 9999."""
_TIME_OF_DAY = re.compile(r"(?:午[前後] ?)?\d\d?[:：時]")
_DAY_ALONE = re.compile(r"(?!\d{9})([^:：時]+?)(?:T00:00:00)?")
_ZONE_IN_NAME = re.compile(r"(?<![a-z])(?:utc|gmt)\W*$", re.IGNORECASE)
_UNDATED = "stored without a time and left out of series and alerts"


class _WrittenTimes:
    """Gives each row's time as text, joining a column of days to a column of times of day."""

    def __init__(self, table: Table) -> None:
        self._column, self._clock_column = table.time_column, table.column(*columns.CLOCK)

    def of(self, row: Row) -> str:
        written = row.get(self._column)
        time_of_day = row.get(self._clock_column) if self._clock_column not in (None, self._column) else ""
        if time_of_day and _TIME_OF_DAY.match(time_of_day) and (day := _DAY_ALONE.fullmatch(written)):
            return f"{day[1]} {time_of_day}"
        return written


class TimeReader:
    def __init__(self, table: Table, options: ReadOptions, findings: Findings) -> None:
        self._column, self._options, self._findings = table.time_column, options, findings
        self._written = _WrittenTimes(table)
        self._latest = clock.now() + FUTURE_TOLERANCE
        self._span: tuple[datetime, datetime] | None = None
        self._assumed_zone = self._read_any = False
        self._unreadable: str | None = None

    @cached_property
    def _zone(self) -> ZoneInfo:
        from kibun.settings import load_settings

        if self._options.timezone is None and _ZONE_IN_NAME.search(self._column or ""):
            return ZoneInfo("UTC")
        return self._options.timezone or load_settings().timezone

    def read(self, row: Row) -> datetime | None:
        """The row's time in UTC. Raises UnknownDateOrderError at a date that needs an order, if none was given."""
        self._read_any = True
        if self._column is None:
            return None
        written = self._written.of(row)
        moment = parse_moment(written, self._options.date_order) if written else None
        if moment is None or moment.year not in _YEARS:
            self._unreadable = self._unreadable or written
            cause = f"a time that cannot be read, such as {self._unreadable[:40]!r}" if written else "no time"
            self._findings.odd_row(f"{cause}, {_UNDATED}", row.line)
            return None
        if moment.tzinfo is None:
            self._assumed_zone = True
            moment = moment.replace(tzinfo=self._zone)
        moment = moment.astimezone(UTC)
        if moment > self._latest:
            self._findings.odd_row("a time in the future, stored but left out of series and alerts", row.line)
        if self._span is None or not self._span[0] <= moment <= self._span[1]:
            self._span = (min(self._span[0], moment), max(self._span[1], moment)) if self._span else (moment, moment)
        return moment

    def report(self) -> None:
        if self._column is None and self._read_any:
            self._findings.remark(f"No column of times was found, so posts are {_UNDATED}. See --time-column.")
        if self._span and self._assumed_zone:
            start, end = (f"{moment.astimezone(self._zone):%Y-%m-%d %H:%M}" for moment in self._span)
            advice = "" if self._options.timezone else " If that is the wrong zone, give --timezone."
            self._findings.remark(f"Times that name no zone were read in {self._zone}: {start} to {end}.{advice}")


def settle_date_order(table: Table) -> DateOrder:
    """The one order that fits the table's dates, as 13/01/2026 shows for 01/02/2026."""
    orders, times, doubt = list(DateOrder), _WrittenTimes(table), None
    for row in table:
        written = times.of(row)
        try:
            parse_moment(written, None)
        except UnknownDateOrderError:
            readings = {order: moment for order in orders if (moment := parse_moment(written, order))}
            orders = list(readings) or orders
            if len(orders) == 1:
                return orders[0]
            if doubt is None and len(set(readings.values())) > 1:
                doubt = f"{written!r} at line {row.line}"
    if doubt:
        choices = " or ".join(f"--date-order {order}" for order in orders)
        raise KibunError(f"The order of day and month in {table.name} is ambiguous, as in {doubt}. Give {choices}.")
    return orders[0]
