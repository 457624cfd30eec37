import msgspec
from hypothesis import given
from hypothesis import strategies as st

from kibun.events import Feed
from kibun.ingest.x.budget import TOPICS, Budget
from kibun.ingest.x.intake import take_in
from kibun.ingest.x.rules import Rule

RULE = Rule('"あ"', TOPICS, (Feed("x:topic:a", live=True),))
SOUND = {"id": "2100000000000000002", "text": "あるある", "lang": "ja", "created_at": "2027-01-02T03:00:00.000Z"}
FIELDS = st.sampled_from([*SOUND, "edit_history_tweet_ids", "note_tweet", "referenced_tweets", "author_id"])
ODD_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("あ1&;\u200d\x00"), max_size=20)
ANY_JSON = st.recursive(
    st.none() | st.integers() | ODD_TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=2),
    max_leaves=4,
)


def test_a_damaged_post_is_paid_for_and_does_not_hold_up_the_next(database, clock):
    budget = Budget(database, 10_000, clock().date())

    @given(ANY_JSON | st.dictionaries(FIELDS, ANY_JSON, max_size=2).map(SOUND.__or__))
    def check(damaged):
        before = budget.spent
        posts = take_in([(damaged, [RULE]), (SOUND, [RULE])], budget, database, ["ja"])
        assert posts[-1].text == SOUND["text"]
        assert budget.spent == before + 2
        assert msgspec.json.encode(posts)

    check()


def test_emoji_may_use_their_share_and_topics_all_that_is_left(database, clock):
    budget = Budget(database, 100, clock().date())
    budget.emoji_share = 0.1
    budget.charge(["joy", "joy", "sadness"])
    assert [budget.left(part) for part in ("joy", "sadness", "fear", TOPICS)] == [0, 1, 2, 97]
    budget.charge(["anger", "disgust", "trust"] * 2)
    assert budget.left("fear") == 1
    budget.charge([TOPICS] * 91)
    assert budget.left("fear") == budget.left(TOPICS) == 0
