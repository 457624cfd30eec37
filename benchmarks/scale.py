"""How Kibun scales: import rate, size, and the time of pages, searches and explanations as a database fills.

    python -m benchmarks.scale 500000 5000000 20000000 [--postgres]

One database grows through each size by the real write path, with twenty topics, and is measured at each. The bundled
corpus is scored once beforehand, so its texts repeat. Keys are hashes, as an import's are, which is the hardest case
for the indexes. The database lies in TMPDIR, which needs about a gigabyte for each million posts.
"""

import argparse
import logging
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from unittest.mock import patch

import streamlit as st
from streamlit.testing.v1 import AppTest

from benchmarks.sandbox import finish, sandbox, stored
from benchmarks.scale_traffic import Filler
from kibun import dashboard
from kibun.insight.alerts import list_alerts, replay
from kibun.insight.explain import explain
from kibun.insight.topics import add_topic
from kibun.progress import progress
from kibun.settings import Settings
from kibun.store.database import Database
from kibun.store.posts import ALL_FEEDS, PostFilter, count_posts
from kibun.store.topics import list_topics
from kibun.store.totals import database_bytes
from kibun.words import keywords
from tests.services.postgres import Postgres

TOPICS = 20
IMPORTED_POSTS = 100_000
"""Enough to span several checkpoints of the log."""
_PAGES = ("now", "topics", "alerts", "posts", "try_it", "health")
_RUNS = 3

Figures = dict[str, float]
"""By name, with the unit in brackets."""


def run(settings: Settings, database: Database, sizes: list[int], posts_a_day: int) -> dict[int, Figures]:
    filler = Filler(database, posts_a_day, texts=sizes[0])
    for number, query in enumerate(_topic_queries(filler.texts)):
        add_topic(database, f"topic {number:02}", query)
    imported = min(IMPORTED_POSTS, sizes[0] // 4)
    empty_rate = _import_rate(settings, filler, imported)
    results = {}
    for size in sizes:
        filler.fill_to(size - imported)
        with progress("Evaluating alerts") as advance:
            replay(database, advance)
        rate = _import_rate(settings, filler, imported)
        results[stored(database)] = figures = {
            "kibun import (posts/s)": rate,
            "The same into an empty database (posts/s)": empty_rate,
            "Import against empty (ratio)": rate / empty_rate,
            "Size (bytes a post)": database_bytes(database) / stored(database),
            **_time_pages(database),
            **_time_queries(database, filler),
        }
        print(f"{size:,}: {figures}", file=sys.stderr)
    return results


def _topic_queries(texts: list[str]) -> list[str]:
    """Three of the commonest words each, so that topics match more posts than most real ones do."""
    common = [word for word, _ in Counter(word for text in texts for word in keywords(text)).most_common(3 * TOPICS)]
    return [" OR ".join(f'"{word}"' for word in common[first::TOPICS]) for first in range(TOPICS)]


def _import_rate(settings: Settings, filler: Filler, posts: int) -> float:
    """Of the whole command, with its start-up, scoring and alerts."""
    file = filler.write_file(settings.home / "posts.jsonl", posts)
    began = time.perf_counter()
    finish("import", file)
    return posts / (time.perf_counter() - began)


def _time_pages(database: Database) -> Figures:
    """Each page as it first opens, with nothing cached, up to the point where a browser would draw it."""
    # The test runner would otherwise search the installed packages for components each time.
    with patch("streamlit.components.v2.manifest_scanner.scan_component_manifests", list):
        app = AppTest.from_file(Path(dashboard.__file__).with_name("app.py"), default_timeout=3600).run()

        def visit(page: str, **query: str) -> None:
            st.cache_data.clear()
            app.query_params = query
            if app.switch_page(f"views/{page}.py").run().exception:
                raise RuntimeError(f"The page {page} failed: {app.exception[0].message}")

        figures = {f"Page: {page.replace('_', ' ')} (s)": _seconds(partial(visit, page)) for page in _PAGES}
        if newest := list_alerts(database, limit=1):
            figures["Page: the newest alert (s)"] = _seconds(partial(visit, "alerts", alert=str(newest[0].id)))
    return figures


def _time_queries(database: Database, filler: Filler) -> Figures:
    topic = list_topics(database)[0]
    day = PostFilter(start=filler.now - timedelta(days=1), end=filler.now, feed_id=ALL_FEEDS)
    jobs = {
        "Search a day for a rare word": partial(count_posts, database, replace(day, query="イオン")),
        "Search a day for three common words": partial(count_posts, database, replace(day, query=topic.query)),
        "Explain an hour of all posts": partial(explain, database, replace(day, start=filler.now - timedelta(hours=1))),
        "Explain a day of a topic": partial(explain, database, replace(day, topic_id=topic.id)),
    }
    return {f"{name} (s)": _seconds(job) for name, job in jobs.items()}


def _seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(_RUNS):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def _print_table(results: dict[int, Figures]) -> None:
    print("| Posts |", " | ".join(f"{size:,}" for size in results), "|")
    print("|---" * (len(results) + 1) + "|")
    for name in dict.fromkeys(name for figures in results.values() for name in figures):
        values = (figures.get(name) for figures in results.values())
        cells = ("–" if value is None else f"{value:,.{2 if value < 100 else 0}f}" for value in values)
        print(f"| {name} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", type=int, nargs="+", help="numbers of posts at which to measure")
    parser.add_argument("--posts-a-day", type=int, default=480_000, help="by default, about Japanese Bluesky's")
    parser.add_argument("--postgres", action="store_true", help="use a throwaway PostgreSQL server, not SQLite")
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # Streamlit warns at every step that no server is running.
    with ExitStack() as stack:
        chosen = {"database": stack.enter_context(Postgres()).new_database()} if options.postgres else {}
        settings, database = stack.enter_context(sandbox(None, **chosen))
        _print_table(run(settings, database, sorted(set(options.sizes)), options.posts_a_day))


if __name__ == "__main__":
    main()
