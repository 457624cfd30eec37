import pytest
from hypothesis import given
from hypothesis import strategies as st

from kibun.emojis import find_emoji
from kibun.ingest.x.rules import MAX_RULE_LENGTH, build_rules
from kibun.ingest.x.translate import translate, units
from kibun.labeling.downloads import EMOTAG
from kibun.labeling.tables import read_emoji_table
from kibun.matching import fold
from kibun.query import parse_query
from kibun.settings import load_settings
from tests.ingest.x.server import matches


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("ｶﾌｪ", ['"カフェ"']),
        ("カフェ OR かふぇ OR 喫茶", ['("カフェ" OR "かふぇ" OR "喫茶")']),
        ("(値上げ OR 値下げ) カフェ -求人", ['("値上げ" OR "値下げ") "カフェ" -"求人"']),
        ("カフェ NOT (求人 OR バイト)", ['"カフェ" -"求人" -"バイト"']),
        ("カフェ NOT (求人 バイト)", ['"カフェ"']),
        ('from:someone OR 「a"b\\」', ['("from:someone" OR "a\\"b\\\\")']),
        ("NOT 求人", []),
        ("カフェ OR -求人", []),
    ],
)
def test_queries_are_translated_with_every_term_quoted_as_written(query, expected):
    assert translate(query, 400) == expected


WORDS = ["ant", "bee", "cod", "dog", "elk"]
QUERIES = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: (
        inner.map("NOT {}".format)
        | st.builds(
            lambda joint, parts: f"({joint.join(parts)})",
            st.sampled_from([" ", " OR "]),
            st.lists(inner, min_size=2, max_size=3),
        )
    ),
    max_leaves=10,
)


@given(QUERIES, st.integers(8, 120))
def test_a_translation_fits_its_room_and_misses_no_matching_post(query, room):
    clauses = translate(f"fox {query} OR gnu", room)
    assert all(units(clause) <= room for clause in clauses)
    texts = [" ".join(["fox", *(w for bit, w in enumerate(WORDS) if chosen >> bit & 1)]) for chosen in range(32)]
    for position in parse_query(f"fox {query} OR gnu").matches(texts, list(map(fold, texts))):
        assert any(matches(clause, texts[position]) for clause in clauses)
    assert not any(matches(clause, "yak") for clause in clauses)


def test_a_long_topic_is_split_and_each_piece_keeps_its_conditions():
    names = [f"商品{number:03}号" for number in range(200)]
    rules = build_rules(load_settings(x_emoji="none"), {"goods": f"({' OR '.join(names)}) カフェ -求人"})
    assert 1 < len(rules) < 10
    assert all(units(rule.value) <= MAX_RULE_LENGTH for rule in rules)
    assert all(rule.value.endswith('"カフェ" -"求人" lang:ja -is:retweet') for rule in rules)
    assert all(sum(name in rule.value for rule in rules) == 1 for name in names)


def test_topics_with_one_query_share_a_rule_in_every_language():
    (rule,) = build_rules(load_settings(x_emoji="none", languages="ja,en"), {"a": "パン", "b": "ﾊﾟﾝ"})
    assert rule.value == '"パン" (lang:ja OR lang:en) -is:retweet'
    assert [feed.name for feed in rule.feeds] == ["x:topic:a", "x:topic:b"]


def test_all_emoji_are_emotags_150_split_to_fit(corpora):
    rules = build_rules(load_settings(x_emoji="all"), {})
    assert all(units(rule.value) <= MAX_RULE_LENGTH for rule in rules)
    assert sorted(each for rule in rules for each in find_emoji(rule.value)) == sorted(
        read_emoji_table(corpora / EMOTAG)
    )
