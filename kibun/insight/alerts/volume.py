"""The ordinary rate of posts in one topic, by hour of the day. Times are UTC milliseconds."""

from math import exp, sqrt
from statistics import fmean, median_high

from msgspec import Struct, field

from kibun.insight.alerts.baseline import DAY, HOUR, learn_spread

_DAYS_KEPT = 7
_MIN_COVERED = 0.5
_MAX_SURPRISE = 3.0
_UNSEEN_HOUR = 1.5
"""An hour of the day not yet seen may be this much busier than the busiest that has been."""
_MISSING_POSTS = 12.0
"""An hour or more of silence in which this many posts were due is an outage, not a quiet spell."""


def _tamed(rate: float, usual: float) -> float:
    return min(rate, _MAX_SURPRISE * usual + 2)


class Volume(Struct):
    rates: list[list[float]] = field(default_factory=lambda: [[] for _ in range(24)])
    """Authors in each hour of the day, on the last few days that covered it."""
    usual: list[float] = field(default_factory=lambda: [0.0] * 24)
    """Their mean, with surges cut down so that one does not hide the next."""
    spread: float = 0.25
    """Variance of an hour's count relative to what was due, beyond what chance gives."""

    def expected(self, hour: int) -> float | None:
        """Return the count due in an hour since the epoch, or None if neither it nor the one before has been seen."""
        before, now, _ = slots = (hour - 1) % 24, hour % 24, (hour + 1) % 24
        if not self.rates[now]:
            return _UNSEEN_HOUR * max(self.usual) + 1 if self.rates[before] else None
        # A rush that comes a little early or late is still the daily rush.
        total = sum(self.usual[slot] * len(self.rates[slot]) for slot in slots)
        return max(self.usual[now], (total + 1) / sum(len(self.rates[slot]) for slot in slots))

    def ceiling(self, expected: float) -> float:
        return expected * exp(sqrt(self.spread + 1 / (1 + expected)))

    def learn(self, hour: int, count: int, covered: float) -> None:
        """Learn from an hour, of which the fraction `covered` was not lost to an outage."""
        if covered < _MIN_COVERED:
            return
        if self.rates[hour % 24] and (expected := self.expected(hour)):
            error = _tamed(count / covered, expected) / expected - 1
            self.spread = learn_spread(self.spread, error**2, 1 / (expected * covered))
        self._record(hour, round(count / covered, 1))

    def learn_silence(self, first: int, end: int) -> None:
        """Learn from whole hours in which nobody posted."""
        for hour in range(max(first, end - 24 * _DAYS_KEPT), end):
            self._record(hour, 0.0)

    def is_outage(self, start: int, end: int, last_count: int) -> bool:
        """Whether a silence is too long to be chance. Missing is not zero, so it must not lower the baseline.

        Hours of the day not yet seen are taken to be a good deal quieter than the last, which had `last_count`.
        """
        # Else a baseline that is too high would take every lull for an outage, and never come down.
        if end - start < HOUR:
            return False
        if end - start >= DAY and (seen := sum(map(bool, self.rates))):
            return sum(self.usual) / seen * (end - start) / HOUR > _MISSING_POSTS
        due = 0.0
        while start < end and due <= _MISSING_POSTS:
            slot, until = start // HOUR % 24, min(start - start % HOUR + HOUR, end)
            due += (self.usual[slot] if self.rates[slot] else last_count / 4) * (until - start) / HOUR
            start = until
        return due > _MISSING_POSTS

    def _record(self, hour: int, rate: float) -> None:
        rates = self.rates[hour % 24]
        rates[:] = [*rates[1 - _DAYS_KEPT :], rate]
        middle = median_high(rates)
        self.usual[hour % 24] = fmean([_tamed(each, middle) for each in rates])
