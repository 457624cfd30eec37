import numpy as np

from kibun.labeling.labelled import Labelled
from kibun.learning.slang import find_slang

ANGRY = [0, 0, 0, 0, 1, 0, 0, 0]


def posts(word):
    return Labelled.of(
        (f"{before}{word}{after}", ANGRY)
        for before, after in zip("あいうえおかきくけこ", "さしすせそたちつてと", strict=True)
    )


def test_a_word_is_found_whole_with_what_its_emoji_suggest():
    words = find_slang(posts("ズモペる"), np.zeros((10, 8)), "")
    assert list(words) == ["ズモペる"]
    assert words["ズモペる"].argmax() == 4


def test_a_familiar_word_or_a_feeling_already_scored_teaches_no_word():
    assert not find_slang(posts("ほしぞら"), np.zeros((10, 8)), "ほしぞら or 珈琲")
    assert not find_slang(posts("ズモペる"), np.tile(ANGRY, (10, 1)) * 0.5, "")
