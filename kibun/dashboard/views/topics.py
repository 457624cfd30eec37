"""Comparing topics with each other or with their own past, and drilling into a span."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import streamlit as st

from kibun.dashboard import charts, evidence, notices
from kibun.dashboard.parts import notice, show
from kibun.dashboard.scope import choose_emotion, choose_scope, show_caveats, topic_labels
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
    with st.container(horizontal=True, vertical_alignment="bottom"):
        emotion = choose_emotion("compared-emotion", "anger") if compare else None
        scope = choose_scope()
    show_caveats(scope, topic_ids)
    if not own:
        notice(say("no_topics"))
    if not (span := scope.span()):
        notice(say("only_undated", count=notices.stored_totals().undated))
        return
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
    grid = st.grid(min(2, len(topics)), min_column_width=420, border=True)
    for (label, chosen), timeline in zip(topics, timelines, strict=True):
        with grid.container(gap="xsmall"):
            show("heading", label, say("count", posts=timeline.series["posts"].sum() if timeline else 0))
            if timeline:
                charts.draw_share(timeline, emotion, ceiling, height=170, on_pick=partial(_pick, chosen.topic_id))
    with st.container(border=True):
        show("heading", say("all_emotions"), f"{between(*span)} · {say('breakdown_note')}")
        show("breakdown", evidence.breakdown_rows([(label, "", summarize(database(), each)) for label, each in topics]))
    _drill({chosen.topic_id: label for label, chosen in topics}, replace(topics[0][1], emotion=emotion), span)


def _pick(topic_id: int, span: charts.Span) -> None:
    st.session_state["picked"] = topic_id, span


def _drill(labels: dict[int, str], chosen: PostFilter, whole: charts.Span) -> None:
    """Explain the span dragged on a chart. The same can be typed, which suits a phone or a keyboard."""
    topic_id, span = st.session_state.get("picked", (chosen.topic_id, whole))
    if topic_id not in labels or span[1] <= whole[0] or span[0] >= whole[1]:
        topic_id, span = chosen.topic_id, whole
    st.subheader(say("drill", emotion=say(chosen.emotion or "volume")), anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        index = list(labels).index(topic_id)
        topic_id = st.selectbox(say("topic"), labels, index, format_func=labels.__getitem__, width=210)
        start, end = _ask_time("from", span[0]), _ask_time("until", span[1])
        chosen = replace(chosen, topic_id=topic_id, start=start, end=end)
        if (topic_id, (start, end)) != (list(labels)[index], span):
            _pick(topic_id, (start, end))
        explanation = evidence.span_explanation(chosen)
        report = partial(period_report, database(), chosen, zone(), language())
        st.download_button(
            say("report"), report, "kibun-report.html", icon=":material/description:", disabled=not explanation.posts
        )
    evidence.show_explanation(explanation)


def _before_and_after(topics: list[tuple[str, PostFilter]], span: charts.Span) -> None:
    middle = span[0] + (span[1] - span[0]) // timedelta(minutes=2) * timedelta(minutes=1)
    if "turning-point" not in st.session_state or not span[0] <= st.session_state["turning-point"] <= span[1]:
        st.session_state["turning-point"] = middle
    moment = min(max(_ask_time("turning_point", st.session_state["turning-point"]), span[0]), span[1])
    halves = {"before": (span[0], moment), "after": (moment, span[1])}
    for label, chosen in topics:
        summaries = [
            (say(name), between(start, end), summarize(database(), replace(chosen, start=start, end=end)))
            for name, (start, end) in halves.items()
        ]
        with st.container(border=True):
            show("heading", label, say("breakdown_note"))
            show("breakdown", evidence.breakdown_rows(summaries))


def _ask_time(label: str, value: datetime) -> datetime:
    local = value.astimezone(zone()).replace(tzinfo=None)
    return st.datetime_input(say(label), local, format="YYYY-MM-DD", step=60, width=210).replace(tzinfo=zone())


if __name__ == "__main__":
    main()
