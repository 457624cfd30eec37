"""The daily limit on posts read from X, which bills for each."""

import logging
from collections import Counter
from collections.abc import Sequence
from datetime import date
from math import ceil

from kibun.emotions import EMOTIONS
from kibun.store.database import Database
from kibun.store.x import add_reads, load_reads

logger = logging.getLogger(__name__)

DOLLARS_PER_POST = 0.005
TOPICS = "topics"
"""The part of the budget that pays for all but the emoji rules. Their parts are named after the emotions."""
_WARN_AT = 0.8


class Budget:
    """Topics may use all of it. Emoji may use a share, split evenly so that a common one starves no other."""

    def __init__(self, database: Database, daily_posts: int, day: date) -> None:
        self.daily_posts = daily_posts
        self.emoji_share = 1.0
        self._database = database
        self._day = day
        self._reads = load_reads(database, day)

    def __str__(self) -> str:
        cost = self.daily_posts * DOLLARS_PER_POST
        return (
            f"at most {self.daily_posts:,} posts a day, which costs ${cost:,.2f} a day or ${cost * 30:,.2f} in 30 days "
            f"at ${DOLLARS_PER_POST} a post; {self.spent:,} read so far today (UTC)"
        )

    @property
    def spent(self) -> int:
        return self._reads.total()

    def turn_to(self, day: date) -> None:
        if day != self._day:
            self._day, self._reads = day, load_reads(self._database, day)

    def left(self, part: str = TOPICS) -> int:
        left = self.daily_posts - self.spent
        if part != TOPICS:
            for_emoji = int(self.daily_posts * self.emoji_share)
            on_emoji = self.spent - self._reads[TOPICS]
            left = min(left, for_emoji - on_emoji, ceil(for_emoji / len(EMOTIONS)) - self._reads[part])
        return max(left, 0)

    def charge(self, parts: Sequence[str]) -> None:
        """Count one post against each of `parts`. The count is stored before the posts go anywhere."""
        if not parts:
            return
        before = self.spent
        add_reads(self._database, self._day, Counter(parts))
        self._reads.update(parts)
        if before < _WARN_AT * self.daily_posts <= self.spent:
            logger.warning("X: 80%% of today's budget is spent (%d of %d posts)", self.spent, self.daily_posts)
