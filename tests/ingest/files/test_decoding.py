import pytest

from kibun.errors import KibunError


@pytest.mark.parametrize("text", ["草", "①", "髙", "～", "ﾜﾛﾀ", "表示", "すき", "(´・ω・｀)"])
@pytest.mark.parametrize("encoding", ["cp932", "utf-8", "utf-16"])
def test_file_of_one_short_post_is_decoded(text, encoding, save, read):
    assert read(save("a.txt", f"{text}\r\n", encoding))[0] == [text]


@pytest.mark.parametrize("encoding", ["cp932", "utf-8"])
def test_japanese_after_a_long_ascii_start_is_decoded(encoding, save, read):
    texts = ["plain words " * 40] * 1000 + ["最後は日本語①"]
    assert read(save("a.txt", "\n".join(texts), encoding)) == (texts, "")


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize(("encoding", "unit"), [("cp932", "表あ"), ("utf-8", "あ😱"), ("utf-16", "😱")])
def test_character_across_the_end_of_the_sample_is_whole(encoding, unit, shift, save, read):
    texts = ["x" * (shift + 1)] + [unit * 400] * 200
    assert read(save("a.txt", "\r\n".join(texts), encoding)) == (texts, "")


def test_other_encoding_needs_the_option(save, read):
    path = save("a.txt", "今日は雨です。傘を忘れた、最悪\n", "euc-jp")
    with pytest.raises(KibunError, match="--encoding"):
        read(path)
    assert read(path, encoding="euc-jp")[0] == ["今日は雨です。傘を忘れた、最悪"]


def test_shift_jis_means_microsofts(save, read):
    assert read(save("a.txt", "①髙", "cp932"), encoding="Shift_JIS")[0] == ["①髙"]


@pytest.mark.parametrize("encoding", ["utf-9", "hex", "utf-16"])
def test_wrong_encoding_name_is_refused(encoding, save, read):
    with pytest.raises(KibunError, match="--encoding"):
        read(save("a.txt", "あい"), encoding=encoding)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", b"a\n\xff\nb"),
        ("a.csv", b"text,id\n\xff,1\na,2\nb,3"),
        ("a.jsonl", b'{"text":"a"}\n{"text":"\xff"}\n{"text":"b"}'),
        ("a.json", b'["a",\n"\xff","b"]'),
    ],
)
def test_damaged_bytes_spoil_only_their_row(name, content, save, read):
    texts, notes = read(save(name, content), encoding="utf-8")
    assert texts == ["a", "b"]
    assert "another encoding (see --encoding), not read (line 2)" in notes
