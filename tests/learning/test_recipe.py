import numpy as np
import pytest

from kibun import corpus
from kibun.errors import KibunError
from kibun.learning.material import Material
from kibun.learning.recipe import BUILT_IN, Data, Recipe, Teacher, load_recipe
from kibun.models.training.lexicon import Knowledge
from kibun.settings import load_settings


@pytest.mark.parametrize("name", [file.stem for file in BUILT_IN.glob("*.toml")])
def test_each_built_in_recipe_is_valid(name):
    assert load_recipe(name)[0].name == name


def test_a_misspelt_key_is_named(tmp_path):
    (tmp_path / "mine.toml").write_text('name = "mine"\nteacher = { encoder = "recurrent", epoch = 1 }')
    with pytest.raises(KibunError, match="unknown field `epoch`"):
        load_recipe(str(tmp_path / "mine.toml"))


def test_labels_kept_by_hash_find_their_texts(tmp_path):
    (tmp_path / "texts.txt").write_text("うれしい\nかなしい\n", "utf-8")
    header = "hash\tjoy\tsadness\tanticipation\tsurprise\tanger\tfear\tdisgust\ttrust\n"
    (tmp_path / "labels.tsv").write_text(header + corpus.text_hash("かなしい") + "\t0\t3" + "\t0" * 6)
    data, texts = Data(file="labels.tsv", reader="hashes"), Data(file="texts.txt")
    recipe = Recipe(name="mine", data=(data,), unlabelled=(texts,), teacher=Teacher(encoder="recurrent"))
    labelled = Material(recipe, tmp_path, load_settings()).labelled()
    assert (labelled.texts, labelled.values[0].tolist()) == (["かなしい"], [0, 1, 0, 0, 0, 0, 0, 0])


def test_a_word_starts_near_its_other_spellings_and_far_from_other_words():
    knowledge = Knowledge.gather(["うれしかった", "電車が嬉しい"], "ja_ginza", [])
    kana, kanji, train = (
        knowledge.features[knowledge.tokenizer.token_to_id(each)] for each in ("うれしかっ", "嬉しい", "電車")
    )
    assert np.corrcoef(kana, kanji)[0, 1] > 0.95
    assert np.corrcoef(kana, train)[0, 1] < 0.3


def test_no_minimal_pair_is_in_the_corpus():
    rows = (corpus.FOLDER.parents[1] / "benchmarks/minimal_pairs.tsv").read_text("utf-8").splitlines()[1:]
    lines = (line for file in corpus.FOLDER.glob("*.tsv") for line in file.read_text("utf-8").splitlines())
    assert not {text for row in rows for text in row.split("\t")[2:]} & {line.split("\t")[0] for line in lines}
