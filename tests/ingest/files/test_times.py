from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kibun.errors import KibunError
from kibun.ingest.files import FileSource
from kibun.ingest.files.dates import parse_moment
from kibun.ingest.files.options import DateOrder

MOMENT = datetime(2026, 1, 2, 0, 5, tzinfo=UTC)


def table(*times):
    return "created_at\ttext\n" + "".join(f"{time}\tpost\n" for time in times)


@pytest.mark.parametrize(
    "written",
    [
        "2026-01-02T00:05:00.000Z",
        "2026-01-02 09:05:00+09:00",
        "2026-01-02 09:05:00 +0900",
        "2026-01-02 09:05:00 JST",
        "2026-01-02 00:05:00 UTC",
        "2026-01-01 20:35 GMT-3:30",
        "2026/1/2 9:05",
        "2026.01.02 09:05",
        "2026/01/02(金) 09:05:00.00",
        "2026/1/2 9:05 AM",
        "2026/1/2 0:05 (UTC)",
        "2026年1月2日 9時5分",
        "2026年01月02日（金）午前9時05分00秒",
        "２０２６／１／２　９：０５",
        "令和8年1月2日 9:05",
        "R8.1.2 9:05",
        "Fri Jan 02 00:05:00 +0000 2026",
        "Fri, 02 Jan 2026 00:05:00 GMT",
        "January 2nd, 2026 at 9:05 am",
        "2-Jan-26 9:05",
        "1767312300",
        "1767312300.0",
        "1767312300000",
        "46024.378472",
        "202601020905",
        "20260102090500",
    ],
)
def test_time_is_read_as_people_write_it(written, save, posts):
    assert posts(save("a.tsv", table(written)))[0].created_at == MOMENT


@pytest.mark.parametrize(
    ("written", "local"),
    [
        ("2026/1/2 12:05 AM", "2026-01-02T00:05"),
        ("2026/1/2 午後0:05", "2026-01-02T12:05"),
        ("2026/1/2 9:05 p.m.", "2026-01-02T21:05"),
        ("2026/1/31 25:30", "2026-02-01T01:30"),
        ("26年1月2日", "2026-01-02T00:00"),
    ],
)
def test_hours_and_years_in_other_reckonings(written, local):
    assert parse_moment(written, None) == datetime.fromisoformat(local)


def test_times_without_a_zone_take_the_configured_one_and_say_so(save, monkeypatch):
    monkeypatch.setenv("KIBUN_TIMEZONE", "Europe/Paris")
    source = FileSource(save("a.tsv", table("2026-01-03 10:00", "2026-01-02 09:05")))
    assert source.notes == [
        "a.tsv: Times that name no zone were read in Europe/Paris: 2026-01-02 09:05 to 2026-01-03 10:00. "
        "If that is the wrong zone, give --timezone."
    ]


def test_zone_comes_from_the_option_or_the_columns_name(save, posts):
    assert posts(save("a.tsv", table("2026-01-02 00:05")), timezone=ZoneInfo("UTC"))[0].created_at == MOMENT
    assert posts(save("b.csv", "Date (UTC),text\n2026-01-02 00:05,post\n"))[0].created_at == MOMENT


def test_undated_and_future_rows_are_kept_and_reported(save, posts):
    path = save("a.tsv", table("2026-01-02T00:05Z", "昨日", "", "2026/2/30", "2999-01-01T00:00Z"))
    assert [post.created_at and post.created_at.year for post in posts(path)] == [2026, None, None, None, 2999]
    unreadable, missing, future = FileSource(path).notes
    assert "2 rows with a time that cannot be read, such as '昨日'" in unreadable
    assert unreadable.endswith("(lines 3, 5).")
    assert "no time" in missing
    assert "in the future" in future


@pytest.mark.parametrize(("late", "month"), [("13/01/2026", 2), ("01/13/2026", 1)])
def test_one_late_date_settles_the_order_of_all(late, month, save, posts):
    assert posts(save("a.tsv", table(*["01/02/2026 12:00"] * 300, late)))[0].created_at.month == month


def test_ambiguous_order_names_the_option_and_stops_only_imports(save, posts, read):
    path = save("a.tsv", table("01/01/2026", "01/02/2026 12:00"))
    with pytest.raises(KibunError, match=r"'01/02/2026 12:00' at line 3. Give --date-order dmy or --date-order mdy"):
        FileSource(path)
    assert posts(path, date_order=DateOrder.DMY)[1].created_at.month == 2
    assert read(path)[0] == ["post", "post"]


@given(st.datetimes(datetime(1971, 1, 1), datetime(2999, 1, 1)))  # noqa: DTZ001
def test_japanese_spelling_of_any_time_is_read_back(moment):
    written = f"{moment.year}年{moment.month}月{moment.day}日 {moment.hour}時{moment.minute}分{moment.second}秒"
    assert parse_moment(written, None) == moment.replace(microsecond=0)
