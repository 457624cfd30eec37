"""X as a source: the filtered stream, with search for whatever the stream did not deliver."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from threading import Event as Flag
from typing import Any

import msgspec

from kibun import clock
from kibun.errors import KibunError
from kibun.events import Checkpoint, Event, Gap, Post
from kibun.ingest.waiting import CHECKPOINT_SECONDS, TICK_SECONDS, StoppedError, unless_stopped
from kibun.ingest.x.budget import TOPICS, Budget
from kibun.ingest.x.client import TIMEOUT_SECONDS, Access, Backoff, ForbiddenError, PassingError
from kibun.ingest.x.intake import take_in
from kibun.ingest.x.rules import Rule, StreamRules, build_rules
from kibun.ingest.x.search import INDEX_DELAY, REACH, Search, Window
from kibun.ingest.x.stream import Connection
from kibun.settings import Settings
from kibun.store.database import Database, DatabaseUnavailable
from kibun.store.topics import list_topics

logger = logging.getLogger(__name__)

BUDGET_SPENT = "budget spent"
_SECOND = timedelta(seconds=1)
_STREAM_DELAY = timedelta(seconds=20)
"""The stream delivers a post some seconds after it was written."""
_TOPIC_CHECK = timedelta(seconds=30)
_POLL = timedelta(seconds=60)
_POLL_PER_RULE = timedelta(seconds=4)
"""Half of search's limit of 450 requests in 15 minutes."""
_BACKLOG_AGE = timedelta(hours=1)


class Progress(msgspec.Struct):
    """The cursor: every post before `until` has been delivered, lies in a gap, or lies in one of the windows."""

    until: datetime
    windows: list[Window] = []


class XSource:
    name = "x"
    live = True

    def __init__(
        self,
        settings: Settings,
        database: Database,
        now: Callable[[], datetime] = clock.now,
        timeout_seconds: float = TIMEOUT_SECONDS,
    ) -> None:
        self._access = Access(settings, timeout_seconds)
        if settings.x_daily_budget is None:
            raise KibunError(
                "X bills for every post read, so Kibun needs a limit first. Set KIBUN_X_DAILY_BUDGET to a number of "
                "posts: 1000 costs at most $5 a day."
            )
        self._settings, self._database, self._now = settings, database, now
        self._daily_posts = settings.x_daily_budget

    def read(self, cursor: str | None, stop: Flag) -> Iterator[Event | Checkpoint | Gap]:
        progress = msgspec.json.decode(cursor, type=Progress) if cursor else Progress(self._now())
        budget = Budget(self._database, self._daily_posts, self._now().date())
        logger.warning("X: reading %s", budget)
        return _Run(self._settings, self._database, self._access, budget, progress, self._now, stop).events()


