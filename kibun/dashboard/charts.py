"""Charts, as Vega-Lite specifications: building them through Altair would cost more than the queries behind them.

Vega knows only UTC and the browser's zone, so times are sent as the configured zone's wall clock, labelled UTC.
"""

import math
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import pandas as pd
import streamlit as st

from kibun import clock
from kibun.dashboard.parts import percent
from kibun.dashboard.session import between, say, zone
from kibun.events import Gap
from kibun.insight.palette import COLOURS, VOLUME_COLOUR
from kibun.insight.timeline import Timeline

Spec = dict[str, Any]
Span = tuple[datetime, datetime]

_WHEEL = ("joy", "trust", "fear", "surprise", "sadness", "disgust", "anger", "anticipation")
_WHEEL_RADIUS = 100
_STEADY_POSTS = 5
"""A share of fewer posts is drawn as a faint dot: its interval would fill the chart."""
_GREY = "#8A929B"
_AXIS = {"title": None, "labelFontSize": 10, "labelPadding": 5, "minExtent": 30}


def share_ceiling(timelines: list[Timeline], emotions: list[str]) -> float:
    """Return one top for charts that are compared, without letting a bucket of two posts set it."""
    series = pd.concat([timeline.series for timeline in timelines])
    steady = series[series["scored"] >= min(_STEADY_POSTS, series["scored"].max())]
    highest = steady[[f"{emotion}_high" for emotion in emotions]].fillna(0).to_numpy().max()
    return max(0.1, math.ceil(highest * 10) / 10)


def draw_share(
    timeline: Timeline,
    emotion: str,
    ceiling: float,
    height: int,
    *,
    baseline: float | None = None,
    on_pick: Callable[[Span], None] | None = None,
) -> None:
    """Draw an emotion's share inside its interval. The line breaks wherever posts are missing or the model changes."""
    series = timeline.series[timeline.series["scored"] > 0].sort_values(["model", "start"])
    few = series["scored"] < _STEADY_POSTS
    joined = series["start"].eq(series["end"].shift()) & series["model"].eq(series["model"].shift())
    run = (~joined | few | few.shift(fill_value=False)).cumsum()
    data = _times(timeline, series).assign(
        run=run,
        few=few,
        alone=~run.duplicated(keep=False),
        scored=series["scored"],
        model=series["model"],
        **{figure: series[f"{emotion}_{figure}"] for figure in ("share", "low", "high", "mean")},
    )
    mark = {"color": COLOURS[emotion], "clip": True}
    y = {"type": "quantitative", "scale": {"domain": [0, ceiling]}, "axis": _AXIS | {"format": ".0%", "tickCount": 3}}
    line = {"x": _time(timeline, "at"), "y": y | {"field": "share"}, "detail": {"field": "run"}}
    band = line | {"y": y | {"field": "low"}, "y2": {"field": "high"}}
    dots = line | {"opacity": {"condition": {"test": "datum.few", "value": 0.45}, "value": 1}}
    tooltip = [
        {"field": "label", "title": say("period")},
        *({"field": name, "title": say(name), "format": ".1%"} for name in ("share", "low", "high")),
        {"field": "mean", "title": say("mean"), "format": ".2f"},
        {"field": "scored", "title": say("scored"), "format": ","},
        {"field": "model", "title": say("model")},
    ]
    layers: list[Spec] = [
        {"mark": mark | {"type": "area", "opacity": 0.18}, "encoding": band},
        {
            "mark": mark | {"type": "rule", "opacity": 0.2, "strokeWidth": 6},
            "encoding": band,
            "transform": [{"filter": "datum.alone && !datum.few"}],
        },
        {
            "mark": mark | {"type": "circle", "size": 26, "clip": False},
            "encoding": dots,
            "transform": [{"filter": f"datum.alone && datum.share <= {ceiling}"}],
        },
        {"mark": mark | {"type": "line", "strokeWidth": 1.7}, "encoding": line},
        {
            "mark": {"type": "rect", "opacity": 0},
            "encoding": {"x": _time(timeline, "start"), "x2": {"field": "end"}, "tooltip": tooltip},
        },
    ]
    if baseline is not None:
        usual = {"type": "rule", "color": _GREY, "strokeDash": [4, 3]}
        layers.append({"data": {"values": [{"share": baseline}]}, "mark": usual, "encoding": {"y": line["y"]}})
    spec = _marked(timeline, layers, emotion)
    if on_pick is None:
        st.vega_lite_chart(data, spec, height=height, alt=say("share_of", emotion=say(emotion)))
        return

    layers[0]["params"] = [{"name": "picked", "select": {"type": "interval", "encodings": ["x"], "zoom": False}}]
    key = f"share-{timeline.chosen.topic_id}"

    def picked() -> None:
        if bounds := st.session_state[key]["selection"]["picked"].get("at"):
            on_pick((_from_wall(min(bounds)), _from_wall(max(bounds)) + timedelta(minutes=1)))

    st.vega_lite_chart(data, spec, height=height, alt=say("share_of", emotion=say(emotion)), key=key, on_select=picked)


