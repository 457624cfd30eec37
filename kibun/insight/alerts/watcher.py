"""A daemon's share of the work: evaluate new posts, decide what to tell people, and tell them."""

import logging
import time
from collections.abc import Callable
from datetime import datetime, timedelta

from kibun import clock
from kibun.emotions import HOSTILE
from kibun.insight.alerts.delivery import send_due
from kibun.insight.alerts.evaluation import evaluate
from kibun.insight.alerts.messages import LATE_AFTER
from kibun.settings import Settings
from kibun.store import outbox
from kibun.store.alerts import Alert
from kibun.store.checkpoints import first_outdated, sync_watches
from kibun.store.database import Database
from kibun.store.leases import Lease
from kibun.store.sources import list_sources

logger = logging.getLogger(__name__)

LEASE_DURATION = timedelta(seconds=30)
_LIVE_HORIZON = timedelta(days=3)
_FILE_HORIZON = timedelta(hours=1)
_CPU_SHARE = 0.1
_FREE_SECONDS = 0.2


class _Allowance:
    """Spaces out a job that has grown costly, so that it takes only a small share of a core from scoring."""

    def __init__(self) -> None:
        self._due = 0.0

    def spend(self, job: Callable[[], None]) -> None:
        if time.monotonic() >= self._due:
            began = time.thread_time()
            job()
            self._due = time.monotonic() + (time.thread_time() - began - _FREE_SECONDS) / _CPU_SHARE


class Watcher:
    """Every consumer makes one and ticks it every few seconds. Whichever holds the lease does the work."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._lease = Lease(database, "alerts", LEASE_DURATION)
        self._present, self._past = _Allowance(), _Allowance()

    def tick(self, now: datetime | None = None) -> bool:
        """Do what is due, and return whether this watcher holds the lease.

        A slow webhook can hold it up for some seconds, so call it from a thread of its own. Database errors are
        raised, and lose nothing: the next tick takes up the same work.
        """
        if not self._lease.acquire(now):
            return False
        topic_ids = sync_watches(self._database, clock.to_millis(now or clock.now()))
        self._present.spend(lambda: self._follow(topic_ids))
        self._past.spend(lambda: self._mend(topic_ids))
        self._queue_alerts(now or clock.now())
        self._queue_stalls(now or clock.now())
        send_due(self._database, self._settings, now or clock.now())
        return True

    def close(self) -> None:
        """Hand the lease over at once, rather than when it expires."""
        self._lease.release()

    def _follow(self, topic_ids: list[int]) -> None:
        for topic_id in topic_ids:
            evaluate(self._database, topic_id)

    def _mend(self, topic_ids: list[int]) -> None:
        for topic_id in topic_ids:
            if (at := first_outdated(self._database, topic_id)) is not None:
                evaluate(self._database, topic_id, at)

    def _queue_alerts(self, now: datetime) -> None:
        for alert, notified, watched_since, live in outbox.recent_alerts(self._database, now - _LIVE_HORIZON):
            # An alert from before the topic was added, or from an old file, is history and not news.
            news = alert.fired_at >= watched_since - LATE_AFTER and (live or now - alert.fired_at < _FILE_HORIZON)
            urgency = _urgency(alert)
            if (
                news
                and urgency > notified
                and outbox.queue_alert(self._database, alert.id, urgency, self._settings.webhooks, now)
            ):
                logger.warning("Alert %d: %s in %r", alert.id, alert.emotion, alert.topic or "all posts")

    def _queue_stalls(self, now: datetime) -> None:
        known, channels = outbox.known_stalls(self._database), self._settings.webhooks
        for source in list_sources(self._database):
            if source.stalled(now) and source.name not in known:
                outbox.queue_stall(self._database, source.name, source.covered_until, channels, now)
            elif not source.stalled(now) and source.name in known:
                outbox.queue_resumption(self._database, source.name, channels, now)


def _urgency(alert: Alert) -> int:
    """An alert is notified a second time only if it turns hostile, or from copies into people's own words."""
    if HOSTILE.isdisjoint(alert.signals):
        return 1
    return 2 if alert.copies else 3
