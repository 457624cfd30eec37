import time
from concurrent.futures import ThreadPoolExecutor

from kibun.clock import now
from kibun.store.posts import PostFilter, read_posts
from tests.ingest.x.server import STREAM, TOKEN


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_run_scores_posts_from_x_until_spent_credit_ends_it_with_a_message(kibun, x, database):
    x.now = now
    kibun("topics", "add", "cafe", "カフェ")

    def stored():
        return list(read_posts(database, PostFilter()))

    def act_as_x():
        try:
            wait_for(lambda: x.stream)
            x.post("カフェが最高でうれしい", editing=x.post("カフェが最高でうれし"))
            wait_for(lambda: [post.text for post in stored()] == ["カフェが最高でうれしい"])
        finally:
            x.refuse(STREAM, 402, "CreditsDepleted")
            x.disconnect()

    with ThreadPoolExecutor() as background:
        acting = background.submit(act_as_x)
        result = kibun("run", "x", "--no-dashboard", fails=True)
    acting.result()
    (post,) = stored()
    assert post.scores["joy"] > post.scores["anger"]
    assert "$5.00 a day" in result.stderr
    assert "Your X credit is spent" in result.stderr
    assert TOKEN not in result.stderr
