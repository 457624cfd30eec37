"""What is ordinary for one topic: the share of each emotion, by time of day.

Times are UTC milliseconds. The daily rhythm is learned, so it needs no time zone.
"""

from math import exp, sqrt

from msgspec import Struct, field

from kibun.emotions import EMOTIONS

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
SLOT = 2 * HOUR
"""Shares have one factor for each such part of the day."""

HOSTILITY = "hostility"
"""Anger and disgust together, by strength: a vote counts for a fraction of a hit."""
CHANNELS = (*EMOTIONS, HOSTILITY)

# Everyday talk, in the order of CHANNELS. It is worth so few votes that a topic's own posts soon outweigh it.
_PRIOR_SHARES = (0.3, 0.15, 0.25, 0.2, 0.05, 0.12, 0.12, 0.1, 0.06)
_PRIOR_VOTES = 10.0
_DOUBTED_VOTES = 4.0
_PRIOR_SPREAD = 0.06
_SHARE_RANGE = 0.01, 0.9
_SPREAD_RANGE = 0.01, 1.0
_SPREAD_STEP = 0.05
_HALF_LIFE = 12 * HOUR
_MIN_MEMORY = 600.0
"""In votes. A quiet topic remembers for longer than the half-life, or it would know nothing."""
_MAX_BLOCK_VOTES = 200.0
"""Votes of one hour are not independent, so a busy hour is never worth more than this many."""
_PACE_HALF_LIFE = 7 * DAY
_SLOT_MEMORY = 2000.0
_SLOT_PRIOR_HITS = 10.0
_RHYTHM_AFTER_VOTES = 100.0
_MAX_SLOT_SURPRISE = 3.0


def _clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def learn_spread(spread: float, squared_error: float, chance: float) -> float:
    """Update a variance beyond that of chance. A small block is mostly chance, and says little of it."""
    telling = (spread / (spread + chance)) ** 2
    return _clamp(spread + _SPREAD_STEP * telling * (squared_error - chance - spread), *_SPREAD_RANGE)


def _by_slot() -> list[list[float]]:
    return [[0.0] * len(CHANNELS) for _ in range(DAY // SLOT)]


def _slot(at: int) -> int:
    return at % DAY // SLOT


class Shares(Struct):
    """Each emotion's ordinary share: a drifting level, times a factor for the time of day."""

    level: list[float] = field(default_factory=lambda: list(_PRIOR_SHARES))
    weight: float = _PRIOR_VOTES
    """How many independent votes the level is worth."""
    spread: list[float] = field(default_factory=lambda: [_PRIOR_SPREAD] * len(CHANNELS))
    """Variance of the log odds from block to block, beyond what chance gives."""
    seen: list[list[float]] = field(default_factory=_by_slot)
    due: list[list[float]] = field(default_factory=_by_slot)
    paced_votes: float = 0.0
    paced_time: float = 0.0

    @property
    def pace(self) -> float:
        """The usual votes a millisecond."""
        return (self.paced_votes + 1) / (self.paced_time + 10 * MINUTE)

    @property
    def own_votes(self) -> float:
        """What the level is worth beyond its starting guess."""
        return self.weight - _PRIOR_VOTES

    def expected(self, at: int) -> list[float]:
        factors = self._factors(_slot(at))
        return [_clamp(level * factor, *_SHARE_RANGE) for level, factor in zip(self.level, factors, strict=True)]

    def ceiling(self, emotion: int, share: float) -> float:
        """Return the share one standard deviation above `share`, counting both its spread and our doubt of it."""
        odds = share / (1 - share) * exp(sqrt(self.spread[emotion] + 1 / (1 + self.weight * share * (1 - share))))
        return odds / (1 + odds)

    def doubt(self) -> None:
        """Keep the level as a starting point, but let a few votes move it."""
        self.weight = _DOUBTED_VOTES

    def learn_level(self, at: int, duration: int, votes: float, hits: list[float]) -> None:
        """Learn from a block of votes that began at `at`."""
        weight = _worth(votes)
        kept = max(self.weight * 0.5 ** (duration / _HALF_LIFE), min(self.weight, _MIN_MEMORY))
        step = weight / (kept + weight)
        for emotion, (share, factor) in enumerate(zip(self.expected(at), self._factors(_slot(at)), strict=True)):
            observed, variance, spread = hits[emotion] / votes, share * (1 - share), self.spread[emotion]
            chance = (1 / votes + 1 / self.weight) / variance
            squared_error = min(((observed - share) / variance) ** 2, 9 * (spread + chance))
            self.spread[emotion] = learn_spread(spread, squared_error, chance)
            self.level[emotion] += step * (observed / factor - self.level[emotion])
        self.weight = kept + weight
        fading = 0.5 ** (duration / _PACE_HALF_LIFE)
        self.paced_votes, self.paced_time = fading * self.paced_votes + votes, fading * self.paced_time + duration

    def learn_rhythm(self, at: int, votes: float, hits: list[float], usual_votes: float | None) -> None:
        """Learn the time of day's factor. One incident barely moves it; a rise at the same time each day does.

        During an incident, `usual_votes` is how many votes the block would have held without it.
        """
        if self.weight < _RHYTHM_AFTER_VOTES:
            return
        weight, slot = _worth(votes if usual_votes is None else min(votes, _MAX_SLOT_SURPRISE * usual_votes)), _slot(at)
        kept, seen, due = exp(-weight / _SLOT_MEMORY), self.seen[slot], self.due[slot]
        for emotion, share in enumerate(self.expected(at)):
            # An incident crowds other emotions out, and their return would look like a rise.
            lowest = 0.0 if usual_votes is None else share
            observed = _clamp(hits[emotion] / votes, lowest, _MAX_SLOT_SURPRISE * share + 1 / votes)
            seen[emotion] = kept * seen[emotion] + weight * observed
            due[emotion] = kept * due[emotion] + weight * self.level[emotion]

    def _factors(self, slot: int) -> list[float]:
        pairs = zip(self.seen[slot], self.due[slot], strict=True)
        return [(seen + _SLOT_PRIOR_HITS) / (due + _SLOT_PRIOR_HITS) for seen, due in pairs]


def _worth(votes: float) -> float:
    return votes / (1 + votes / _MAX_BLOCK_VOTES)
