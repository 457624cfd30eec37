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
from kibun.insight.series import summarize
from kibun.insight.timeline import load_timeline
from kibun.store.posts import PostFilter
from kibun.store.totals import dated_span

_PAGE = 9
_MIN_LEAD_IN = timedelta(minutes=30)


def main() -> None:
    if not notices.stored_totals().posts:
        notices.show_first_steps()
    elif (asked := st.query_params.get("alert")) is None:
        keep_fresh(_list, 15)
        _unmute()
    elif asked.isdecimal() and len(asked) < 10 and (alert := find_alert(database(), int(asked))):
        _explain(alert)
    else:
        notice(say("no_such_alert"), "warning")
        _link_to_list()


def _list() -> None:
    notices.show_stalls()
    open_only = st.toggle(say("open_only"))
    page = st.session_state.get(f"alerts-page-{open_only}", 1)
    alerts = list_alerts(database(), open_only=open_only, limit=page * _PAGE + 1)
    if not alerts:
        notice(say("no_open_alerts" if open_only else "no_alerts"))
    cards = evidence.draw_cards(alerts[(page - 1) * _PAGE : page * _PAGE])
    if len(alerts) > _PAGE:
        st.pagination(page + (len(alerts) > page * _PAGE), key=f"alerts-page-{open_only}")
    evidence.add_words(cards)


def _explain(alert: Alert) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="incident"):
        show("alert", alert)
        _link_to_list()
        report = partial(alert_report, database(), alert, zone(), language())
        st.download_button(
            say("report"), report, f"kibun-alert-{alert.id}.html", icon=":material/description:", on_click="ignore"
        )
    chosen, explanation = alert_filter(database(), alert), evidence.alert_explanation(alert)
    evidence.show_summary(explanation, *_rise(alert, chosen))
    wide, narrow = st.columns([3, 2])
    with wide:
        _chart(alert, chosen)
        evidence.show_explained_tags(explanation)
    with narrow:
        evidence.show_examples("representative", explanation.representative)
        evidence.show_examples("earliest", explanation.earliest)
    if explanation.top_authors:
        _mute(explanation)


def _link_to_list() -> None:
    st.page_link("views/alerts.py", label=say("all_alerts"), icon=":material/arrow_back:")


def _rise(alert: Alert, chosen: PostFilter) -> list[evidence.Figure]:
    if alert.emotion == VOLUME or not (records := summarize(database(), chosen)):
        return []
    share = percent(records[0].get(f"{alert.emotion}_share"))
    return [(say("during", emotion=say(alert.emotion)), share, say("usually", share=percent(alert.baseline)))]


def _chart(alert: Alert, chosen: PostFilter) -> None:
    lead_in = max(alert.ended_at - alert.started_at, _MIN_LEAD_IN)
    first, last = dated_span(database()) or (alert.started_at, alert.ended_at)
    start, end = max(first, alert.started_at - lead_in), min(last, alert.ended_at + lead_in)
    if not (timeline := load_timeline(database(), replace(chosen, start=start, end=end), zone())):
        return
    with st.container(border=True, gap="xsmall"):
        note = f"{between(alert.started_at, alert.ended_at)} ({zone().key})"
        if others := [say(signal) for signal in alert.signals if signal != alert.emotion]:
            note += f" · {say('also_rose', signals=say('comma').join(others))}"
        if alert.emotion != VOLUME:
            show("heading", say("share_of", emotion=say(alert.emotion)), note)
            ceiling = charts.share_ceiling([timeline], [alert.emotion])
            charts.draw_share(timeline, alert.emotion, ceiling, height=170, baseline=alert.baseline)
        show("heading", say("volume"), note if alert.emotion == VOLUME else say(f"each_{timeline.interval}"))
        charts.draw_volume(timeline, height=100)
        if alert.emotion != VOLUME:
            charts.draw_legend([timeline], baseline=True)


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
