"""The rules that choose posts from X, and keeping them in step with those that X holds for the stream."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import tweepy

from kibun.emojis import REPRESENTATIVE_EMOJI, find_emoji
from kibun.errors import KibunError
from kibun.events import Feed
from kibun.ingest.x.budget import TOPICS
from kibun.ingest.x.client import Access
from kibun.ingest.x.translate import pack, quote, translate, units
from kibun.settings import Settings

logger = logging.getLogger(__name__)

MAX_RULE_LENGTH = 512
"""The limit of search. The stream's is twice that, but each rule serves both."""
EMOJI_FEED = Feed("x:emoji", by_emoji=True, live=True)
_TAG_PREFIX = "kibun:"

# The emoji of EmoTag1200 (Shoeb and de Melo 2020), each under the emotion that it represents or is rated highest for.
ALL_EMOJI = {
    "joy": "🌈🌚🌞🌟🌷🌸🌺🍀🍕🍻🎀🎈🎉🎤🎧🎵🎶👅👏👑💃💋💐💕💖💗💘💙💚💛💜"
    "💞💪💫💯😀😁😂😃😄😆😇😊😋😌😍😎😘😚😛😜😝😹😻🙌☀☺♥✌✨❤⭐",
    "sadness": "💔💦😔😞😢😥😩😪😫😭",
    "anticipation": "🌙🍃🎥👀👇👈👉👋💁💤💭💰📷😅😈😏😐😕😬🙋↪▶☝⚽✈✊❄",
    "surprise": "🔴🙈‼⚡❗",
    "anger": "💥🔥🔫😠😡😤⬅",
    "fear": "👻💀😓😟😨😰😱😳😶🙊",
    "disgust": "👎💩😑😒😖😣😴😷🙅❌",
    "trust": "🌹👊👌👍💎💓🔞😉😙🙆🙏↩◀☑♻✅✋✔➡",
}


class Rule(NamedTuple):
    value: str
    part: str
    """Of the budget."""
    feeds: tuple[Feed, ...]

    def fits(self, text: str) -> bool:
        """X also matches the post that a post quotes, so an emoji rule may deliver a text without its emoji."""
        return self.part == TOPICS or not set(find_emoji(self.value)).isdisjoint(find_emoji(text))


def build_rules(settings: Settings, topics: Mapping[str, str]) -> list[Rule]:
    """Return the rules for topics (queries by name), then those for emoji."""
    (languages,) = pack([f"lang:{language}" for language in settings.languages], MAX_RULE_LENGTH)
    filters = f" {languages} -is:retweet"
    room = MAX_RULE_LENGTH - units(filters)

    # X refuses two rules of one value, so topics that come to the same share it.
    feeds: dict[str, list[Feed]] = {}
    for name, query in topics.items():
        clauses = translate(query, room)
        if not clauses:
            logger.warning("X cannot search for the topic %r: each of its alternatives needs a word to look for", name)
        for clause in clauses:
            feeds.setdefault(clause + filters, []).append(Feed(f"x:topic:{name}", live=True))
    rules = [Rule(value, TOPICS, tuple(each)) for value, each in feeds.items()]

    chosen = {"representative": REPRESENTATIVE_EMOJI, "all": ALL_EMOJI, "none": {}}[settings.x_emoji]
    for emotion, emojis in chosen.items():
        values = [clause + filters for clause in pack(list(map(quote, emojis)), room)]
        rules += [Rule(value, emotion, (EMOJI_FEED,)) for value in values if value not in feeds]
    return rules


class StreamRules:
    """X keeps an app's rules between runs. Only those with Kibun's tag are ever changed."""

    def __init__(self, access: Access) -> None:
        self._client = access.client(tweepy.StreamingClient)
        self.installed: Sequence[Rule] | None = None
        self.by_id: dict[str, Rule] = {}
        """Deleted rules stay here, since posts that they matched may still be on their way."""

    def install(self, rules: Sequence[Rule]) -> None:
        first, self.installed = not self.by_id, None
        wanted = {rule.value: rule for rule in rules}
        held = self._client.get_rules().get("data", [])
        unwanted = [each for each in held if each["value"] not in wanted]
        stale = [each["id"] for each in unwanted if str(each.get("tag")).startswith(_TAG_PREFIX)]
        if first and len(stale) < len(unwanted):
            logger.warning("X: this app has other stream rules. Their posts count against the budget, but are not kept")
        if stale:
            self._client.delete_rules(stale)
        if missing := wanted.keys() - {each["value"] for each in held}:
            held += self._add([wanted[value] for value in sorted(missing)])
        self.by_id |= {each["id"]: wanted[each["value"]] for each in held if each["value"] in wanted}
        self.installed = rules

    def _add(self, rules: Sequence[Rule]) -> list[Any]:
        reply = self._client.add_rules([tweepy.StreamRule(rule.value, _TAG_PREFIX + rule.part) for rule in rules])
        if errors := reply.get("errors"):
            raise KibunError(f"X rejects a rule: {str(errors[0])[:800]}. Change or remove the topic that it came from.")
        return list(reply.get("data", []))
