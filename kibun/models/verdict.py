"""The gate's record of why a model was or was not made active."""

import msgspec


class Change(msgspec.Struct, frozen=True):
    """The candidate's Pearson r less a rival's, with the ends of its bootstrap interval."""

    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:+.3f} ({self.low:+.3f} to {self.high:+.3f})"


class Comparison(msgspec.Struct, frozen=True):
    rival: str
    posts: str
    """Which held-out posts."""
    rows: int
    overall: Change
    emotions: dict[str, Change]
    faults: tuple[str, ...]


class Verdict(msgspec.Struct, frozen=True):
    comparisons: tuple[Comparison, ...]

    @property
    def passed(self) -> bool:
        return not any(comparison.faults for comparison in self.comparisons)

    def __str__(self) -> str:
        lines = []
        for each in self.comparisons:
            lines.append(f"Against {each.rival}, on {each.rows:,} held-out {each.posts}: mean r {each.overall}")
            lines.append("  " + ", ".join(f"{name} {change.estimate:+.3f}" for name, change in each.emotions.items()))
            lines += [f"  Fails: {fault}." for fault in each.faults]
        return "\n".join([*lines, "Passed the gate." if self.passed else "Refused by the gate."])
