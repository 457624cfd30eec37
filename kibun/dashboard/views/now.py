"""The present mood, how it came about, and what needs attention."""

from dataclasses import replace
from datetime import timedelta

import streamlit as st

from kibun.dashboard import charts, evidence, notices
from kibun.dashboard.parts import keep_fresh, notice, show
from kibun.dashboard.scope import Scope, choose_scope, choose_topic, show_caveats
from kibun.dashboard.session import between, database, say, zone
from kibun.emotions import EMOTIONS
from kibun.insight.series import compare_mood, summarize
from kibun.insight.timeline import Timeline, load_timeline
from kibun.store.posts import ALL_TOPICS, PostFilter, read_posts
from kibun.store.topics import list_topics
from kibun.store.totals import load_totals

_OPEN_ALERTS = 3
_LATEST_POSTS = 6
_TAGS = 12


def main() -> None:
    if not notices.stored_totals().posts:
        notices.show_first_steps()
        return
    with st.container(horizontal=True):
        topic_id, scope = choose_topic(), choose_scope()
    start, end = scope.span() or (None, None)
    # A longer period costs more to add up, and changes less.
    seconds = max(5.0, (end - start) / timedelta(days=1)) if start and end else 5.0
    keep_fresh(lambda: _draw(scope, topic_id), round(seconds))


def _draw(scope: Scope, topic_id: int) -> None:
    chosen = scope.posts(topic_id)
    # One container, so that a notice that comes or goes does not redraw the charts below it.
    with st.container():
        notices.show_stalls()
        show_caveats(scope, [topic_id])
        if undated := load_totals(database())[scope.feed_id, topic_id].undated:
            notice(say("some_undated" if chosen.start else "only_undated", count=undated))
        alerts = evidence.pressing_alerts()
        cards = evidence.draw_cards(alerts[:_OPEN_ALERTS])
        if len(alerts) > _OPEN_ALERTS:
            st.page_link("views/alerts.py", label=say("more_alerts"), icon=":material/notifications:")
    _draw_period(chosen)
    evidence.add_words(cards)


def _draw_period(chosen: PostFilter) -> None:
    if timeline := load_timeline(database(), chosen, zone()):
        _draw_mood(timeline)
    elif chosen.start:
        notice(say("nothing_in_period"))
    tags = _tag_rows(chosen) if timeline and chosen.topic_id == ALL_TOPICS else []
    columns = st.columns([2, 3] if tags else 1)
    with columns[0]:
        evidence.show_examples("latest", read_posts(database(), chosen, newest_first=True, limit=_LATEST_POSTS))
    with columns[-1]:
        evidence.show_tags(tags)


def _draw_mood(timeline: Timeline) -> None:
    chosen, present = timeline.chosen, timeline.present()
    assert chosen.start and chosen.end and present.start
    mood = compare_mood(database(), present)
    rows = {row["emotion"]: row for row in mood.to_dict("records")}
    with st.container(horizontal=True, key="mood"):
        with st.container(border=True, width=340, height="stretch", gap="xsmall", key="wheel"):
            show("heading", say("mood"), between(present.start, chosen.end))
            charts.draw_wheel(mood)
            note = "wheel_note" if mood["baseline_scored"].any() else "wheel_note_no_baseline"
            st.caption(say(note, scored=mood["scored"].max()))
        grid, ceiling = st.grid(4, min_column_width=150, border=True), charts.share_ceiling([timeline], list(EMOTIONS))
        for emotion in EMOTIONS:
            with grid.container(gap="xxsmall"):
                show("share", emotion, rows[emotion])
                charts.draw_share(timeline, emotion, ceiling, height=120)
    with st.container(border=True, gap="xsmall"):
        posts, span = timeline.volume["posts"].sum(), between(chosen.start, chosen.end)
        note = say("volume_note", posts=posts, span=span, zone=zone().key, interval=say(f"each_{timeline.interval}"))
        show("heading", say("volume"), note)
        charts.draw_volume(timeline, height=100)
        charts.draw_legend([timeline])


def _tag_rows(chosen: PostFilter) -> list[evidence.Row]:
    totals = load_totals(database())
    tags = [topic for topic in list_topics(database(), tags=True) if topic.tagger]
    largest = sorted(tags, key=lambda tag: -totals[chosen.feed_id or 0, tag.id].posts)[:_TAGS]
    return evidence.tag_rows(
        [
            (tag.name, tag.tagger or "", summarize(database(), replace(chosen, topic_id=tag.id)))
            for tag in tags
            if tag in largest
        ]
    )


if __name__ == "__main__":
    main()
