"""What several pages show of posts: lists, alerts, explanations and breakdowns."""

from collections.abc import Iterable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from kibun.dashboard.parts import percent, show
from kibun.dashboard.session import database, say
from kibun.emotions import HOSTILE
from kibun.insight.alerts import Alert, list_alerts
from kibun.insight.explain import TOP_AUTHORS, Explanation, TagShare, explain, explain_alert
from kibun.insight.series import Record, wilson
from kibun.store.models import scoring_models
from kibun.store.posts import PostFilter, StoredPost

# Short, because a deleted post stays in an explanation for this long.
_KEPT_SECONDS = 30
_WORDS_ON_A_CARD = 5
_MOST_TAGS = 40
_FEWEST_TAGGED_POSTS = 5

Cards = dict[Alert, DeltaGenerator]
Row = tuple[str, str, Record]
Figure = tuple[str, str, str]
"""A label, a value and a note."""


@st.cache_data(ttl=_KEPT_SECONDS, max_entries=100, show_spinner=False, hash_funcs={Alert: lambda alert: alert.id})
def alert_explanation(alert: Alert) -> Explanation:
    return explain_alert(database(), alert)


@st.cache_data(ttl=_KEPT_SECONDS, max_entries=100, show_spinner=False, hash_funcs={PostFilter: repr})
def span_explanation(chosen: PostFilter) -> Explanation:
    return explain(database(), chosen)


def pressing_alerts() -> list[Alert]:
    """Return the open alerts: anger and disgust first, and a topic's before the whole feed's, which says less."""
    alerts = list_alerts(database(), open_only=True)
    return sorted(alerts, key=lambda alert: (HOSTILE.isdisjoint(alert.signals), alert.topic is None))


def show_posts(posts: Iterable[StoredPost]) -> None:
    posts = list(posts)  # Before the thresholds, which then cover every model that these name.
    show("posts", posts, dict(scoring_models(database()).values()))


def draw_cards(alerts: list[Alert]) -> Cards:
    """Leave room for `add_words`, which a page calls last: only the words need posts to be read."""
    if not alerts:
        return {}
    cards, grid = {}, st.grid(min(3, len(alerts)), min_column_width=330, border=True)
    for alert in alerts:
        with grid.container(gap="xsmall"):
            show("alert", alert)
            with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
                cards[alert] = st.container()
                st.page_link(
                    "views/alerts.py",
                    label=say("why"),
                    icon=":material/arrow_forward:",
                    icon_position="right",
                    query_params={"alert": str(alert.id)},
                )
    return cards


def add_words(cards: Cards) -> None:
    for alert, place in cards.items():
        with place:
            show("first_words", alert_explanation(alert).words[:_WORDS_ON_A_CARD])


def breakdown_rows(summaries: list[tuple[str, str, list[Record]]]) -> list[Row]:
    """Give each label and note a row for each model of its summary, naming the models if they differ."""
    several = len({record.get("model") for *_, records in summaries for record in records}) > 1
    return [
        (label, f"{note} {record.get('model', '') if several else ''}", record)
        for label, note, records in summaries
        for record in records or [{"scored": 0}]
    ]


def tag_rows(tags: list[tuple[str, str, list[Record]]]) -> list[Row]:
    """From each tag, its tagger and its summary. Tags with too few posts for a share are left out."""
    several = len({tagger for _, tagger, _ in tags}) > 1
    return breakdown_rows(
        [
            (_tag_label(tag), tagger if several else "", records)
            for tag, tagger, records in tags
            if sum(record["scored"] for record in records) >= _FEWEST_TAGGED_POSTS
        ]
    )


def _tag_label(tag: str) -> str:
    """Word an aspect's polarity in the viewer's language."""
    aspect, _, polarity = tag.rpartition(":")
    return say(polarity, aspect=aspect) if aspect and polarity in ("positive", "negative") else tag


def show_tags(rows: list[Row]) -> None:
    if rows:
        with st.container(border=True):
            show("heading", say("by_tag"), say("breakdown_note"))
            show("breakdown", rows)


def show_summary(explanation: Explanation, *first: Figure) -> None:
    """Say what it is about, and whether it is many people or a few loud ones."""
    with st.container(border=True, gap="xsmall"):
        show("heading", say("words"), say("words_note"))
        show("words", explanation.words)
    authors = say("unknown") if explanation.authors is None else f"{explanation.authors:,}"
    read = say("of_sample" if explanation.sampled else "of_posts", posts=explanation.posts)
    figures = [
        *first,
        (say("in_focus"), f"{explanation.focus:,}", read),
        (say("authors"), authors, say("authors_note")),
        (say("top_authors", top=TOP_AUTHORS), percent(explanation.top_authors_share), say("top_authors_note")),
        (say("copies"), percent(explanation.copies_share), say("copies_note")),
    ]
    show("figures", figures)


def show_examples(title: str, posts: Iterable[StoredPost]) -> None:
    with st.container(border=True):
        show("heading", say(title), "")
        show_posts(posts)


def show_explained_tags(explanation: Explanation) -> None:
    show_tags(tag_rows([(tag.tag, tag.tagger, [_as_record(tag)]) for tag in explanation.tags[:_MOST_TAGS]]))


def _as_record(tag: TagShare) -> Record:
    record: Record = {"scored": tag.posts}
    for emotion, share in tag.shares.items():
        low, high = wilson(round(share * tag.posts), tag.posts)
        record |= {f"{emotion}_share": share, f"{emotion}_low": low, f"{emotion}_high": high}
    return record
