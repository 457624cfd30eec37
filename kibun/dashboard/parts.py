"""Everything that holds users' text. Jinja escapes it and `st.html` parses no Markdown, so it stays text."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import streamlit as st
from jinja2 import Environment, PackageLoader, StrictUndefined

from kibun.dashboard.session import between, say, when
from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.insight.alerts import VOLUME
from kibun.insight.explain import post_url
from kibun.insight.palette import COLOURS, VOLUME_COLOUR


def percent(share: float | None) -> str:
    return "–" if share is None or math.isnan(share) else f"{share:.0%}"


_TEMPLATES = Environment(
    loader=PackageLoader("kibun.dashboard", "."), autoescape=True, undefined=StrictUndefined, auto_reload=False
)
_TEMPLATES.filters["percent"] = percent
_TEMPLATES.globals.update(
    say=say,
    when=when,
    between=between,
    post_url=post_url,
    emotions=EMOTIONS,
    colours={**COLOURS, VOLUME: VOLUME_COLOUR},
)


def show(part: str, *values: Any) -> None:
    """Draw one of the macros in parts.html."""
    st.html(str(getattr(_TEMPLATES.get_template("parts.html").module, part)(*values)))


def notice(text: str, kind: Literal["note", "success", "warning", "error"] = "note") -> None:
    show("notice", text, kind)


@contextmanager
def reporting_mistakes() -> Iterator[None]:
    try:
        yield
    except KibunError as error:
        notice(str(error), "error")


def keep_fresh(draw: Callable[[], None], seconds: float) -> None:
    """Draw now, and again every few seconds without the rest of the page."""

    @st.fragment(run_every=seconds)
    def redraw() -> None:
        with st.container(key="live"), reporting_mistakes():
            draw()

    redraw()
