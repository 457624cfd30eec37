import shutil

import pytest
from msgspec.structs import replace
from sqlalchemy import func, select, update

from kibun.errors import KibunError
from kibun.models import registry
from kibun.models.bundle import publish
from kibun.models.card import STARTER_FOLDER, read_card, write_card
from kibun.models.loading import load_scorer
from kibun.settings import load_settings
from kibun.store.bundles import set_active
from kibun.store.database import open_database
from kibun.store.schema.bundles import bundle_chunks
from tests.services.server import wait_until


@pytest.fixture
def database(database_url):
    with open_database(load_settings()) as database:
        yield database


@pytest.fixture
def add(database, tmp_path):
    def add(name, *, whole=True):
        folder = shutil.copytree(
            STARTER_FOLDER, tmp_path / name, ignore=None if whole else shutil.ignore_patterns("*.onnx")
        )
        write_card(replace(read_card(folder), name=name), folder)
        publish(database, "emotion", name, folder, automatic=True)

    return add


def test_the_active_model_is_loaded_and_a_damaged_cache_is_fetched_again(database, add):
    add("second")
    registry.use_model(database, load_settings(), "second")
    (load_scorer().folder / "network.onnx").write_bytes(b"damaged")
    assert load_scorer().score(["楽しい"]).model[0] == "second"


def test_a_corrupt_bundle_cannot_be_chosen_and_leaves_the_old_one_serving(database, add, caplog):
    active = registry.ActiveModel(database, load_settings())
    add("corrupt")
    with database.write() as connection:
        connection.execute(update(bundle_chunks).where(bundle_chunks.c.position == 1).values(content=b"damaged"))
    with pytest.raises(KibunError, match="corrupt"):
        registry.use_model(database, load_settings(), "corrupt")
    set_active(database, "emotion", "corrupt", alone=True)
    wait_until(lambda: active.scorer() and "Still scoring" in caplog.text, "the failed swap")
    assert active.scorer().folder == STARTER_FOLDER


def test_old_automatic_bundles_lose_their_files_but_keep_their_cards(database, add):
    for name in "abcdef":
        add(name, whole=False)
        if name not in "ef":
            set_active(database, "emotion", name, alone=True)
    registry.prune_models(database, load_settings())
    assert [entry.name for entry in registry.list_models(database) if entry.pruned] == ["a", "e"]
    with database.read() as connection:
        assert connection.scalar(select(func.count(bundle_chunks.c.bundle_id.distinct()))) == 4
    with pytest.raises(KibunError, match="pruned"):
        load_scorer("a")
