"""Which posts a source keeps."""

import re
from collections.abc import Collection, Iterable, Iterator
from threading import Event as Flag

from msgspec.structs import replace

from kibun.emojis import has_emoji
from kibun.events import Checkpoint, Event, Feed, Gap, Post
from kibun.ingest.source import Source
from kibun.language import language_of
from kibun.store.sources import EMOJI_SUFFIX
from kibun.text import remove_links

_KANA = re.compile("[ぁ-ゖァ-ヺｦ-ﾝ]")
_MIN_KANA_SHARE = 0.2


def in_languages(text: str, tags: Iterable[str], languages: Collection[str]) -> bool:
    """Judge a post by its script and by its language tags, which clients set and often get wrong."""
    tagged = {tag.partition("-")[0].lower() for tag in tags}
    if not tagged.isdisjoint(languages):
        return language_of(text) in (None, *languages)
    if "ja" in languages and _rich_in_kana(text):
        return True
    # Languages that share an alphabet are easily confused in a short post, so there the script never overrules a tag.
    others = set(languages) - {"ja"}
    return bool(others) and not tagged and language_of(text) in others


def _rich_in_kana(text: str) -> bool:
    """More than the odd kana that other languages borrow, as in ¯\\_(ツ)_/¯ or a Chinese の."""
    kana = len(_KANA.findall(text))
    return kana > 1 and kana >= _MIN_KANA_SHARE * sum(map(str.isalpha, remove_links(text)))


def keep_emoji_posts(items: Iterable[Event | Checkpoint | Gap]) -> Iterator[Event | Checkpoint | Gap]:
    """Pass on the posts that hold an emoji, in feeds marked as so selected, and all that is not a post."""
    for item in items:
        if not isinstance(item, Post):
            yield item
        elif has_emoji(item.text):
            yield replace(item, feeds=tuple(map(_emoji_feed, item.feeds)))


def _emoji_feed(feed: Feed) -> Feed:
    return feed if feed.by_emoji else Feed(feed.name + EMOJI_SUFFIX, by_emoji=True, live=feed.live)


class EmojiOnly:
    """A source's posts with emoji. Its name gives it its own cursor, so that a full read later misses nothing."""

    def __init__(self, source: Source, name: str | None = None) -> None:
        self._source = source
        self.name = name or source.name + EMOJI_SUFFIX
        self.live = source.live

    def read(self, cursor: str | None, stop: Flag) -> Iterator[Event | Checkpoint | Gap]:
        return keep_emoji_posts(self._source.read(cursor, stop))
