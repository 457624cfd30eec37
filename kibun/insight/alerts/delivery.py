"""Sends the outbox to webhooks: at least once, and in order for each."""

import logging
from datetime import datetime, timedelta
from typing import NamedTuple

import requests
from pydantic import SecretStr

from kibun.insight.alerts.messages import Message, alert_message, payload, source_message
from kibun.insight.explain import explain_alert
from kibun.settings import Settings
from kibun.store import outbox
from kibun.store.alerts import find_alert
from kibun.store.database import Database

logger = logging.getLogger(__name__)

GIVE_UP_AFTER = timedelta(days=3)
_FIRST_RETRY = timedelta(seconds=15)
_LONGEST_WAIT = timedelta(minutes=15)
_TIMEOUT_SECONDS = 5
_NOTICES_A_TICK = 5
_REJECTED_CONTENT = (400, 413, 422)
"""These would only come back, and hold up the notices behind."""


class Failure(NamedTuple):
    cause: str
    """Safe to log: it never holds the URL."""
    lasting: bool = False
    retry_after: timedelta = timedelta(0)


def send(channel: str, url: SecretStr, message: Message) -> Failure | None:
    try:
        # The reply's body is never read, and a redirect is not followed: it could take the message anywhere.
        with requests.post(
            url.get_secret_value(),
            json=payload(channel, message),
            timeout=_TIMEOUT_SECONDS,
            allow_redirects=False,
            stream=True,
        ) as response:
            status, wait = response.status_code, response.headers.get("Retry-After", "")
    except requests.RequestException as error:
        return Failure(type(error).__name__)
    if 200 <= status < 300:
        return None
    seconds = min(float(wait), _LONGEST_WAIT.total_seconds()) if wait.replace(".", "", 1).isdecimal() else 0
    return Failure(f"HTTP {status}", status in _REJECTED_CONTENT, timedelta(seconds=seconds))


def send_due(database: Database, settings: Settings, now: datetime) -> None:
    for channel, url in settings.webhooks.items():
        for _ in range(_NOTICES_A_TICK):
            notice = outbox.next_notice(database, channel)
            if notice is None or notice.due_at > now or not _attempt(database, settings, channel, url, notice, now):
                break


def _attempt(
    database: Database, settings: Settings, channel: str, url: SecretStr, notice: outbox.Notice, now: datetime
) -> bool:
    """Try a notice, and return whether it has left the outbox."""
    wait = min(_FIRST_RETRY * 2 ** min(notice.attempts, 10), _LONGEST_WAIT)
    if not outbox.claim_attempt(database, notice, now + wait):
        return False
    if now - notice.queued_at > GIVE_UP_AFTER:
        logger.error("Gave up on a notice that the %s webhook has not taken in %d days", channel, GIVE_UP_AFTER.days)
    elif (message := _word(database, settings, notice, now)) and (failure := send(channel, url, message)):
        if not failure.lasting:
            wait = max(wait, failure.retry_after)
            outbox.postpone(database, notice, now + wait)
            logger.warning("The %s webhook failed (%s); trying again in %d s", channel, failure.cause, wait.seconds)
            return False
        logger.error("The %s webhook rejected a notice (%s). Check it with `kibun webhooks`", channel, failure.cause)
    outbox.remove_notice(database, notice)
    return True


def _word(database: Database, settings: Settings, notice: outbox.Notice, now: datetime) -> Message | None:
    """Word a notice from the posts as they are now. An alert that has since been withdrawn has nothing to say."""
    if notice.alert_id is None:
        return source_message(notice, settings)
    alert = find_alert(database, notice.alert_id)
    return alert_message(alert, explain_alert(database, alert), settings, now) if alert else None
