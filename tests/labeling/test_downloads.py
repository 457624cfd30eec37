import pytest

from kibun.errors import KibunError
from kibun.labeling.downloads import EMOTAG, PUBLICATIONS, download, locate
from kibun.settings import load_settings


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file


@pytest.mark.parametrize("name", [EMOTAG, "jrte/pn.tsv"])
def test_a_published_file_passes_its_pinned_hash_and_is_downloaded_once(publisher, corpora, name):
    content = (corpora / name).read_bytes()
    published = put(publisher.folder / PUBLICATIONS[name].address, content)
    assert locate(name, load_settings()).read_bytes() == content
    published.unlink()
    assert locate(name, load_settings()).read_bytes() == content


def test_a_git_blob_hash_is_checked_as_git_computes_it(publisher, tmp_path):
    put(publisher.folder / "hello", b"hello\n")
    download(f"{publisher.url}/hello", "git:ce013625030ba8dba906f756967f9e9ca394464a", tmp_path / "new" / "kept")
    assert (tmp_path / "new" / "kept").read_bytes() == b"hello\n"


@pytest.mark.parametrize("name", PUBLICATIONS)
def test_a_file_that_fails_its_hash_is_not_kept(publisher, home, name):
    put(publisher.folder / PUBLICATIONS[name].address, b"something else")
    with pytest.raises(KibunError, match="does not match its checksum"):
        locate(name, load_settings())
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_the_users_folder_comes_first(home, tmp_path, caplog):
    put(home / "data" / EMOTAG, b"downloaded")
    own = put(tmp_path / "data" / EMOTAG, b"own")
    assert locate(EMOTAG, load_settings(data=tmp_path / "data")) == own
    assert caplog.text == ""


def test_offline_the_licence_is_shown_and_the_error_says_which_file_to_put_where(publisher, home, caplog):
    publisher.shutdown()
    publisher.server_close()
    with pytest.raises(KibunError) as raised:
        locate("wrime/wrime-ver2.tsv", load_settings())
    assert PUBLICATIONS["wrime/wrime-ver2.tsv"].address in str(raised.value)
    assert str(home / "data" / "wrime" / "wrime-ver2.tsv") in str(raised.value)
    assert "CC BY-NC-ND 4.0: for non-commercial use only" in caplog.text


def test_an_unpublished_file_must_be_supplied(tmp_path):
    with pytest.raises(KibunError, match="no address") as raised:
        locate("labelled/real.tsv", load_settings(data=tmp_path))
    assert str(tmp_path / "labelled" / "real.tsv") in str(raised.value)
