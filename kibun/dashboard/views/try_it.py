"""Scoring a typed text or an uploaded file."""

import pandas as pd
import streamlit as st

from kibun.dashboard.parts import notice, reporting_mistakes, show
from kibun.dashboard.session import database, say, settings
from kibun.emotions import EMOTIONS
from kibun.events import MAX_POST_LENGTH
from kibun.ingest.files import ReadOptions
from kibun.insight.drivers import MAX_CHARACTERS
from kibun.insight.palette import COLOURS
from kibun.insight.trial import ScoredFile, Trial

_EXAMPLE = "新作ずっと楽しみにしてたのに、1時間並んで売り切れ。悲しい"
_ROWS_BETWEEN_UPDATES = 1000


@st.cache_resource(show_spinner=False)
def _trial() -> Trial:
    return Trial(database(), settings())


def main() -> None:
    st.caption(say("try_note"))
    text_tab, file_tab = st.tabs([say("a_text"), say("a_file")])
    with text_tab:
        with st.form("text", border=False):
            text = st.text_area(say("text"), _EXAMPLE, max_chars=MAX_POST_LENGTH, key="tried")
            st.form_submit_button(say("score"), type="primary")
        if text.strip():
            _show_text(text)
    with file_tab, reporting_mistakes():
        _ask_for_file()


def _show_text(text: str) -> None:
    if not (scored := _trial().score_text(text)):
        notice(say("cannot_read"), "warning")
        return
    grid = st.grid(2, min_column_width=320, border=True)
    with grid.container():
        show("heading", say("scores"), say("scores_note", polarity=scored.scores["polarity"], model=scored.model.name))
        show("scores", scored.scores, scored.model.thresholds)
        st.caption(say("scores_legend"))
    if scored.drivers:
        with grid.container():
            show(
                "heading",
                say("drivers"),
                say("drivers_limit", characters=MAX_CHARACTERS) * (len(text) > MAX_CHARACTERS),
            )
            strongest = max(EMOTIONS, key=scored.scores.__getitem__)
            emotion = st.pills(
                say("emotion"),
                EMOTIONS,
                default=strongest,
                required=True,
                format_func=say,
                label_visibility="collapsed",
            )
            show("drivers", scored.drivers, emotion)
            st.caption(say("drivers_note"))


def _ask_for_file() -> None:
    file = st.file_uploader(say("upload"), key="upload")
    column = st.text_input(say("text_column"), placeholder=say("automatic"), key="text-column", width=240).strip()
    if file is None:
        return
    # Kept, or every click on the page would score the file again.
    if st.session_state.get("scored-file-of") != (file.file_id, column):
        with st.spinner(say("scoring")):
            counter = st.empty()

            def count(rows: int) -> None:
                if not rows % _ROWS_BETWEEN_UPDATES:
                    counter.caption(say("count", posts=rows))

            st.session_state["scored-file"] = _trial().score_file(file, ReadOptions(text_column=column or None), count)
            counter.empty()
        st.session_state["scored-file-of"] = file.file_id, column
    _show_file(st.session_state["scored-file"])


def _show_file(scored: ScoredFile) -> None:
    for note in scored.notes:
        notice(note, "warning")
    with st.container(horizontal=True, vertical_alignment="center"):
        note = say("file_note", unscored=scored.unscored, shown=len(scored.first_rows))
        show("heading", say("rows", rows=scored.rows), note)
        st.download_button(
            say("download"), scored.csv, "kibun-scores.csv", icon=":material/download:", on_click="ignore"
        )
    bars = {
        emotion: st.column_config.ProgressColumn(
            say(emotion), min_value=0, max_value=1, format="%.2f", color=COLOURS[emotion], width=95
        )
        for emotion in EMOTIONS
    }
    frame = pd.DataFrame(scored.first_rows, columns=["text", *EMOTIONS])
    st.dataframe(frame, hide_index=True, column_config={"text": st.column_config.TextColumn(say("text")), **bars})


if __name__ == "__main__":
    main()
