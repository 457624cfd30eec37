"""Saying why a page is empty, or why its figures need care."""

import streamlit as st

from kibun import clock
from kibun.dashboard.parts import keep_fresh, notice
from kibun.dashboard.session import database, say, when
from kibun.demo import FEED
from kibun.store.feeds import list_feeds
from kibun.store.posts import ALL_TOPICS
from kibun.store.sources import list_sources
from kibun.store.totals import EVERY_POST, Totals, load_totals

_FIRST_STEPS = {"start_live": "kibun run", "start_import": "kibun import posts.csv", "start_demo": "kibun demo"}


def stored_totals() -> Totals:
    return load_totals(database())[EVERY_POST, ALL_TOPICS]


def show_first_steps() -> None:
    """For an empty database. The page reloads itself when posts arrive."""

    def reload_when_filled() -> None:
        if stored_totals().posts:
            st.rerun()

    st.subheader(say("empty"), anchor=False)
    st.write(say("empty_note"))
    grid = st.grid(3, min_column_width=240)
    for step, command in _FIRST_STEPS.items():
        with grid.card(say(step)):
            st.code(command, language=None)
            st.caption(say(f"{step}_note"))
    st.page_link("views/try_it.py", label=say("start_trying"), icon=":material/science:")
    keep_fresh(reload_when_filled, 3)


def show_demo_notice() -> None:
    if any(feed.live and feed.name == FEED.name for feed in list_feeds(database())):
        notice(say("demo_notice"))


def show_stalls() -> None:
    for source in list_sources(database()):
        if source.stalled(clock.now()):
            notice(say("stall_notice", source=source.name, time=when(source.covered_until)), "warning")
