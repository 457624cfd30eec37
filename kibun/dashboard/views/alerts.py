"""The list of alerts, and each one's explanation."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

import streamlit as st

from kibun.dashboard import charts, evidence, notices
from kibun.dashboard.parts import keep_fresh, notice, percent, show
from kibun.dashboard.session import between, database, language, say, zone
from kibun.insight.alerts import VOLUME, Alert, find_alert, list_alerts, list_muted, replay, set_muted
from kibun.insight.explain import Explanation, alert_filter
from kibun.insight.report import alert_report
from kibun.insight.timeline import load_timeline
from kibun.store.totals import dated_span

_PAGE = 9
_MIN_LEAD_IN = timedelta(minutes=30)


def main() -> None:
    if not notices.stored_totals().posts:
        notices.show_first_steps()
    elif (asked := st.query_params.get("alert")) is None:
        keep_fresh(_list, 15)
        _unmute()
    else:
        st.page_link("views/alerts.py", label=say("all_alerts"), icon=":material/arrow_back:")
        if asked.isdecimal() and len(asked) < 10 and (alert := find_alert(database(), int(asked))):
            _explain(alert)
        else:
            notice(say("no_such_alert"), "warning")


def _list() -> None:
    notices.show_stalls()
    open_only = st.toggle(say("open_only"))
    page = st.session_state.get(f"alerts-page-{open_only}", 1)
    alerts = list_alerts(database(), open_only=open_only, limit=page * _PAGE + 1)
    if alerts:
        evidence.show_alert_cards(alerts[(page - 1) * _PAGE : page * _PAGE])
    else:
        notice(say("no_open_alerts" if open_only else "no_alerts"))
    if len(alerts) > _PAGE:
        st.pagination(page + (len(alerts) > page * _PAGE), key=f"alerts-page-{open_only}")


def _explain(alert: Alert) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show("alert", alert, [])
        report = partial(alert_report, database(), alert, zone(), language())
        st.download_button(say("report"), report, f"kibun-alert-{alert.id}.html", icon=":material/description:")
    _chart(alert)
    explanation = evidence.alert_explanation(alert)
    evidence.show_explanation(explanation)
    if explanation.top_authors:
        _mute(explanation)


def _chart(alert: Alert) -> None:
    lead_in = max(2 * (alert.ended_at - alert.started_at), _MIN_LEAD_IN)
    first, last = dated_span(database()) or (alert.started_at, alert.ended_at)
    start, end = max(first, alert.started_at - lead_in), min(last, alert.ended_at + lead_in / 2)
    if not (
        timeline := load_timeline(database(), replace(alert_filter(database(), alert), start=start, end=end), zone())
    ):
        return
    with st.container(border=True, gap="xsmall"):
        rose = say("rose", signals=say("comma").join(map(say, alert.signals)))
        note = f"{between(alert.started_at, alert.ended_at)} ({zone().key}) · {rose}"
        if alert.emotion != VOLUME:
            usual = say("usually", share=percent(alert.baseline))
            show("heading", say("share_of", emotion=say(alert.emotion)), f"{note} · {usual}")
            ceiling = charts.share_ceiling([timeline], [alert.emotion])
            charts.draw_share(timeline, alert.emotion, ceiling, height=190, baseline=alert.baseline)
        show("heading", say("volume"), note if alert.emotion == VOLUME else say(f"each_{timeline.interval}"))
        charts.draw_volume(timeline, height=100)
        st.caption(say("legend"))


def _mute(explanation: Explanation) -> None:
    with st.expander(say("mute_authors")):
        st.caption(say("mute_note"))
        labels = {author: f"{author} ({say('count', posts=posts)})" for author, posts in explanation.top_authors}
        authors = st.multiselect(say("authors"), labels, format_func=labels.__getitem__, placeholder="")
        if st.button(say("mute"), disabled=not authors):
            _set_muted(authors, muted=True)


def _unmute() -> None:
    if muted := list_muted(database()):
        with st.expander(say("muted_authors", count=len(muted))):
            authors = st.multiselect(say("authors"), muted, placeholder="")
            if st.button(say("unmute"), disabled=not authors):
                _set_muted(authors, muted=False)


def _set_muted(authors: list[str], *, muted: bool) -> None:
    with st.spinner(say("finding_alerts")):
        for author in authors:
            set_muted(database(), author, muted)
        replay(database())
    evidence.alert_explanation.clear()
    st.rerun()


if __name__ == "__main__":
    main()