def draw_volume(timeline: Timeline, height: int) -> None:
    series = timeline.volume.groupby(["start", "end"], as_index=False)["posts"].sum()
    bars = {
        "mark": {"type": "rect", "color": VOLUME_COLOUR, "opacity": 0.8, "x2Offset": -1},
        "encoding": {
            "x": _time(timeline, "start"),
            "x2": {"field": "end"},
            "y": {"field": "posts", "type": "quantitative", "axis": _AXIS | {"tickCount": 3, "tickMinStep": 1}},
            "y2": {"datum": 0},
            "tooltip": [
                {"field": "label", "title": say("period")},
                {"field": "posts", "title": say("post_count"), "format": ","},
            ],
        },
    }
    data = _times(timeline, series).assign(posts=series["posts"])
    st.vega_lite_chart(data, _marked(timeline, [bars], None), height=height, alt=say("volume"))


def draw_legend(timelines: list[Timeline], *, baseline: bool = False) -> None:
    """Name the marks that these charts have."""
    marks = {
        "band": True,
        "dot": any(each.series["scored"].between(1, _STEADY_POSTS - 1).any() for each in timelines),
        "baseline": baseline,
        "alert": any(each.alerts for each in timelines),
        "model": any(each.model_changes for each in timelines),
        "gap": any(map(_gaps, timelines)),
    }
    st.caption(" · ".join(say(f"legend_{mark}") for mark, drawn in marks.items() if drawn))


def draw_wheel(mood: pd.DataFrame) -> None:
    """Draw `compare_mood` in Plutchik's order, with opposites facing. A petal's area follows its share."""
    data = mood.set_index("emotion").loc[list(_WHEEL), ["share", "baseline"]].reset_index()
    petal = math.tau / len(_WHEEL)
    data = data.assign(
        middle=data.index * petal,
        first=(data.index - 0.5) * petal,
        last=(data.index + 0.5) * petal,
        colour=data["emotion"].map(COLOURS),
        label=[f"{say(row.emotion)}\n{percent(row.share)}" for row in data.itertuples()],
    )
    top = max(0.1, data[["share", "baseline"]].fillna(0).to_numpy().max())
    data = data.assign(**{name: _WHEEL_RADIUS * (data[name] / top) ** 0.5 for name in ("share", "baseline")})

    def raw(field: str) -> Spec:
        return {"field": field, "type": "quantitative", "scale": None}

    angles = {"theta": raw("first") | {"stack": None}, "theta2": {"field": "last"}}
    layers = [
        {"mark": {"type": "arc", "radius": _WHEEL_RADIUS, "color": _GREY, "opacity": 0.08}, "encoding": angles},
        {
            "mark": {"type": "arc", "padAngle": 0.04, "cornerRadius": 4},
            "encoding": angles | {"radius": raw("share"), "color": {"field": "colour", "scale": None}},
        },
        {
            "mark": {"type": "arc", "stroke": "currentColor", "strokeWidth": 1.5, "strokeOpacity": 0.75},
            "encoding": angles | {"radius": raw("baseline"), "radius2": {"field": "baseline"}},
            "transform": [{"filter": "isValid(datum.baseline)"}],
        },
        {
            "mark": {
                "type": "text",
                "radius": _WHEEL_RADIUS + 28,
                "color": "currentColor",
                "lineBreak": "\n",
                "dy": -7,
            },
            "encoding": {"theta": raw("middle") | {"stack": None}, "text": {"field": "label"}},
        },
    ]
    st.vega_lite_chart(
        data,
        {"layer": layers, "autosize": "none", "padding": {"bottom": 1}},
        height=2 * _WHEEL_RADIUS + 95,
        alt=say("mood"),
    )


