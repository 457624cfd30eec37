"""Streamlit's entry script. It runs before every page, so it is where sign-in is enforced."""

from pathlib import Path

import streamlit as st

from kibun.dashboard.access import admits, needs_sign_in
from kibun.dashboard.notices import show_demo_notice
from kibun.dashboard.parts import notice, reporting_mistakes
from kibun.dashboard.session import LANGUAGES, language, say, settings

_FOLDER = Path(__file__).parent
_ICONS = {
    "now": "monitoring",
    "topics": "label",
    "alerts": "notifications",
    "posts": "forum",
    "try_it": "science",
    "health": "monitor_heart",
}


def main() -> None:
    logo = (_FOLDER / "logo.svg").read_text(encoding="utf-8")
    # Before the navigation, which would otherwise fetch a page's icon from Google to use as the favicon.
    st.set_page_config(page_icon=logo, layout="wide")
    pages = [st.Page(f"views/{name}.py", title=say(name), icon=f":material/{icon}:") for name, icon in _ICONS.items()]
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · Kibun")
    st.logo(logo, size="large")
    st.html(_FOLDER / "style.css")
    with st.container(horizontal=True, vertical_alignment="center", key="top"):
        st.title(page.title, anchor=False, width="content")
        beside_title = st.container(key="beside-title")
        _choose_language()
        if st.user.get("is_logged_in"):
            st.button(say("sign_out"), on_click=st.logout, type="tertiary")
    with reporting_mistakes():
        if needs_sign_in(settings()) and not admits(settings(), st.user):
            _ask_to_sign_in()
        else:
            with beside_title:
                show_demo_notice()
            page.run()


def _choose_language() -> None:
    st.segmented_control(
        say("language"),
        LANGUAGES,
        format_func=LANGUAGES.__getitem__,
        key="language",
        required=True,
        on_change=lambda: st.query_params.update(lang=language()),
        label_visibility="collapsed",
        size="small",
    )


def _ask_to_sign_in() -> None:
    if st.user.get("is_logged_in"):
        notice(say("not_allowed"), "error")
    else:
        notice(say("sign_in_needed"))
        st.button(say("sign_in"), on_click=st.login, type="primary")


if __name__ == "__main__":
    main()
