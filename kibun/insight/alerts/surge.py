"""A CUSUM on the times at which authors post, against the rate due at that time of day."""

from math import log

from msgspec import Struct, field

from kibun.insight.alerts.baseline import HOUR, MINUTE
from kibun.insight.alerts.volume import Volume

_RATE_RATIO = 4.0
_STEP = log(_RATE_RATIO)
_THRESHOLD = 12.0
_MIN_AUTHORS = 40
"""Enough that an emotion behind the surge is usually found first, and names the alert."""
_AUTHORS_KEPT = 200
_MIN_DURATION = 2 * MINUTE
"""The evidence must outweigh this long an ordinary flow, so that a busy feed's hiccups pass."""


class Surge(Struct):
    baseline: Volume = field(default_factory=Volume)
    last_at: int | None = None
    count: int = 0
    """Authors in the hour of `last_at`."""
    missed: int = 0
    """Milliseconds of that hour lost to outages."""
    decay: float | None = None
    """Evidence lost each millisecond; None while this hour of the day has no baseline."""
    threshold: float = _THRESHOLD
    evidence: float = 0.0
    started_at: int = 0
    arrivals: int = 0
    authors: list[int] = field(default_factory=list)

    def observe(self, at: int, author: int | None) -> bool:
        """Count a post, and return whether the evidence of a surge is in full."""
        if self.last_at is None:
            self.last_at, self.missed = at, at % HOUR
        silence = at - self.last_at
        if at // HOUR != self.last_at // HOUR:
            self._pass_time(self.last_at, at)
        self.last_at = at
        self.count += 1
        if self.decay is None:
            return False

        self.evidence -= self.decay * silence
        if self.evidence <= 0:
            self.evidence, self.started_at, self.arrivals = 0.0, at, 0
            self.authors.clear()
        if author is not None:
            if author in self.authors:
                return False
            self.authors.append(author)
            del self.authors[:-_AUTHORS_KEPT]
        self.arrivals += 1
        self.evidence = min(self.evidence + _STEP, self.threshold)
        return self.evidence == self.threshold and self.arrivals >= _MIN_AUTHORS

    def _pass_time(self, start: int, end: int) -> None:
        """Learn from the hours that ended in a silence, and set the test for the hour that follows it."""
        outage = self.baseline.is_outage(start, end, self.count)
        first, last = start // HOUR, end // HOUR
        self.baseline.learn(first, self.count, 1 - (self.missed + (HOUR - start % HOUR) * outage) / HOUR)
        if not outage:
            self.baseline.learn_silence(first + 1, last)
        self.count, self.missed = 0, end % HOUR * outage

        expected = self.baseline.expected(last)
        if expected is None:
            self.decay, self.evidence = None, 0.0
        else:
            self.decay = (_RATE_RATIO - 1) * self.baseline.ceiling(expected) / HOUR
            self.threshold = _THRESHOLD + self.decay * _MIN_DURATION
