import numpy as np
import pytest

from kibun import corpus
from kibun.emojis import REPRESENTATIVE_EMOJI
from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.labeling.tables import JAPANESE_TABLE, derive_table, load_table, read_emoji_table
from kibun.settings import load_settings

JOY, ANGER = np.eye(8)[[0, 4]].tolist()
HEADER = "emoji," + ",".join(EMOTIONS)


def test_the_shipped_table_is_what_the_command_derives_from_the_corpus(kibun, tmp_path):
    kibun("emoji-table", corpus.FOLDER / "posts.tsv", "--output", tmp_path / "table.csv")
    assert read_emoji_table(tmp_path / "table.csv") == read_emoji_table(JAPANESE_TABLE)


def test_by_default_the_japanese_table_supplies_only_what_emotag_lacks(corpora):
    both, emotag, japanese = (load_table(each, load_settings(data=corpora)) for each in ("both", "emotag", "japanese"))
    assert len(emotag) == 150
    assert both["😭"] == emotag["😭"] != japanese["😭"]
    assert all(emoji not in emotag and both[emoji] == japanese[emoji] for emoji in "🥺🙇🥲🤣💢")


def test_each_representative_emoji_is_rated_highest_for_its_emotion(corpora):
    emotag = load_table("emotag", load_settings(data=corpora))
    highest = np.max(list(emotag.values()), axis=0)
    assert [emotag[emoji][column] for column, emoji in enumerate(REPRESENTATIVE_EMOJI.values())] == highest.tolist()


def test_a_rare_emoji_is_drawn_towards_the_mean_and_a_rarer_one_left_out():
    posts = [("😊", JOY)] * 50 + [("😡", ANGER)] * 50 + [("💢", ANGER)] * 3 + [("🦆", JOY)] * 2
    rows = {row["emoji"]: row for row in derive_table(*zip(*posts, ("😊", [np.nan] * 8), strict=True))}
    assert {emoji: row["posts"] for emoji, row in rows.items()} == {"😊": 50, "😡": 50, "💢": 3}
    assert rows["😡"]["anger"] > rows["💢"]["anger"] > rows["💢"]["joy"] > rows["😡"]["joy"]


def test_timid_and_bold_labellers_give_the_same_table():
    texts, bold = ["😊", "😡"] * 3, np.array([JOY, ANGER] * 3)
    assert derive_table(texts, bold) == derive_table(texts, bold / 4)


def test_posts_without_emoji_give_advice_instead_of_a_table():
    with pytest.raises(KibunError, match="emoji left in"):
        derive_table(["うれしい"] * 5, [JOY] * 5)


@pytest.mark.parametrize("content", ["", "text\nhello", f"{HEADER}\n😊,1", f"{HEADER}\n😊,3,0,0,0,0,0,0,0"])
def test_a_file_that_is_no_emoji_table_is_refused(tmp_path, content):
    (tmp_path / "table.csv").write_text(content, encoding="utf-8")
    with pytest.raises(KibunError, match="not an emoji table"):
        read_emoji_table(tmp_path / "table.csv")
