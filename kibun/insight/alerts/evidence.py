"""The CUSUM's arithmetic: what each vote adds to the log-likelihood of a rise, and how much of it is enough."""

from collections import Counter
from math import log
from typing import NamedTuple

from msgspec import Struct, field

from kibun.emotions import EMOTIONS
from kibun.insight.alerts.baseline import HOUR

_ODDS_RATIO = 6.0
"""The rise tested for in an emotion. Evidence starts to build at about three times the ordinary odds."""
_HOSTILE_ODDS_RATIOS = 4.0, 15.0
_HOSTILE_ODDS = 0.6
"""A pile-on brings about these odds whatever came before, so in a grumpy topic the rise tested for is smaller."""
_HOSTILE_SIZES = (0.0, 1 / 7, 3 / 7, 1.0)
"""By whole multiples of the thresholds. Everyday grumbling passes them often, but seldom by far."""
MAX_HOSTILITY = len(_HOSTILE_SIZES) - 1

_MIN_THRESHOLD = 6.0
_SLOW_PACE = 5 / HOUR
_MARGINS = (*[4.0] * len(EMOTIONS), 0.0)
"""Eight emotions are eight chances of a false alert, and none is as urgent as hostility."""
_YOUTH, _YOUTH_MARGIN = 12 * HOUR, 3.0
"""A baseline younger than this may simply be wrong, so more evidence is asked for."""
_BURST = 5_000
"""A crowd reacts as one for this many milliseconds, so each vote usual in that time raises the threshold by one."""
_MAX_BURST_VOTES = 30.0

_BUILDING = 2.0
_MIN_AUTHORS = 5
_AUTHORS_KEPT = 100
_TEXTS_KEPT = 20


class Hit(NamedTuple):
    channel: int
    size: float


def _hits(hostility: int, shown: int) -> tuple[Hit, ...]:
    sizes = [*(shown >> bit & 1 for bit in range(len(EMOTIONS))), _HOSTILE_SIZES[hostility]]
    return tuple(Hit(channel, size) for channel, size in enumerate(sizes) if size)


HITS = [[_hits(hostility, shown) for shown in range(1 << len(EMOTIONS))] for hostility in range(MAX_HOSTILITY + 1)]
"""A vote's hits, by its hostility and its bits of emotion."""


def odds_ratios(shares: list[float]) -> list[float]:
    """Return the rise to test for in each channel, if these are the ordinary shares."""
    least, most = _HOSTILE_ODDS_RATIOS
    return [*[_ODDS_RATIO] * len(EMOTIONS), min(max(_HOSTILE_ODDS / shares[-1], least), most)]


def gain(odds_ratio: float, size: float) -> float:
    """Return what a hit adds to the evidence. Every vote also loses what a hit the size of the ordinary share adds."""
    return log(1 + (odds_ratio - 1) * size)


def thresholds(pace: float, age: int) -> list[float]:
    """Each vote is a chance of a false alert, so the evidence needed grows with their usual pace."""
    threshold = _MIN_THRESHOLD + log(max(pace / _SLOW_PACE, 1))
    threshold += min(pace * _BURST, _MAX_BURST_VOTES) + _YOUTH_MARGIN * max(0.0, 1 - age / _YOUTH)
    return [threshold + margin for margin in _MARGINS]


class Run(Struct):
    """The evidence in one channel since it was last zero."""

    started_at: int
    counted_from: list[float]
    settled: float
    """The vote up to which `evidence` is current. Votes without a hit are charged when it is next read."""
    evidence: float = 0.0
    authors: list[int | None] = field(default_factory=list)
    texts: list[int | None] = field(default_factory=list)

    def add(self, step: float, threshold: float, author: int | None, text: int | None) -> bool:
        """Count the next vote, a hit, and return whether the evidence is in full."""
        self.evidence = min(self.evidence + step, threshold)
        self.settled += 1
        self.authors.append(author)
        self.texts.append(text)
        if len(self.texts) > _TEXTS_KEPT:
            del self.authors[:-_AUTHORS_KEPT], self.texts[0]
        return self.evidence == threshold and len(self.authors) >= _MIN_AUTHORS

    def is_building(self) -> bool:
        return self.evidence > _BUILDING

    def is_copies(self) -> bool:
        commonest = Counter(text for text in self.texts if text is not None).most_common(1)
        return bool(commonest) and 2 * commonest[0][1] > len(self.texts)
