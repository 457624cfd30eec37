"""What every page needs: the settings, the database, and the viewer's language."""

import tomllib
from datetime import datetime
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import streamlit as st

from kibun.emotions import JAPANESE_NAMES
from kibun.settings import Settings, load_settings
from kibun.store.database import Database, open_database

LANGUAGES = {"ja": "日本語", "en": "English"}


@st.cache_resource(show_spinner=False)
def settings() -> Settings:
    return load_settings()


@st.cache_resource(show_spinner=False, on_release=Database.close)
def database() -> Database:
    return open_database(settings())


def zone() -> ZoneInfo:
    return settings().timezone


def language() -> str:
    """The viewer's choice, else the one in the address, else the browser's."""
    if st.session_state.get("language") not in LANGUAGES:
        asked = st.query_params.get("lang") or st.context.locale or ""
        st.session_state["language"] = "ja" if asked.startswith("ja") else "en"
    return str(st.session_state["language"])


@cache
def phrases() -> dict[str, list[str]]:
    """Return the English and the Japanese of each phrase."""
    written = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
    return written | {emotion: [emotion.capitalize(), japanese] for emotion, japanese in JAPANESE_NAMES.items()}


def say(phrase: str, **values: object) -> str:
    """Streamlit reads labels as Markdown, so a phrase filled with users' text must be shown through `parts`."""
    return phrases()[phrase][language() == "ja"].format(**values)


def when(moment: datetime | None) -> str:
    return f"{moment.astimezone(zone()):%Y-%m-%d %H:%M}" if moment else "–"


def between(start: datetime, end: datetime) -> str:
    first, last = when(start), when(end)
    day, _, time = last.partition(" ")
    return say("between", start=first, end=time if first.startswith(day) else last)
