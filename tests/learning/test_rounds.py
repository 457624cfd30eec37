from itertools import count

import numpy as np
import pytest

from kibun.emotions import EMOTIONS
from tests.services.command import Command
from tests.services.server import wait_until
from tests.stream.rows import stored_posts
from tests.tiny_encoders import save_japanese_bert


def test_the_whole_loop_learns_a_word_swaps_under_a_consumer_and_rolls_back(
    kibun, records, kafka, postgres_url, slang_posts, quick_refresh, tmp_path, monkeypatch
):
    monkeypatch.setenv("KIBUN_DATABASE", postgres_url)
    numbers = count()

    def send_a_post():
        text = f"ズモペる {next(numbers)}"
        (tmp_path / "probe.txt").write_text(text, "utf-8")
        kibun("ingest", tmp_path / "probe.txt")
        return wait_until(lambda: [post for post in stored_posts().values() if post.text == text], "the post")[0]

    def scored_by(model):
        return wait_until(lambda: (post := send_a_post()).model == model and post, f"a post scored by {model}")

    # The consumer has a home of its own, as it would on another machine.
    with Command("consume", home=tmp_path / "elsewhere") as consumer:
        kibun("ingest", slang_posts)
        consumer.wait_for(lambda: len(stored_posts()) == 120, "the posts")
        assert sum("ズモペる" in each["text"] for each in records("label", "--table", "japanese")) == 30
        before = send_a_post()

        assert "Passed the gate" in kibun("train", quick_refresh).stdout
        starter, trained = records("models", "list")
        assert (starter["active"], trained["active"], trained["gate"]) == (False, True, "passed")
        after = scored_by(trained["name"])
        assert after.scores["anger"] > max(0.2, 5 * before.scores["anger"])
        kibun("rescore")
        assert {post.model for post in stored_posts().values()} == {trained["name"]}

        kibun("models", "use", "starter")
        scored_by(starter["name"])
        assert consumer.stop() == 0
    assert len(stored_posts()) == 120 + next(numbers)


def test_a_word_among_happy_comments_is_learnt_at_no_cost_to_anger(kibun, records, corpora, slang_posts, monkeypatch):
    monkeypatch.setenv("KIBUN_DATA", str(corpora))
    kibun("import", corpora / "posts/video-comments.tsv", slang_posts)
    assert "Passed the gate" in kibun("train").stdout
    assert records("score", "--text", "ズモペる")[0]["anger"] > 0.3


def test_a_candidate_trained_on_shuffled_labels_is_refused(kibun, records, diaries, write_labels, quick_refresh):
    shuffled = write_labels(diaries.texts[:800], np.random.default_rng(0).permutation(diaries.values[:800]))
    assert "Refused by the gate" in kibun("train", quick_refresh, "--data", shuffled).stdout
    starter, refused = records("models", "list")
    assert (starter["active"], refused["active"], refused["gate"]) == (True, False, "refused")
    assert "mean r fell" in kibun("models", "show", refused["name"]).stdout

    with Command("train", quick_refresh, "--data", shuffled, "--every", "1s") as periodic:
        periodic.wait_for_output("Nothing is new")
    assert len(records("models", "list")) == 2


@pytest.mark.parametrize("method", ["aug", "sp-mtl"])
def test_a_tiny_bert_is_trained_on_emoji_and_labels_then_served_and_evaluated(
    kibun, records, diaries, write_labels, slang_posts, tmp_path, method
):
    save_japanese_bert(tmp_path / "bert")
    labels = write_labels(diaries.texts[:200], diaries.values[:200])
    kibun("import", slang_posts)
    (tmp_path / "tiny.toml").write_text(
        f"""
        name = "tiny"
        method = "{method}"
        data = [{{ file = "labels.csv" }}]
        tune_on = {{ file = "labels.csv" }}
        emoji = {{ table = "japanese" }}
        teacher = {{ encoder = '{tmp_path / "bert"}', pooling = "cls", epochs = 15, learning_rate = 5e-3 }}
        """,
        "utf-8",
    )
    assert "Short of" in kibun("train", tmp_path / "tiny.toml", "--output", tmp_path / "bundle").stderr
    figures = records("evaluate", labels, "--model", tmp_path / "bundle")
    (r,) = (each for each in figures if (each["measure"], each["emotion"]) == ("r", "mean"))
    assert 0.1 < r["low"] < r["value"] < r["high"]
    assert r["model"].startswith("tiny-")


def test_averaged_teachers_of_two_kinds_are_distilled_into_a_fast_student(
    kibun, records, diaries, write_labels, tmp_path
):
    save_japanese_bert(tmp_path / "bert")
    labels = write_labels(diaries.texts[:400], diaries.values[:400])
    sizes = 'encoder = "recurrent", piece_width = 16, hidden = 16, learning_rate = 1e-2, piece_learning_rate = 1e-2'
    (tmp_path / "fast.toml").write_text(
        f"""
        name = "fast"
        data = [{{ file = "labels.csv" }}]
        tune_on = {{ file = "labels.csv" }}
        pretrained = {{ encoders = ['{tmp_path / "bert"}'] }}
        teacher = {{ {sizes}, epochs = 4, members = 2, ngram_share = 0.3 }}
        co_teacher = {{ encoder = '{tmp_path / "bert"}', members = 2, share = 0.2, learning_rate = 5e-3, dropout = 0 }}
        student = {{ {sizes}, epochs = 6, long_texts = 50, max_tokens = 128 }}
        """,
        "utf-8",
    )
    kibun("train", tmp_path / "fast.toml", "--output", tmp_path / "bundle")
    kibun("models", "use", tmp_path / "bundle")
    assert records("models", "list")[1]["r"] > 0.3
    scores = np.array([[each[name] for name in EMOTIONS] for each in records("score", labels)])
    assert scores.mean(0) == pytest.approx(diaries.values[:400].mean(0), abs=0.003)


def test_a_new_home_has_nothing_to_learn_from(kibun):
    assert "Nothing to learn from yet" in kibun("train").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "nope"], "paper, refresh, starter, wrime"),
        (["train", "--every", "daily"], "such as 24h"),
        (["train", "paper"], "wrime-ver2.tsv"),
        (["models", "use", "nope"], "no model named 'nope'"),
    ],
)
def test_a_mistake_is_explained(kibun, arguments, message):
    assert message in kibun(*arguments, fails=True).stderr
