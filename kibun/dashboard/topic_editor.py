"""Adding, previewing, editing and removing topics."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from kibun.dashboard.evidence import show_posts
from kibun.dashboard.parts import notice, reporting_mistakes, show
from kibun.dashboard.session import database, say, when
from kibun.insight.topics import add_topic, edit_topic, preview_topic, remove_topic
from kibun.query import MAX_LENGTH
from kibun.store.topics import MAX_NAME_LENGTH, Topic, list_topics
from kibun.store.totals import EVERY_POST, load_totals

_NEW = 0
_PREVIEWED = 8


def edit_topics() -> None:
    topics = {topic.id: topic for topic in list_topics(database())}
    with st.container():
        if done := st.session_state.pop("topic-done", None):
            notice(done, "success")
    left, right = st.columns(2, border=True)
    with left:
        names = {_NEW: say("new_topic")} | {topic.id: topic.name for topic in topics.values()}
        topic = topics.get(st.selectbox(say("edit_which"), names, format_func=names.__getitem__))
        previewed = _form(topic)
    with right, reporting_mistakes():
        if previewed is not None:
            _preview(previewed)
        else:
            show("heading", say("syntax"), "")
            st.markdown(say("syntax_table"))
    if topics:
        totals = load_totals(database())
        rows = [
            (each.name, each.query, f"{totals[EVERY_POST, each.id].posts:,}" if each.filled else say("unfilled"))
            for each in topics.values()
        ]
        with st.container(border=True):
            show("table", ("topic", "query", "post_count"), rows)


def _form(topic: Topic | None) -> str | None:
    """Return the query if the viewer asked to preview it."""
    key = f"{topic.id if topic else _NEW}-{st.session_state.get('topic-edits', 0)}"
    with st.form(f"topic-{key}", border=False, enter_to_submit=False):
        name = st.text_input(say("name"), topic.name if topic else "", MAX_NAME_LENGTH, key=f"name-{key}")
        query = st.text_input(
            say("query"),
            (topic and topic.query) or "",
            MAX_LENGTH,
            key=f"query-{key}",
            placeholder="(値上げ OR 値下げ) NOT 株",
        )
        with st.container(horizontal=True):
            save = st.form_submit_button(say("save" if topic else "add_topic"), type="primary")
            preview = st.form_submit_button(say("preview"))
    with reporting_mistakes():
        if save:
            if topic:
                posts = edit_topic(database(), topic.name, query, name, _progress)
            else:
                posts = add_topic(database(), name, query, _progress)
            _finish(say("topic_saved", topic=name.strip(), posts=posts))
        if topic:
            with st.popover(say("remove"), type="tertiary", icon=":material/delete:"):
                st.write(say("remove_note"))
                if st.button(say("remove_confirm"), type="primary"):
                    _finish(say("topic_removed", topic=remove_topic(database(), topic.name).name))
    return query if preview else None


def _finish(message: str) -> None:
    """Start again with empty fields and the new list of topics."""
    st.session_state["topic-done"] = message
    st.session_state["topic-edits"] = st.session_state.get("topic-edits", 0) + 1
    st.session_state.pop("compared", None)
    st.rerun()


def _preview(query: str) -> None:
    found = preview_topic(database(), query, _PREVIEWED)
    show("heading", say("matches", posts=found.matches), say("since", time=when(found.since)) if found.since else "")
    show_posts(found.newest)


@contextmanager
def _progress(_stage: str, steps: int | None) -> Iterator[Callable[[int], None]]:
    if steps is None:
        with st.spinner(say("finding_alerts")):
            yield lambda _: None
        return
    bar, done = st.progress(0.0, say("matching")), 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        bar.progress(min(1.0, done / max(steps, 1)), say("matching"))

    yield advance
