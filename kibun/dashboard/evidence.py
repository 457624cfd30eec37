"""What several pages show of posts: lists, alerts, explanations and breakdowns."""

from collections.abc import Iterable

import streamlit as st

from kibun.dashboard.parts import percent, show
from kibun.dashboard.session import database, say
from kibun.insight.alerts import Alert
from kibun.insight.explain import TOP_AUTHORS, Explanation, TagShare, explain, explain_alert
from kibun.insight.series import Record, wilson
from kibun.store.models import scoring_models
from kibun.store.posts import PostFilter, StoredPost

MOST_TAGS = 40
# Short, because a deleted post stays in an explanation for this long.
_KEPT_SECONDS = 30
_WORDS_ON_A_CARD = 5

Row = tuple[str, str, Record]


@st.cache_data(ttl=_KEPT_SECONDS, max_entries=100, show_spinner=False, hash_funcs={Alert: lambda alert: alert.id})
def alert_explanation(alert: Alert) -> Explanation:
    return explain_alert(database(), alert)


@st.cache_data(ttl=_KEPT_SECONDS, max_entries=100, show_spinner=False, hash_funcs={PostFilter: repr})
def span_explanation(chosen: PostFilter) -> Explanation:
    return explain(database(), chosen)


def show_posts(posts: Iterable[StoredPost]) -> None:
    posts = list(posts)  # Before the thresholds, which then cover every model that these name.
    show("posts", posts, dict(scoring_models(database()).values()))


def show_alert_cards(alerts: list[Alert]) -> None:
    grid = st.grid(3, min_column_width=290, border=True)
    for alert in alerts:
        with grid.container(gap="xsmall"):
            show("alert", alert, alert_explanation(alert).words[:_WORDS_ON_A_CARD])
            st.page_link(
                "views/alerts.py",
                label=say("why"),
                icon=":material/arrow_forward:",
                icon_position="right",
                query_params={"alert": str(alert.id)},
            )


def breakdown_rows(summaries: list[tuple[str, str, list[Record]]]) -> list[Row]:
    """Give each label and note a row for each model of its summary, naming the models if they differ."""
    several = len({record["model"] for *_, records in summaries for record in records}) > 1
    return [
        (label, f"{note} {record.get('model', '') if several else ''}", record)
        for label, note, records in summaries
        for record in records or [{"scored": 0}]
    ]


def tag_label(tag: str) -> str:
    """Word an aspect's polarity in the viewer's language."""
    aspect, _, polarity = tag.rpartition(":")
    return say(polarity, aspect=aspect) if aspect and polarity in ("positive", "negative") else tag


def show_tags(rows: list[Row]) -> None:
    with st.container(border=True):
        show("heading", say("by_tag"), say("breakdown_note"))
        show("breakdown", rows)


def show_explanation(explanation: Explanation) -> None:
    count = f"{explanation.focus:,}"
    authors = say("unknown") if explanation.authors is None else f"{explanation.authors:,}"
    read = say("of_sample" if explanation.sampled else "of_posts", posts=explanation.posts)
    figures = [
        (say("in_focus"), count, read),
        (say("authors"), authors, say("authors_note")),
        (say("top_authors", top=TOP_AUTHORS), percent(explanation.top_authors_share), say("top_authors_note")),
        (say("copies"), percent(explanation.copies_share), say("copies_note")),
    ]
    show("figures", figures)
    with st.container(border=True):
        show("heading", say("words"), say("words_note"))
        show("words", explanation.words)
    grid = st.grid(2, min_column_width=320, border=True)
    for title, posts in ("representative", explanation.representative), ("earliest", explanation.earliest):
        with grid.container():
            show("heading", say(title), "")
            show_posts(posts)
    if explanation.tags:
        show_tags([(tag_label(tag.tag), tag.tagger, _as_record(tag)) for tag in explanation.tags[:MOST_TAGS]])


def _as_record(tag: TagShare) -> Record:
    record: Record = {"scored": tag.posts}
    for emotion, share in tag.shares.items():
        low, high = wilson(round(share * tag.posts), tag.posts)
        record |= {f"{emotion}_share": share, f"{emotion}_low": low, f"{emotion}_high": high}
    return record
