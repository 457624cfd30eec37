"""Dates and times as people and spreadsheets write them."""

import re
import unicodedata
from datetime import UTC, date, datetime, timedelta, timezone

from kibun.ingest import x_posts
from kibun.ingest.files.options import DateOrder

_EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_ERAS = {"令和": 2018, "R": 2018, "平成": 1988, "H": 1988}
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "JST": 9, "KST": 9, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7}
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTH = rf"({'|'.join(_MONTHS)})[A-Z]*\.?"
_DAY = r"(\d\d?)(?:ST|ND|RD|TH)?"

_NUMBER = re.compile(r"(\d{1,19})(\.\d+)?", re.ASCII)
_ERA_YEAR = re.compile(rf"^({'|'.join(_ERAS)}) ?(\d\d?|元)(?=[年./-])")
_WEEKDAY = re.compile(
    r"\([^()\d]{1,12}\)$|\([月火水木金土日]\w{0,2}\)|[月火水木金土日]曜日?|\b(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\b\.?,?"
)
_MONTH_FIRST = re.compile(rf"^{_MONTH} {_DAY},? (\d{{4}})")
_DAY_FIRST = re.compile(rf"^{_DAY}[ -]{_MONTH},?[ -](\d{{4}}|\d\d)\b")
_DATE_AND_TIME = re.compile(
    r"""(\d{1,4})\ ?([-/.年])\ ?(\d\d?)\ ?[-/.月]\ ?(\d{4}|\d\d?)\ ?日?
    (?:(?:[T\s,_]|AT)*(午前|午後)?\ ?(\d\d?)[:時](?:(\d\d?)(?:[:分](?:(\d\d?)(?:[.,](\d{1,6})\d*)?秒?)?)?)?
    \ ?(?:([AP])\.?M\.?)?)?
    \ ?([A-Z]{1,3})?\ ?(?:([+-]\d\d?):?(\d\d)?)?(?:\ [A-Z]{3})?""",
    re.VERBOSE | re.ASCII,
)


class UnknownDateOrderError(Exception):
    """The date does not begin with a four-digit year, and no order was given."""


def parse_moment(written: str, order: DateOrder | None) -> datetime | None:
    """The time, without a zone if it names none. None if it is not a time."""
    try:
        if number := _NUMBER.fullmatch(written):
            return _from_number(number[1], float(written))
        try:
            return datetime.fromisoformat(written)
        except ValueError:
            return _from_parts(written, order) or x_posts.parse_time(written) or _from_prose(written, order)
    except ValueError, OverflowError:
        return None


def _from_number(digits: str, value: float) -> datetime | None:
    if len(digits) == 5:
        return _EXCEL_EPOCH + timedelta(seconds=round(value * 86_400))
    if len(digits) in (8, 12, 14):
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")
    if len(digits) in (10, 13, 16, 19):  # Seconds, milliseconds, microseconds or nanoseconds, since 2001.
        return datetime.fromtimestamp(value / 10 ** (len(digits) - 10), UTC)
    return None


def _from_prose(written: str, order: DateOrder | None) -> datetime | None:
    """Respell widths, eras, weekdays and the names of months, which few files have, and try again."""
    plain = unicodedata.normalize("NFKC", written[:100]).upper()
    plain = re.sub(rf"\(({'|'.join(_ZONES)})\)", r" \1", plain.replace("(日本時間)", " JST"))
    plain = " ".join(_WEEKDAY.sub(" ", plain).split())
    plain = _ERA_YEAR.sub(lambda era: str(_ERAS[era[1]] + (1 if era[2] == "元" else int(era[2]))), plain)
    plain = _MONTH_FIRST.sub(lambda date: f"{date[3]}-{_MONTHS.index(date[1]) + 1}-{date[2]}", plain)
    plain = _DAY_FIRST.sub(lambda date: f"{_full_year(date[3])}-{_MONTHS.index(date[2]) + 1}-{date[1]}", plain)
    number = _NUMBER.fullmatch(plain)
    return _from_number(number[1], float(plain)) if number else _from_parts(plain, order)


def _from_parts(written: str, order: DateOrder | None) -> datetime | None:
    match = _DATE_AND_TIME.fullmatch(written)
    if match is None:
        return None
    first, mark, second, third, japanese_half, hour, minute, seconds, fraction, half, *zone = match.groups()
    day = _day(first, second, third, DateOrder.YMD if len(first) == 4 or mark == "年" else order)
    hours = int(hour or 0)
    if half := half or japanese_half:
        hours = hours % 12 + 12 * (half in ("P", "午後"))
    if hours > 29:  # Japanese broadcasts run on to 29:59.
        return None
    clock = (hours % 24, int(minute or 0), int(seconds or 0), int(fraction.ljust(6, "0")) if fraction else 0)
    moment = datetime(day.year, day.month, day.day, *clock, tzinfo=_zone(*zone))
    return moment + timedelta(days=1) if hours > 23 else moment


def _day(first: str, second: str, third: str, order: DateOrder | None) -> date:
    if order is None:
        raise UnknownDateOrderError
    if order == DateOrder.YMD:
        return date(_full_year(first), int(second), int(third))
    day, month = (first, second) if order == DateOrder.DMY else (second, first)
    return date(_full_year(third), int(month), int(day))


def _full_year(written: str) -> int:
    if len(written) not in (2, 4):
        raise ValueError("not a year")
    return int(written) + 2000 * (len(written) == 2)


def _zone(name: str | None, hours: str | None, minutes: str | None) -> timezone | None:
    if hours:
        return timezone(timedelta(hours=int(hours), minutes=int(hours[0] + (minutes or "0"))))
    if name and name not in _ZONES:
        raise ValueError("not a known zone")
    return timezone(timedelta(hours=_ZONES[name])) if name else None
