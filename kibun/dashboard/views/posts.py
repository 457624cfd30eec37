"""Searching, downloading and correcting posts."""

from dataclasses import replace
from functools import partial
from io import BytesIO
from itertools import islice
from zoneinfo import ZoneInfo

import streamlit as st

from kibun.dashboard import notices
from kibun.dashboard.evidence import show_posts
from kibun.dashboard.parts import notice, reporting_mistakes
from kibun.dashboard.scope import choose_emotion, choose_scope, choose_topic, show_caveats
from kibun.dashboard.session import database, say, zone
from kibun.emotions import EMOTIONS
from kibun.insight.exports import POST_COLUMNS, post_records
from kibun.insight.uncertain import worth_labelling
from kibun.query import MAX_LENGTH, parse_query
from kibun.records import Format, write_records
from kibun.store.corrections import list_corrections, save_correction
from kibun.store.database import Database
from kibun.store.models import scoring_models
from kibun.store.posts import PostFilter, StoredPost, read_posts

_PAGE = 20
_MOST_DOWNLOADED = 100_000
_INTENSITIES = range(4)


def main() -> None:
    if not notices.stored_totals().posts:
        notices.show_first_steps()
        return
    chosen = _choose()
    with st.container(horizontal=True, vertical_alignment="center"):
        uncertain = st.toggle(say("worth_labelling"), help=say("worth_labelling_note"), width="stretch")
        st.download_button(
            say("download"),
            partial(_as_csv, database(), chosen, zone()),
            "kibun-posts.csv",
            help=say("download_note", posts=_MOST_DOWNLOADED),
            icon=":material/download:",
            on_click="ignore",
        )
    if st.session_state.pop("correction-saved", False):
        st.toast(say("correction_saved"), icon=":material/check:")
    if uncertain:
        _list(worth_labelling(database(), chosen, _PAGE))
        return
    # A new search starts on its first page; the passing of time is no new search.
    key = f"posts-page-{replace(chosen, start=None, end=None)}"
    page = st.session_state.get(key, 1)
    posts = list(read_posts(database(), chosen, newest_first=True, limit=page * _PAGE + 1))
    _list(posts[(page - 1) * _PAGE : page * _PAGE])
    if len(posts) > _PAGE:
        st.pagination(page + (len(posts) > page * _PAGE), key=key)


def _choose() -> PostFilter:
    query = st.text_input(
        say("search"), max_chars=MAX_LENGTH, placeholder=say("search_hint"), icon=":material/search:", key="search"
    ).strip()
    with st.container(horizontal=True):
        topic_id, emotion = choose_topic(), choose_emotion("posts-emotion", None)
        scope = choose_scope(undated=notices.stored_totals().undated > 0)
    show_caveats(scope, [topic_id])
    if query:
        parse_query(query)
    chosen = replace(scope.posts(topic_id), query=query or None, emotion=emotion)
    return chosen if scope.period else replace(chosen, start=None, end=None)


def _as_csv(source: Database, chosen: PostFilter, timezone: ZoneInfo) -> bytes:
    file = BytesIO()
    write_records(islice(post_records(source, chosen, timezone), _MOST_DOWNLOADED), POST_COLUMNS, Format.CSV, file)
    return file.getvalue()


def _list(posts: list[StoredPost]) -> None:
    if not posts:
        notice(say("no_matches"))
        return
    corrected = {correction.key: correction.labels for correction in list_corrections(database())}
    with st.container(border=True, gap="xsmall", key="post-list"):
        for post in posts:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show_posts([post])
                labels = corrected.get(post.key)
                # A callback holds the post that was drawn, which newer posts may push off the page by the next run.
                st.button(
                    say("corrected" if labels else "correct"),
                    icon=":material/check:" if labels else ":material/edit:",
                    type="tertiary",
                    key=f"correct-{post.key}",
                    disabled=not post.text,
                    on_click=st.session_state.update,
                    args=({"correcting": (post, labels)},),
                )
    if correcting := st.session_state.pop("correcting", None):
        st.dialog(say("correct_title"))(_correct)(*correcting)


def _correct(post: StoredPost, labels: dict[str, int] | None) -> None:
    show_posts([post])
    st.caption(say("correct_note"))
    labels = labels or _models_labels(post)
    with st.form("correction", border=False):
        grid = st.grid(2, min_column_width=170, gap="xsmall")
        chosen = {
            emotion: grid.segmented_control(
                say(emotion), _INTENSITIES, default=labels[emotion], required=True, key=f"label-{emotion}-{post.key}"
            )
            for emotion in EMOTIONS
        }
        saved = st.form_submit_button(say("save"), type="primary")
    if saved:
        with reporting_mistakes():
            save_correction(database(), post.key, chosen)
            st.session_state["correction-saved"] = True
            st.rerun()


def _models_labels(post: StoredPost) -> dict[str, int]:
    """A score is the intensity over 3, but an emotion that the post is said to show is at least weak."""
    if not post.scores:
        return dict.fromkeys(EMOTIONS, 0)
    thresholds = dict(scoring_models(database()).values())[post.model]
    return {
        emotion: max(round(3 * post.scores[emotion]), int(post.scores[emotion] >= threshold))
        for emotion, threshold in zip(EMOTIONS, thresholds, strict=True)
    }


if __name__ == "__main__":
    main()
