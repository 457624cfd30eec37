import numpy as np
import pytest

from kibun.errors import KibunError
from kibun.labeling import public
from kibun.labeling.corpora import read_labelled


def read(tmp_path, content, encoding="utf-8", **options):
    (tmp_path / "labels.csv").write_text(content, encoding)
    return read_labelled(tmp_path / "labels.csv", **options)


def test_japanese_headers_are_read_and_an_empty_cell_is_no_zero(tmp_path):
    labelled = read(tmp_path, "本文,喜び,怒り\nうれしい,３,\nむかつく,0,2\n", "cp932")
    assert labelled.texts == ["うれしい", "むかつく"]
    np.testing.assert_allclose(labelled.values[:, [0, 4, 7]], [[1, np.nan, np.nan], [0, 2 / 3, np.nan]])


@pytest.mark.parametrize(("low", "high", "read_as"), [("0.25", "1", [0.25, 1]), ("0", "1", [0, 2 / 3])])
def test_fractions_and_yes_or_no_labels_keep_their_meaning(tmp_path, low, high, read_as):
    assert read(tmp_path, f"text,joy\nあ,{low}\nい,{high}\n").values[:, 0] == pytest.approx(read_as)


def test_bad_rows_are_reported_by_line_and_the_rest_kept(tmp_path, caplog):
    assert read(tmp_path, "text,joy\nあ,2\nい,5\nう,high\nえ,\n").texts == ["あ"]
    assert "not a number from 0 to 3" in caplog.text
    assert "no label" in caplog.text


def test_wrime_gives_its_readers_a_split_and_real_line_breaks(tmp_path):
    header = "Sentence,Train/Dev/Test,Writer_Sadness,Reader1_Sadness,Reader2_Saddness\n"
    labelled = read(tmp_path, header + "あ\\nい,dev,3,1,0\nう,test,0,3,3\n", split="dev")
    assert labelled.texts == ["あ\nい"]
    assert labelled.readers[:, 0, 1] == pytest.approx([1 / 3, 0])
    assert labelled.values[0, 1] == pytest.approx(1 / 6)


def test_a_file_without_labels_says_what_to_name_them(tmp_path):
    with pytest.raises(KibunError, match="joy, sadness"):
        read(tmp_path, "text,score\nあ,1\n")


def test_the_public_corpora_are_read_whole(corpora):
    jrte = public.read_jrte(corpora / "jrte/pn.tsv", "test")
    assert (len(jrte), jrte.values.sum()) == (553, 553)
    assert len(public.read_xed(corpora / "english/xed/en-annotated.tsv")) == 17_528
    goemotions = public.read_goemotions(corpora / "english/goemotions/dev.tsv")
    thanks = goemotions.take(np.array(["Thank you" in text for text in goemotions.texts]))
    assert sorted(thanks.values.mean(0).argsort()[-2:]) == [0, 7]
