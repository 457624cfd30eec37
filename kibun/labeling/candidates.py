"""Where posts to label come from."""

from collections.abc import Iterator

from kibun.ingest.files import Table
from kibun.labeling.distant import Candidate
from kibun.store.database import Database
from kibun.store.posts import PostFilter, read_posts


def stored_candidates(database: Database) -> Iterator[Candidate]:
    """Newest first, so that a reader who stops early, or caps an author, keeps the most recent."""
    for post in read_posts(database, PostFilter(), newest_first=True):
        if post.text is not None:
            yield Candidate(post.text, post.author, post.repost)


def file_candidates(table: Table) -> Iterator[Candidate]:
    for row in table:
        if row.x_post:
            yield Candidate(row.text, row.x_post.author, row.x_post.repost)
        else:
            yield Candidate(row.text, row.author)
