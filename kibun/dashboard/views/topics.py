"""Comparing topics with each other or with their own past, and drilling into a span."""

from dataclasses import replace
from datetime import date, datetime
from functools import partial

import streamlit as st

from kibun.dashboard import charts, evidence, notices
from kibun.dashboard.parts import notice, show
from kibun.dashboard.scope import choose_emotion, choose_scope, show_caveats, topic_labels
from kibun.dashboard.session import between, database, language, say, zone
from kibun.dashboard.topic_editor import edit_topics
from kibun.insight.alerts import VOLUME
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
    # The most pressing alert suggests which emotion to compare, and where to divide the period.
    alert = next((alert for alert in evidence.pressing_alerts() if alert.emotion != VOLUME), None)
    with st.container(horizontal=True):
        emotion = choose_emotion("compared-emotion", alert.emotion if alert else "anger") if compare else None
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
        middle = span[0] + (span[1] - span[0]) / 2
        turn = alert.started_at if alert and span[0] < alert.started_at < span[1] else middle
        _before_and_after(topics, span, _ask_time("turning_point", turn, key=repr(scope)))


def _compare(topics: list[tuple[str, PostFilter]], emotion: str, span: charts.Span) -> None:
    timelines = [load_timeline(database(), chosen, zone()) for _, chosen in topics]
    if not (drawn := [timeline for timeline in timelines if timeline]):
        notice(say("nothing_in_period"))
        return
    ceiling = charts.share_ceiling(drawn, [emotion])
    show("heading", say("share_of", emotion=say(emotion)), say("drag_hint", zone=zone().key))
    for (label, chosen), timeline in zip(topics, timelines, strict=True):
        pick = partial(_pick, label, replace(chosen, emotion=emotion))
        with st.container(border=True, gap="xxsmall"):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show("heading", label, say("count", posts=timeline.series["posts"].sum() if timeline else 0))
                st.button(
                    say("explain"),
                    icon=":material/manage_search:",
                    type="tertiary",
                    key=f"explain-{chosen.topic_id}",
                    disabled=not timeline,
                    on_click=pick,
                    args=(span,),
                )
            if timeline:
                charts.draw_share(timeline, emotion, ceiling, height=130, on_pick=pick)
    charts.draw_legend(drawn)
    with st.container(border=True):
        show("heading", say("all_emotions"), f"{between(*span)} · {say('breakdown_note')}")
        show("breakdown", evidence.breakdown_rows([(label, "", summarize(database(), each)) for label, each in topics]))
    if picked := st.session_state.pop("picked", None):
        st.dialog(say("drill", emotion=say(emotion)), width="large")(_drill)(*picked)


def _pick(label: str, chosen: PostFilter, span: charts.Span) -> None:
    st.session_state["picked"] = label, chosen, span


def _drill(label: str, chosen: PostFilter, span: charts.Span) -> None:
    """Explain the span dragged on a chart. Its ends can be typed, which suits a phone or a keyboard."""
    show("heading", label, zone().key)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        start, end = _ask_time("from", span[0], key=repr(span)), _ask_time("until", span[1], key=repr(span))
        chosen = replace(chosen, start=start, end=end)
        explanation = evidence.span_explanation(chosen)
        st.download_button(
            say("report"),
            partial(period_report, database(), chosen, zone(), language()),
            "kibun-report.html",
            icon=":material/description:",
            on_click="ignore",
            disabled=not explanation.posts,
        )
    evidence.show_summary(explanation)
    left, right = st.columns(2)
    with left:
        evidence.show_examples("representative", explanation.representative)
    with right:
        evidence.show_examples("earliest", explanation.earliest)
    evidence.show_explained_tags(explanation)


def _before_and_after(topics: list[tuple[str, PostFilter]], span: charts.Span, moment: datetime) -> None:
    moment = min(max(moment, span[0]), span[1])
    halves = {"before": (span[0], moment), "after": (moment, span[1])}
    for label, chosen in topics:
        summaries = [
            (say(name), between(start, end), summarize(database(), replace(chosen, start=start, end=end)))
            for name, (start, end) in halves.items()
        ]
        with st.container(border=True):
            show("heading", label, say("breakdown_note"))
            show("breakdown", evidence.breakdown_rows(summaries))


def _ask_time(name: str, initial: datetime, key: str) -> datetime:
    """What the viewer types lasts as long as the key, though the initial time of a live period moves on."""
    typed = st.datetime_input(
        say(name),
        initial.astimezone(zone()).replace(second=0, microsecond=0, tzinfo=None),
        # Without bounds, Streamlit allows only ten years either side of today.
        min_value=date(1900, 1, 1),
        max_value=date(2200, 1, 1),
        key=f"{name}-{key}",
        format="YYYY-MM-DD",
        width=210,
    )
    return typed.replace(tzinfo=zone())


if __name__ == "__main__":
    main()