class _Run:
    """One thread takes turns at the stream and at search, never waiting on either, so that both draw on one budget."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        access: Access,
        budget: Budget,
        progress: Progress,
        now: Callable[[], datetime],
        stop: Flag,
    ) -> None:
        self._settings, self._database, self._access, self._budget = settings, database, access, budget
        self._progress, self._now, self._stop = progress, now, stop
        self._streaming = settings.x_mode == "stream"
        self._stream_rules, self._search = StreamRules(access), Search(access)
        self._stream_backoff, self._search_backoff = Backoff(), Backoff()
        self._connection: Connection | None = None
        self._joined = False
        self._topics: dict[str, str] | None = None
        self._rules: list[Rule] = []
        self._next_topic_check = self._next_checkpoint = now()
        self._idle_since: datetime | None = None

    def events(self) -> Iterator[Event | Checkpoint | Gap]:
        try:
            with suppress(StoppedError):
                while not self._stop.is_set():
                    yield from self._turn()
            yield from self._close_stream()
            yield from self._checkpoint()
        finally:
            if self._connection:
                # Nobody is left to take these, but X bills for them.
                with suppress(KibunError):
                    self._close_stream()

    def _turn(self) -> Iterator[Event | Checkpoint | Gap]:
        self._patiently(lambda: self._budget.turn_to(self._now().date()))
        self._follow_topics()
        yield from self._drain_stream()
        rules = [rule for rule in self._rules if self._budget.left(rule.part)]
        if not rules:
            yield from self._close_stream()
            yield from self._idle()
        else:
            if self._idle_since:
                self._progress.until = self._now()
                yield Gap(self._idle_since, self._progress.until, BUDGET_SPENT)
                self._idle_since = None
            if self._streaming:
                yield from self._tend_stream(rules)
            else:
                self._poll(rules)
        window = self._due_window()
        if window:
            yield from self._fetch(window)
        if window or self._now() >= self._next_checkpoint:
            yield from self._checkpoint()
        if not window:
            self._stop.wait(TICK_SECONDS)

    def _follow_topics(self) -> None:
        if self._now() < self._next_topic_check:
            return
        self._next_topic_check = self._now() + _TOPIC_CHECK
        stored = self._patiently(lambda: list_topics(self._database))
        topics = {topic.name: topic.query for topic in stored if topic.query}
        if topics != self._topics:
            self._topics, self._rules = topics, build_rules(self._settings, topics)
            has_topics = any(rule.part == TOPICS for rule in self._rules)
            self._budget.emoji_share = self._settings.x_emoji_share if has_topics else 1
            if not self._rules:
                raise KibunError("There is nothing to ask X for. Add a topic with `kibun topics add`, or set x_emoji.")

    def _idle(self) -> Iterator[Gap]:
        if self._idle_since is None:
            logger.warning("X: today's budget is spent. Reading resumes at midnight UTC")
            self._idle_since = self._progress.until
            yield from (Gap(window.start, window.end, BUDGET_SPENT) for window in self._progress.windows)
            self._progress.windows = []
        self._progress.until = self._now()

    def _checkpoint(self) -> Iterator[Checkpoint | Gap]:
        self._next_checkpoint = self._now() + CHECKPOINT_SECONDS * _SECOND
        if self._idle_since:
            yield Gap(self._idle_since, self._progress.until, BUDGET_SPENT)
        # While idle, coverage stands still, so that the source shows as stalled and not as calm.
        covered = min([self._idle_since or self._progress.until, *(each.start for each in self._progress.windows)])
        yield Checkpoint(msgspec.json.encode(self._progress).decode(), covered)

    def _tend_stream(self, rules: list[Rule]) -> Iterator[Post]:
        if not self._stream_backoff.due(self._now()):
            return
        try:
            if self._connection and self._connection.ended:
                raise self._connection.failure or PassingError("X closed the stream")
            if rules != self._stream_rules.installed:
                unless_stopped(lambda: self._stream_rules.install(rules), self._stop)
            if self._connection is None:
                self._connection, self._joined = Connection(self._access, self._budget.left(), self._now), False
        except ForbiddenError:
            logger.warning("X: this app may not use the stream, so Kibun will search instead")
            self._streaming = False
            yield from self._close_stream()
        except PassingError as error:
            yield from self._close_stream()
            seconds = self._stream_backoff.failed(error, self._now())
            logger.warning("X: the stream failed (%s); trying again in %g s", error, seconds)

    def _drain_stream(self) -> list[Post]:
        if not (connection := self._connection) or not connection.opened_at:
            return []
        if not self._joined:
            self._joined = True
            self._add_windows(connection.opened_at)
        heard_at = connection.heard_at
        known = self._stream_rules.by_id
        deliveries = [(each.post, [known[i] for i in each.rule_ids if i in known]) for each in connection.take()]
        posts = self._take_in(deliveries)
        connection.allow(self._budget.left())
        if heard_at:
            self._stream_backoff.succeeded()
            self._progress.until = max(self._progress.until, heard_at - _STREAM_DELAY)
        return posts

    def _close_stream(self) -> list[Post]:
        if self._connection:
            self._connection.hang_up()
        posts, self._connection = self._drain_stream(), None
        return posts

    def _poll(self, rules: list[Rule]) -> None:
        end = self._now() - INDEX_DELAY
        if not self._progress.windows and end - self._progress.until >= max(_POLL, _POLL_PER_RULE * len(rules)):
            self._add_windows(end)

    def _add_windows(self, end: datetime) -> None:
        """Leave the time from `until` to `end` to search, which counts in whole seconds."""
        start, end = self._progress.until.replace(microsecond=0), end.replace(microsecond=0)
        if start < end:
            self._progress.windows += [Window(rule.value, start, end) for rule in self._rules]
            self._progress.until = end

    def _due_window(self) -> Window | None:
        if not self._search_backoff.due(self._now()):
            return None
        return next((each for each in self._progress.windows if each.end <= self._now() - INDEX_DELAY), None)

    def _fetch(self, window: Window) -> Iterator[Post | Gap]:
        """Fetch one page of a window, or give the window up."""
        rule = next((rule for rule in self._rules if rule.value == window.query), None)
        oldest = self._now() - REACH
        if window.start < oldest:
            # With an hour in hand, so that the start stays within reach while the window is paged.
            reached = min((oldest + _BACKLOG_AGE).replace(microsecond=0), window.end)
            yield Gap(window.start, reached, "older than X's search")
            window.start = reached
        if rule is None or window.start >= window.end:
            self._progress.windows.remove(window)
            return
        # Catching up must not leave the rest of the day blind.
        is_backlog = window.end < self._now() - _BACKLOG_AGE
        left = min(self._budget.left(rule.part), self._budget.left() - is_backlog * self._budget.daily_posts // 2)
        if left <= 0:
            if rule.part == TOPICS:  # An emoji feed is a sample anyway.
                yield Gap(window.start, window.end, BUDGET_SPENT)
            self._progress.windows.remove(window)
            return
        try:
            page, more = unless_stopped(lambda: self._search.page(window, left), self._stop)
        except ForbiddenError:
            if not self._streaming:
                raise
            yield Gap(window.start, window.end, "no access to X's search")
            self._progress.windows.remove(window)
            return
        except PassingError as error:
            seconds = self._search_backoff.failed(error, self._now())
            logger.warning("X: a search failed (%s); trying again in %g s", error, seconds)
            return
        self._search_backoff.succeeded()
        yield from self._take_in([(data, [rule]) for data in page])
        if not more:
            self._progress.windows.remove(window)
        else:
            window.narrow(page)

    def _take_in(self, deliveries: list[tuple[Any, list[Rule]]]) -> list[Post]:
        return self._patiently(lambda: take_in(deliveries, self._budget, self._database, self._settings.languages))

    def _patiently[Result](self, call: Callable[[], Result]) -> Result:
        """Wait out a database outage. The stream meanwhile holds no more posts than the budget has left."""
        while True:
            try:
                return call()
            except DatabaseUnavailable as error:
                logger.warning("X: %s", error)
                if self._stop.wait(5):
                    raise
