from zoneinfo import ZoneInfo

from kibun.emotions import ModelInfo
from kibun.events import Feed
from kibun.insight.report.chart import draw_chart
from kibun.insight.series import series_records
from kibun.store.posts import PostFilter
from tests.insight.traffic import talk, write


def lines(database):
    records = list(series_records(database, PostFilter(), "1h", ZoneInfo("UTC")))
    chart = draw_chart(records, "anger", None, [], [])
    return [[tuple(map(float, point.split(","))) for point in stretch.line.split()] for stretch in chart.stretches]


def test_quiet_hours_are_pooled_and_a_busy_one_stands_alone(sqlite):
    quiet = [post for hour in (0, 1, 3, 4, 6, 9) for post in talk(hour, 1, 2, {})]
    write(sqlite, quiet + talk(5, 1, 30, {"anger": 1}))
    assert lines(sqlite) == [[(0, 100), (50, 100), (50, 0), (60, 0), (60, 100), (100, 100)]]


def test_the_line_breaks_at_a_gap_and_at_another_model(sqlite):
    write(sqlite, talk(0, 2, 5))
    write(sqlite, talk(4, 2, 5, feed=Feed("later")))
    write(sqlite, talk(6, 4, 5, feed=Feed("later")), ModelInfo("second", (0.5,) * 8))
    assert [(line[0][0], line[-1][0]) for line in lines(sqlite)] == [(0, 20), (40, 60), (60, 100)]
