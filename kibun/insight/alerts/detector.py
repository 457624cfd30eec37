"""The sequential test for one topic: a CUSUM for each emotion and one for volume, gathered into incidents.

It reads no clock and no database. Given the same posts in the same order it finds the same incidents, however they
are batched and however often its state goes through JSON. Times are UTC milliseconds.
"""

from zlib import crc32

from msgspec import Struct, field

from kibun.emotions import HOSTILE
from kibun.insight.alerts.baseline import CHANNELS, DAY, HOSTILITY, HOUR, MINUTE, SLOT, Shares
from kibun.insight.alerts.evidence import HITS, MAX_HOSTILITY, Hit, Run, gain, odds_ratios, thresholds
from kibun.insight.alerts.incident import VOLUME, Incident, family
from kibun.insight.alerts.surge import Surge

_VOTE_WINDOW = 5 * MINUTE
_MAX_VOTERS = 2000
_MIN_BLOCK_VOTES = 20
_MAX_WAIT = 6 * HOUR
_PATIENCE = 1.5
"""While evidence builds, the baseline waits for up to this many times the votes that it rests on."""
_FORGET_AFTER = 14 * DAY
"""After so long a silence, the posts may well come from another source, with other habits."""
_MODEL_MEMORY = 100
"""In votes. Consumers swap models at slightly different moments, which is one change and not many."""

_OPENING_VOTES = 60
_HOLD = 3 * HOUR
_REVIEW_VOTES = 20
_MAX_SILENCE = DAY
_MAX_SHIELD = 2 * DAY
"""After this long, an incident is the new normal and the baseline learns it."""


