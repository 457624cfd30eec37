"""An incident: the rises that began together in one topic."""

from msgspec import Struct, field

from kibun.emotions import EMOTIONS

VOLUME = "volume"
HOSTILE = frozenset({"anger", "disgust"})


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
    counted_from: list[int]
    """The detector's running counts at the start: one for each emotion, then the votes."""
    opening_until: int
    """Until the detector has counted this many votes, a further emotion that rises belongs to this incident."""
    review_at: int = 0
    reviewed: list[int] = field(default_factory=list)
    """The detector's running counts when the incident was last known to go on."""
    emotion: str = VOLUME
    copies: bool = False
    closed: bool = False

    @property
    def fired_at(self) -> int:
        """When there was evidence for what the alert now says, which may be later than its first signal."""
        return min(at for signal, at in self.signals.items() if family(signal) == family(self.emotion))

    def shares(self, counts: list[int]) -> list[float]:
        """Return each emotion's share of the votes since the start."""
        votes = max(1, counts[-1] - self.counted_from[-1])
        return [(now - then) / votes for now, then in zip(counts[:-1], self.counted_from, strict=False)]

    def choose_emotion(self, counts: list[int]) -> None:
        """Name the incident after the signalled emotion whose share rose most. After the opening, its story is set."""
        rises = zip(EMOTIONS, self.shares(counts), self.baseline, strict=True)
        self.emotion = max(
            (share - usual, emotion)
            for emotion, share, usual in rises
            if emotion in self.signals and (counts[-1] < self.opening_until or family(emotion) == family(self.emotion))
        )[1]


def family(signal: str) -> str:
    """Anger and disgust tell one story, so either may stand for the other."""
    return "hostile" if signal in HOSTILE else signal
