"""From the post objects that X delivered to posts: paid for, then parsed and filtered."""

import logging
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from kibun.events import Post
from kibun.ingest.filters import in_languages
from kibun.ingest.x.budget import TOPICS, Budget
from kibun.ingest.x.rules import Rule
from kibun.ingest.x_posts import MalformedPostError, parse_post
from kibun.store.database import Database
from kibun.store.x import record_edits

logger = logging.getLogger(__name__)


def take_in(
    deliveries: Iterable[tuple[Any, Sequence[Rule]]], budget: Budget, database: Database, languages: Collection[str]
) -> list[Post]:
    """Each delivery is a post object and the rules that it matched. All are charged, whether or not they are kept."""
    posts, parts, edits = [], [], {}
    for data, rules in deliveries:
        matched = [rule.part for rule in rules]
        parts.append(TOPICS if TOPICS in matched or not matched else max(matched, key=budget.left))
        try:
            found = parse_post(data)
        except MalformedPostError as error:
            logger.warning("X: skipped a post because %s", error)
            continue
        feeds = dict.fromkeys(feed for rule in rules if rule.fits(found.text) for feed in rule.feeds)
        if feeds and in_languages(found.text, [found.lang] if found.lang else [], languages):
            posts.append(found.to_post(tuple(feeds)))
            if found.id != found.first_id:
                edits[found.id] = posts[-1].key
    if edits:
        record_edits(database, edits)
    budget.charge(parts)
    return posts
