"""The posts from whose labels the model would learn most."""

from itertools import chain

from kibun.emotions import EMOTIONS
from kibun.store.corrections import list_corrections
from kibun.store.database import Database
from kibun.store.models import scoring_models
from kibun.store.posts import PostFilter, StoredPost, read_posts

_POSTS_CONSIDERED = 5000


def worth_labelling(database: Database, chosen: PostFilter, limit: int = 20) -> list[StoredPost]:
    """Return recent, uncorrected, distinct posts that score nearest a threshold, taking each emotion in turn.

    The turns give rare emotions, where the model is weakest, as many posts as common ones.
    """
    recent = list(read_posts(database, chosen, newest_first=True, limit=_POSTS_CONSIDERED))
    thresholds = dict(scoring_models(database).values())
    seen = {correction.text for correction in list_corrections(database)}
    candidates = [(post, post.scores) for post in recent if post.scores and post.text and not post.repost]

    def nearest(index: int) -> list[StoredPost]:
        ranked = sorted(candidates, key=lambda each: abs(each[1][EMOTIONS[index]] - thresholds[each[0].model][index]))
        return [post for post, _ in ranked]

    offered: dict[object, StoredPost] = {}
    for post in chain.from_iterable(zip(*map(nearest, range(len(EMOTIONS))), strict=True)):
        if len(offered) == limit:
            break
        if post.text not in seen:
            offered.setdefault(post.fingerprint or post.text, post)
    return list(offered.values())
