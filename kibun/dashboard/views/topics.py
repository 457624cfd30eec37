"""Comparing topics with each other or with their own past, and drilling into a span."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial

import streamlit as st

from kibun.dashboard import charts, evidence, notices
from kibun.dashboard.parts import notice, show
from kibun.dashboard.scope import Scope, choose_emotion, choose_scope, show_caveats, topic_labels
from kibun.dashboard.session import between, database, language, say, zone
from kibun.dashboard.topic_editor import edit_topics
from kibun.insight.report import period_report
from kibun.insight.series import summarize
from kibun.insight.timeline import load_timeline
from kibun.store.posts import ALL_TOPICS, PostFilter
from kibun.store.topics import list_topics

_MOST_COMPARED = 6
_FIRST_COMPARED = 3


def main() -> None:
    views = ["compare", "before_after", "manage"]
    default = "compare" if notices.stored_totals().posts else "manage"
    view = st.segmented_control(
        say("topics"), views, default=default, required=True, format_func=say, key="view", label_visibility="collapsed"
    )
    if view == "manage":
        edit_topics()
    elif not notices.stored_totals().posts:
        notices.show_first_steps()
    else:
        _study(compare=view == "compare")


def _study(*, compare: bool) -> None:
    labels = topic_labels()
    own = [topic.id for topic in list_topics(database())]
    topic_ids = st.multiselect(
        say("topics"),
        labels,
        default=[*own[:_FIRST_COMPARED], ALL_TOPICS],
        format_func=labels.__getitem__,
        max_selections=_MOST_COMPARED,
        placeholder=say("all_posts"),
        key="compared",
        persist_state="session",
    ) or [ALL_TOPICS]
    with st.container(horizontal=True):
        emotion = choose_emotion("compared-emotion", "anger") if compare else None
        scope = choose_scope()
    show_caveats(scope, topic_ids)
    if not own:
        notice(say("no_topics"))
    if not (span := scope.span()):
        notice(say("only_undated", count=notices.stored_totals().undated))
        return
    _reset_times(scope, span)
    whole = PostFilter(start=span[0], end=span[1], feed_id=scope.feed_id)
    topics = [(labels[topic_id], replace(whole, topic_id=topic_id)) for topic_id in topic_ids]
    if emotion:
        _compare(topics, emotion, span)
    else:
        _before_and_after(topics, span)


def _compare(topics: list[tuple[str, PostFilter]], emotion: str, span: charts.Span) -> None:
    timelines = [load_timeline(database(), chosen, zone()) for _, chosen in topics]
    if not (drawn := [timeline for timeline in timelines if timeline]):
        notice(say("nothing_in_period"))
        return
    ceiling = charts.share_ceiling(drawn, [emotion])
    show("heading", say("share_of", emotion=say(emotion)), say("drag_hint", zone=zone().key))
    for (label, chosen), timeline in zip(topics, timelines, strict=True):
        with st.container(border=True, gap="xsmall"):
            show("heading", label, say("count", posts=timeline.series["posts"].sum() if timeline else 0))
            if timeline:
                charts.draw_share(timeline, emotion, ceiling, height=120, on_pick=partial(_pick, chosen.topic_id))
    with st.container(border=True):
        show("heading", say("all_emotions"), f"{between(*span)} · {say('breakdown_note')}")
        show("breakdown", evidence.breakdown_rows([(label, "", summarize(database(), each)) for label, each in topics]))
    _drill({chosen.topic_id: label for label, chosen in topics}, replace(topics[0][1], emotion=emotion))


def _pick(topic_id: int, span: charts.Span) -> None:
    st.session_state.update({"drilled": topic_id, "from": _wall(span[0]), "until": _wall(span[1])})


def _drill(labels: dict[int, str], chosen: PostFilter) -> None:
    """Explain the span dragged on a chart. The same can be typed, which suits a phone or a keyboard."""
    st.subheader(say("drill", emotion=say(chosen.emotion or "volume")), anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        topic_id = st.selectbox(say("topic"), labels, format_func=labels.__getitem__, key="drilled", width=210)
        chosen = replace(chosen, topic_id=topic_id, start=_ask_time("from"), end=_ask_time("until"))
        explanation = evidence.span_explanation(chosen)
        report = partial(period_report, database(), chosen, zone(), language())
        st.download_button(
            say("report"), report, "kibun-report.html", icon=":material/description:", disabled=not explanation.posts
        )
    evidence.show_explanation(explanation)


def _before_and_after(topics: list[tuple[str, PostFilter]], span: charts.Span) -> None:
    moment = min(max(_ask_time("turning_point"), span[0]), span[1])
    halves = {"before": (span[0], moment), "after": (moment, span[1])}
    for label, chosen in topics:
        summaries = [
            (say(name), between(start, end), summarize(database(), replace(chosen, start=start, end=end)))
            for name, (start, end) in halves.items()
        ]
        with st.container(border=True):
            show("heading", label, say("breakdown_note"))
            show("breakdown", evidence.breakdown_rows(summaries))


def _reset_times(scope: Scope, span: charts.Span) -> None:
    """Typed times last until the viewer chooses another feed or period, though a live period moves on."""
    if st.session_state.get("times-of") != scope:
        middle = span[0] + (span[1] - span[0]) // timedelta(minutes=2) * timedelta(minutes=1)
        times = {"from": span[0], "until": span[1], "turning_point": middle}
        st.session_state.update({"times-of": scope} | {name: _wall(moment) for name, moment in times.items()})


def _wall(moment: datetime) -> datetime:
    return moment.astimezone(zone()).replace(tzinfo=None)


def _ask_time(name: str) -> datetime:
    # Without bounds, Streamlit allows only ten years either side of today.
    typed = st.datetime_input(
        say(name),
        min_value=date(1900, 1, 1),
        max_value=date(2200, 1, 1),
        key=name,
        persist_state="session",
        format="YYYY-MM-DD",
        width=210,
    )
    return typed.replace(tzinfo=zone())


if __name__ == "__main__":
    main()
