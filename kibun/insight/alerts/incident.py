"""An incident: the rises that began together in one topic."""

from collections.abc import Iterable

from msgspec import Struct, field

from kibun.emotions import EMOTIONS, HOSTILE
from kibun.insight.alerts.baseline import HOSTILITY

VOLUME = "volume"


class Incident(Struct):
    """Times are UTC milliseconds on the posts' clock."""

    started_at: int
    """The first post of the evidence."""
    ended_at: int
    """The last post at which the evidence was in full."""
    signals: dict[str, int]
    """Each emotion that rose, or `volume`, with the time at which its own evidence sufficed."""
    baseline: list[float]
    """Each emotion's expected share at the start."""
    counted_from: list[float]
    """The detector's running counts at the start: one for each channel, then the votes."""
    opening_until: float
    """Until the detector has counted this many votes, a further emotion that rises belongs to this incident."""
    review_at: int = 0
    reviewed: list[float] = field(default_factory=list)
    """The detector's running counts when the incident was last known to go on."""
    emotion: str = VOLUME
    copies: bool = False
    closed: bool = False

    @property
    def fired_at(self) -> int:
        """When there was evidence for what the alert now says, which may be later than its first signal."""
        return min(at for signal, at in self.signals.items() if family(signal) == family(self.emotion))

    def shares(self, counts: list[float]) -> list[float]:
        """Return each emotion's share of the votes since the start."""
        votes = max(1, counts[-1] - self.counted_from[-1])
        return [(now - then) / votes for now, then in zip(counts[:-1], self.counted_from, strict=False)]

    def choose_emotion(self, counts: list[float]) -> None:
        """Name the incident after the signalled emotion that rose most. After the opening, only hostility may win."""
        opening = counts[-1] < self.opening_until
        names = [name for name in self.signals if name != VOLUME and (opening or name in {self.emotion, *HOSTILE})]
        self.emotion = self.rose_most(names, counts)

    def rose_most(self, emotions: Iterable[str], counts: list[float]) -> str:
        return max(sorted(emotions), key=lambda emotion: self._rise(emotion, self.counted_from, counts))

    def absorbs(self, emotion: str, since: list[float], counts: list[float]) -> bool:
        """Whether another emotion, rising from the counts `since`, is part of this story and not a new one."""
        if counts[-1] < self.opening_until:
            return True
        # A new story pushes the old emotion aside. Hostility is a new story unless it was there from the start.
        if family(emotion) == HOSTILITY:
            return not HOSTILE.isdisjoint(self.signals)
        own = max(self._rise(name, since, counts) for name in EMOTIONS if family(name) == family(self.emotion))
        return 2 * own > self._rise(emotion, since, counts)

    def _rise(self, emotion: str, since: list[float], counts: list[float]) -> float:
        index = EMOTIONS.index(emotion)
        return (counts[index] - since[index]) / max(1, counts[-1] - since[-1]) - self.baseline[index]


def family(signal: str) -> str:
    """Anger and disgust tell one story, so either may stand for the other."""
    return HOSTILITY if signal in HOSTILE else signal