class Detector(Struct):
    shares: Shares = field(default_factory=Shares)
    surge: Surge = field(default_factory=Surge)
    incidents: list[Incident] = field(default_factory=list)
    """Those still open, and those that closed since `take_incidents` was last called."""
    counts: list[float] = field(default_factory=lambda: [0.0] * (len(CHANNELS) + 1))
    """Votes so far that showed each of CHANNELS, then all votes."""
    runs: list[Run | None] = field(default_factory=lambda: [None] * len(CHANNELS))
    born_at: int | None = None
    """When the baseline's history began. By default, at the first post."""
    window: int = 0
    voters: set[int] = field(default_factory=set)
    models: dict[int, float] = field(default_factory=dict)
    """The vote that each model last scored."""
    surge_until: int | None = None
    review_at: int | None = None

    # The baseline learns from a block of votes when it ends, and the test is set anew for the next.
    block_at: int = 0
    block_from: list[float] = field(default_factory=list)
    block_votes: float = 0
    reset_at: int = 0
    ceilings: list[float] = field(default_factory=list)
    odds_ratios: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    thresholds: list[float] = field(default_factory=list)

    def observe(
        self, at: int, author: str | None, shown: int | None, hostility: float, model: int, text: int | None
    ) -> None:
        """Count the next post in time order.

        `shown` has one bit for each of EMOTIONS, or is None for a post that counts towards volume alone.
        `hostility` is its anger plus its disgust, each over the model's threshold. `text` is the fingerprint that
        copies share. Only a checksum of the author is kept.
        """
        if not self.block_from:
            self.born_at = at if self.born_at is None else self.born_at
            self._begin_block(at)
        if self.review_at is not None and at >= self.review_at:
            self._review(at)
        if at // _VOTE_WINDOW != self.window or len(self.voters) >= _MAX_VOTERS:
            self.window = at // _VOTE_WINDOW
            self.voters.clear()
            if self.surge.last_at is not None and at - self.surge.last_at > _FORGET_AFTER:
                self.surge, self.shares.paced_votes, self.shares.paced_time = Surge(), 0.0, 0.0
                self._start_afresh(at)
        voter = None if author is None else crc32(author.encode())
        if voter is not None:
            if voter in self.voters:
                return
            # A repost must not use up the vote of someone who goes on to say what they think.
            if shown is not None:
                self.voters.add(voter)
        if shown is not None:
            self._vote(at, voter, HITS[min(int(hostility), MAX_HOSTILITY)][shown], model, text)
        if self.surge.observe(at, voter):
            self._signal_volume(at)

    def advance(self, at: int) -> None:
        """Note that no post came before `at`. It changes nothing that a post at `at` would not."""
        if self.review_at is not None and at >= self.review_at:
            self._review(at)
        if at // _VOTE_WINDOW != self.window:
            self.voters.clear()

    def take_incidents(self) -> list[Incident]:
        """Return the open incidents and those that closed since the last call."""
        incidents, self.incidents = self.incidents, self._open()
        return incidents

    def _open(self) -> list[Incident]:
        return [incident for incident in self.incidents if not incident.closed]

    def _vote(self, at: int, voter: int | None, hits: tuple[Hit, ...], model: int, text: int | None) -> None:
        counts, runs = self.counts, self.runs
        votes = counts[-1]
        if votes - self.models.get(model, -_MODEL_MEMORY) >= _MODEL_MEMORY and self.models:
            self._change_model(at)
        self.models[model] = votes
        in_block = votes - self.block_from[-1]
        if in_block >= self.block_votes or (at // HOUR != self.block_at // HOUR and in_block >= _MIN_BLOCK_VOTES):
            self._end_block(at)
        if at >= self.reset_at:
            self._set_test(at)

        for channel, _ in hits:
            run = self._settle(channel)
            if run and voter is not None and voter in run.authors:
                return
        full = []
        for channel, size in hits:
            run = runs[channel] = runs[channel] or Run(at, counts.copy(), votes)
            step = gain(self.odds_ratios[channel], size) - self.losses[channel]
            if run.add(step, self.thresholds[channel], voter, text):
                full.append((channel, run))
        for channel, size in hits:
            counts[channel] += size
        counts[-1] += 1
        for channel, run in full:
            self._signal(at, CHANNELS[channel], run)

    def _settle(self, emotion: int) -> Run | None:
        run = self.runs[emotion]
        if run:
            run.evidence -= self.losses[emotion] * (self.counts[-1] - run.settled)
            run.settled = self.counts[-1]
            if run.evidence <= 0:
                run = self.runs[emotion] = None
        return run

    def _change_model(self, at: int) -> None:
        self.models = {model: vote for model, vote in self.models.items() if self.counts[-1] - vote < _MODEL_MEMORY}
        self.born_at = at
        self._start_afresh(at)

    def _start_afresh(self, at: int) -> None:
        self.shares.doubt()
        self.runs[:] = [None] * len(CHANNELS)
        self._begin_block(at)

    def _end_block(self, at: int) -> None:
        incidents = self._open()
        if not incidents and self._too_soon(at):
            return
        *hits, votes = (now - then for now, then in zip(self.counts, self.block_from, strict=True))
        duration = at - self.block_at
        # The level is shielded from an incident, but for no longer than the history that went before it.
        if all(at - each.started_at >= min(_MAX_SHIELD, self._age(each.started_at)) for each in incidents):
            self.shares.learn_level(self.block_at, duration, votes, hits)
        self.shares.learn_rhythm(
            self.surge.last_at or at, votes, hits, self.shares.pace * duration if incidents else None
        )
        self._begin_block(at)

    def _too_soon(self, at: int) -> bool:
        """A slight baseline would swallow a rise before its evidence was in full. Only a new one may not wait."""
        wait = min(_MAX_WAIT, self._age(at) // 12)
        if at - self.block_at < min(wait, HOUR) // 3:
            return True
        earliest_vote = self.counts[-1] - _PATIENCE * self.shares.own_votes
        building = (run for run in map(self._settle, range(len(CHANNELS))) if run and run.is_building())
        return any(at - run.started_at < wait or run.counted_from[-1] > earliest_vote for run in building)

    def _age(self, at: int) -> int:
        return at - (self.born_at or 0)

    def _begin_block(self, at: int) -> None:
        self.block_at, self.block_from = at, self.counts.copy()
        # Blocks are short while little is known, so that a topic that is always angry is soon seen to be so.
        self.block_votes = int(self.shares.weight / 4) + 1
        for incident in self._open():
            if self.counts[-1] < incident.opening_until:
                self.block_votes = min(self.block_votes, incident.opening_until - self.counts[-1])
        self._set_test(at)

    def _set_test(self, at: int) -> None:
        for emotion in range(len(CHANNELS)):
            self._settle(emotion)
        self.reset_at = at - at % SLOT + SLOT
        expected = self.shares.expected(at)
        self.ceilings = [self.shares.ceiling(emotion, share) for emotion, share in enumerate(expected)]
        nulls = self.ceilings.copy()
        for incident in self._open():
            if incident.emotion != VOLUME and self.counts[-1] >= incident.opening_until:
                # What has come with an incident all along is no news. Hostility always is.
                for emotion, share in enumerate(incident.shares(self.counts)):
                    if family(CHANNELS[emotion]) not in (HOSTILITY, incident.emotion):
                        nulls[emotion] = max(nulls[emotion], self.shares.ceiling(emotion, min(max(share, 0.01), 0.9)))
        self.odds_ratios = odds_ratios(nulls)
        self.losses = list(map(gain, self.odds_ratios, nulls, strict=True))
        self.thresholds = thresholds(self.shares.pace, self._age(at))

    def _signal(self, at: int, emotion: str, run: Run) -> None:
        incident = self._owner(at, emotion, run)
        if incident is None:
            # It takes a few votes to tell a new story from a turn in the one that is going on.
            if self._open() and family(emotion) != HOSTILITY and self.counts[-1] - run.counted_from[-1] < _REVIEW_VOTES:
                return
            incident = self._raise(at, run.started_at, run.counted_from)
        if incident.emotion == VOLUME:
            incident.counted_from, incident.opening_until = run.counted_from, self.counts[-1] + _OPENING_VOTES
            self.block_votes = min(self.block_votes, incident.opening_until - self.block_from[-1])
        if emotion == HOSTILITY:
            emotion = incident.rose_most(HOSTILE, self.counts)
        incident.signals.setdefault(emotion, at)
        incident.choose_emotion(self.counts)
        if family(emotion) == family(incident.emotion):
            if self.counts[-1] < incident.opening_until or incident.copies:
                incident.copies = run.is_copies()
            self._extend(incident, at)

    def _owner(self, at: int, emotion: str, run: Run) -> Incident | None:
        """Find the open incident that a rise belongs to."""
        incidents = self._open()[::-1]
        for incident in incidents:
            if family(emotion) == family(incident.emotion):
                return incident
        for incident in incidents:
            if incident.emotion == VOLUME and at - incident.fired_at < _HOLD:
                return incident
            if incident.emotion != VOLUME and incident.absorbs(emotion, run.counted_from, self.counts):
                return incident
        return None

    def _signal_volume(self, at: int) -> None:
        incidents = self._open()
        # A surge that outlasts the emotion that it came with is not news again.
        if not incidents and (self.surge_until is None or at >= self.surge_until):
            incidents = [self._raise(at, self.surge.started_at, self.counts.copy())]
        self.surge_until = at + _HOLD
        if incidents:
            incidents[-1].signals.setdefault(VOLUME, at)
            if incidents[-1].emotion == VOLUME:
                self._extend(incidents[-1], at)

    def _raise(self, at: int, started_at: int, counted_from: list[float]) -> Incident:
        incident = Incident(started_at, at, {}, self.shares.expected(at), counted_from, opening_until=0)
        self.incidents.append(incident)
        return incident

    def _extend(self, incident: Incident, at: int) -> None:
        incident.ended_at, incident.review_at, incident.reviewed = at, at + _HOLD, self.counts.copy()
        self.review_at = min(other.review_at for other in self._open())

    def _review(self, at: int) -> None:
        """Close each incident whose emotion has stayed within its ordinary range for a while."""
        for incident in self._open():
            while not incident.closed and incident.review_at <= at:
                votes = self.counts[-1] - incident.reviewed[-1]
                if incident.emotion == VOLUME:
                    incident.closed = True
                elif votes < _REVIEW_VOTES:
                    incident.closed = incident.review_at - incident.ended_at >= _MAX_SILENCE
                else:
                    emotion = CHANNELS.index(family(incident.emotion))
                    hits = self.counts[emotion] - incident.reviewed[emotion]
                    incident.closed = hits / votes <= self.ceilings[emotion]
                    incident.reviewed = self.counts.copy()
                incident.review_at += _HOLD
        self.review_at = min((incident.review_at for incident in self._open()), default=None)