def _marked(timeline: Timeline, layers: list[Spec], emotion: str | None) -> Spec:
    """Add gaps, model changes, and the alerts in which the emotion rose; without one, all alerts."""
    gaps = [
        {"start": _wall(gap.start), "end": _wall(gap.end), "note": say("gap", span=between(gap.start, gap.end))}
        for gap in _gaps(timeline)
    ]
    changes = [{"start": _wall(at), "note": say("model_change", model=model)} for at, model in timeline.model_changes]
    alerts = [
        {"start": _wall(alert.fired_at), "note": say("alert_mark", emotion=say(alert.emotion))}
        for alert in timeline.alerts
        if emotion is None or emotion in alert.signals
    ]
    at = {"x": _time(timeline, "start"), "tooltip": {"field": "note"}}
    pointer = {"type": "point", "shape": "triangle-down", "filled": True, "color": "currentColor", "size": 60}
    marks: list[tuple[list[Spec], Spec, Spec]] = [
        (gaps, {"type": "rect", "color": _GREY, "opacity": 0.22}, at | {"x2": {"field": "end"}}),
        (changes, {"type": "rule", "color": _GREY, "strokeDash": [2, 2], "strokeWidth": 2}, at),
        (alerts, pointer | {"opacity": 0.8}, at | {"y": {"value": 4}}),
    ]
    added = [
        {"data": {"values": rows}, "mark": mark | {"clip": True}, "encoding": how} for rows, mark, how in marks if rows
    ]
    return {"layer": layers + added, "padding": {"top": 4, "right": 2, "bottom": 1}}


def _gaps(timeline: Timeline) -> list[Gap]:
    """A live period runs to the end of the present minute, which is no gap."""
    return [gap for gap in timeline.gaps if gap.end - gap.start > timedelta(minutes=1)]


def _bounds(timeline: Timeline) -> Span:
    """The same for every topic in one period, whatever the length of its buckets."""
    return timeline.volume["start"].iloc[0], timeline.volume["end"].iloc[-1]


def _times(timeline: Timeline, series: pd.DataFrame) -> pd.DataFrame:
    first, last = map(_wall, _bounds(timeline))
    rows = []
    for start, end in zip(series["start"], series["end"], strict=True):
        left, right = max(first, _wall(start)), min(last, _wall(end))
        rows.append((left, (left + right) / 2, right, between(start, end)))
    return pd.DataFrame(rows, columns=["start", "at", "end", "label"], index=series.index)


def _time(timeline: Timeline, field: str) -> Spec:
    start, end = _bounds(timeline)
    day = "%Y-%m" if end - start > timedelta(days=200) else "%-m/%-d"
    label = f"utcFormat(datum.value, utchours(datum.value) || utcminutes(datum.value) ? '%H:%M' : '{day}')"
    ticks = {"labelExpr": label, "labelSeparation": 8, "minExtent": 0, "tickCount": {"expr": "max(3, width / 130)"}}
    scale = {"type": "utc", "domain": [_wall(start), _wall(end)]}
    return {"field": field, "type": "temporal", "scale": scale, "axis": _AXIS | ticks}


def _wall(moment: datetime) -> float:
    return float(clock.to_millis(moment.astimezone(zone()).replace(tzinfo=UTC)))


def _from_wall(millis: float) -> datetime:
    return clock.from_millis(int(millis)).replace(second=0, microsecond=0, tzinfo=zone())
