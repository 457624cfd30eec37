from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kibun.emojis import has_emoji
from kibun.labeling.balancing import balance
from kibun.labeling.distant import Candidate, EmojiRecord, Tally, label_posts

TABLE = {
    "☺": (1, 0, 0, 0, 0, 0, 0, 0.5),
    "😭": (0, 1, 0, 0, 0, 0, 0, 0),
    "‼": (0, 0, 0, 0.9, 0, 0, 0, 0),
    "😙": (0.8, 0, 0, 0, 0, 0, 0, 0.8),
}


def label(*posts, **options):
    tally = Tally()
    candidates = [Candidate(post) if isinstance(post, str) else post for post in posts]
    return list(label_posts(candidates, TABLE, tally, **options)), tally


def test_different_emoji_are_averaged_repeats_count_once_and_all_leave_the_text():
    (record,), _ = label("受かった😭😭😭☺️ありがとう🦆")
    assert record.text == "受かった ありがとう"
    assert record.values == (0.5, 0.5, 0, 0, 0, 0, 0, 0.25)


def test_an_emoji_that_nfkc_would_rewrite_is_found_first():
    (record,), _ = label("まじで‼️")
    assert (record.text, record.emotion) == ("まじで", "surprise")


def test_every_dropped_post_is_counted_under_its_reason():
    records, tally = label(
        "なし",
        "あひる🦆",
        "RT @a: うれしい☺",
        Candidate("うれしい☺", repost=True),
        "@a 😭！ 123 https://example.com",
        "うれしい☺",
        "うれしい！😭 https://example.com",
        *(Candidate(f"その{number}☺", "loud") for number in range(4)),
        *(f"だれかの{number}☺" for number in range(3)),
        author_cap=2,
    )
    assert len(records) == tally.kept == 6
    assert tally.dropped == {
        "with no emoji": 1,
        "with no emoji in the table": 1,
        "reposted": 2,
        "with no words left": 1,
        "duplicated": 1,
        "past the cap of 2 an author": 2,
    }
    assert str(tally).startswith("Kept 6 of 14 posts. Dropped: 2 reposted")


def test_with_representative_emoji_the_others_say_nothing():
    records, _ = label("かなしい😭", "ありがとう😭😙", representative=True)
    assert records == [EmojiRecord("ありがとう", TABLE["😙"], "trust")]


@given(st.lists(st.text(st.characters(exclude_categories=()) | st.sampled_from("あ☺😭\u200d\ufe0f"), max_size=8)))
def test_any_text_is_either_counted_as_dropped_or_labelled_without_its_emoji(texts):
    records, tally = label(*texts)
    assert len(records) + tally.dropped.total() == len(texts)
    assert not any(has_emoji(record.text) for record in records)


def test_balancing_fills_up_to_the_commonest_emotion_and_reports_what_is_short():
    labelled = np.zeros((10, 8), dtype=np.float32)
    labelled[:, 2] = labelled[:6, 0] = labelled[:, 3:] = 1 / 3
    labelled[:, 1] = [0.3] * 5 + [np.nan] * 5
    supply = {"joy": 100, "sadness": 3, "anticipation": 50}
    records = [EmojiRecord(str(n), (0.0,) * 8, emotion) for emotion, count in supply.items() for n in range(count)]

    balanced = balance(iter(records), labelled)
    assert Counter(record.emotion for record in balanced.records) == {"joy": 4, "sadness": 3}
    assert balanced.shortfall == {"sadness": 7}
    assert max(int(record.text) for record in balanced.records) > 3  # Drawn from the whole stream.
    assert balanced == balance(records, labelled) != balance(records, labelled, seed=1)
