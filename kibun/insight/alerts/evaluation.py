"""Runs the detector over stored posts, and makes the stored alerts match what it finds.

Nobody has to say which posts are still to come. Each checkpoint records how many posts led to it; when the aggregates
come to disagree, because posts arrived late, were imported or were removed, evaluation resumes from the one before.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import msgspec

from kibun import clock
from kibun.emotions import EMOTIONS
from kibun.insight.alerts.baseline import DAY
from kibun.insight.alerts.detector import Detector
from kibun.insight.alerts.incident import VOLUME, Incident, family
from kibun.store.alerts import Finding, load_findings, save_findings
from kibun.store.checkpoints import (
    QUARTER,
    Saved,
    Tally,
    first_outdated,
    load_position,
    newest_minute,
    read_tallies,
    read_votes,
    save_progress,
    sync_watches,
)
from kibun.store.database import Database
from kibun.store.posts import ALL_TOPICS

CHECKPOINT_POSTS = 1000
SLICE_POSTS = 30_000
"""The work between two commits, so that mending a long past never keeps new posts waiting."""
_SLICE_MINUTES = 10_000
_END_OF_TIME = 2**62


class Step(NamedTuple):
    posts: int
    resume_at: int | None
    """None once the newest post has been evaluated."""


def replay(database: Database, advance: Callable[[int], None] | None = None) -> None:
    """Bring every topic's alerts up to date with the stored posts, calling `advance` with the posts evaluated.

    It finds for itself what an import, a topic, a removed feed or a mute has changed, and does little if nothing has.
    It notifies nobody, and is safe beside a running daemon.
    """
    for topic_id in sync_watches(database, clock.to_millis(clock.now())):
        at = first_outdated(database, topic_id)
        while True:
            posts, at = evaluate(database, topic_id, at)
            if advance:
                advance(posts)
            if at is None:
                break


def evaluate(database: Database, topic_id: int, at: int | None = None) -> Step:
    """Evaluate a slice of a topic's posts, from the last checkpoint before `at`, or from the very last."""
    position = load_position(database, topic_id, at)
    if position is None:
        return Step(0, None)
    newest = newest_minute(database) or 0
    # Tallies are read before posts, so a post stored in between shows later as a difference and is never missed.
    tallies = read_tallies(database, topic_id, position.start, _SLICE_MINUTES)
    checkpoints, rest = _plan(position.start, tallies)
    born_at = _watched_from(database, tallies[0].bucket) if tallies and not position.state else None
    last = checkpoints[-1].until if checkpoints else position.start
    head = None if rest is None else f"{last} {newest // QUARTER} {crc32(msgspec.json.encode(rest))}"
    if at is None and not checkpoints and head == position.head:
        return Step(0, None)

    detector = msgspec.json.decode(position.state, type=Detector) if position.state else Detector(born_at=born_at)
    end = last if rest is None else _END_OF_TIME
    incidents = _run(database, topic_id, detector, position.start, end, checkpoints)
    if rest is not None:
        detector.advance(newest)
    findings = [_finding(incident) for incident in incidents + detector.take_incidents()]

    with database.write() as connection:
        if not save_progress(connection, topic_id, position, checkpoints, head):
            return Step(0, position.start)
        earliest = min([position.start, *(finding.started_at for finding in findings)])
        stored = load_findings(connection, topic_id, earliest, end)
        known, new = _match(findings, stored)
        gone = [key for key, old in stored.items() if key not in known and position.start <= old.fired_at < end]
        save_findings(connection, topic_id, known, new, gone)
    return Step(sum(part.posts for part in [*checkpoints, *(rest or ())]), end if rest is None else None)


def _watched_from(database: Database, first_bucket: int) -> int | None:
    """A topic that was silent while the feed flowed does have a history: of nobody talking about it."""
    before = read_tallies(database, ALL_TOPICS, first_bucket - DAY, 1)
    return before[0].bucket if before and before[0].bucket < first_bucket else None


def _plan(start: int, tallies: list[Tally]) -> tuple[list[Saved], list[Tally] | None]:
    """Place a slice's checkpoints, and return the tallies after them: None if the slice ends at a checkpoint."""
    checkpoints: list[Saved] = []
    total = posts = model_sum = 0
    for tally, following in pairwise(tallies):
        posts, model_sum = posts + tally.posts, model_sum + tally.model_sum
        # Whole quarter hours are quicker to recount, so only a very busy topic is cut between them.
        until = following.bucket if posts >= 10 * CHECKPOINT_POSTS else following.bucket // QUARTER * QUARTER
        if posts >= CHECKPOINT_POSTS and until > tally.bucket:
            checkpoints.append(Saved(start, until, posts, model_sum, b""))
            start, total, posts, model_sum = until, total + posts, 0, 0
            if total >= SLICE_POSTS:
                return checkpoints, None
    if len(tallies) == _SLICE_MINUTES:
        return checkpoints, None
    return checkpoints, [tally for tally in tallies if tally.bucket >= start]


def _run(
    database: Database, topic_id: int, detector: Detector, start: int, end: int, checkpoints: list[Saved]
) -> list[Incident]:
    """Fill in each checkpoint's state, and return the incidents that closed before the last."""
    closed: list[Incident] = []
    observe = detector.observe
    for index, until in enumerate([*(checkpoint.until for checkpoint in checkpoints), end]):
        for batch in read_votes(database, topic_id, start, until) if start < until else ():
            for vote in batch:
                observe(*vote)
        if index < len(checkpoints):
            detector.advance(until)
            closed += [incident for incident in detector.take_incidents() if incident.closed]
            checkpoints[index] = checkpoints[index]._replace(state=msgspec.json.encode(detector))
        start = until
    return closed


def _finding(incident: Incident) -> Finding:
    baseline = None if incident.emotion == VOLUME else incident.baseline[EMOTIONS.index(incident.emotion)]
    times = incident.started_at, incident.fired_at, incident.ended_at
    return Finding(incident.emotion, list(incident.signals), *times, not incident.closed, incident.copies, baseline)


def _match(findings: list[Finding], stored: dict[int, Finding]) -> tuple[dict[int, Finding], list[Finding]]:
    """Pair each finding with the stored alert for the same incident, which keeps its id and is not notified again."""
    known: dict[int, Finding] = {}
    for alike in (_same_emotion, _shared_signal):
        unmatched = []
        for finding in findings:
            candidates = [
                (abs(old.fired_at - finding.fired_at), key)
                for key, old in stored.items()
                if old.started_at <= finding.ended_at
                and finding.started_at <= old.ended_at
                and key not in known
                and alike(old, finding)
            ]
            if candidates:
                known[min(candidates)[1]] = finding
            else:
                unmatched.append(finding)
        findings = unmatched
    return known, findings


def _same_emotion(one: Finding, other: Finding) -> bool:
    return family(one.emotion) == family(other.emotion)


def _shared_signal(one: Finding, other: Finding) -> bool:
    """More posts can change which emotion names an incident, or find one behind what was only volume."""
    return VOLUME in (one.emotion, other.emotion) or one.emotion in other.signals or other.emotion in one.signals
