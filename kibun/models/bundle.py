"""Moving a bundle, which is a flat folder of files, between the database and a cache on disk named by its hash."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kibun.errors import KibunError
from kibun.models.card import CARD_FILE
from kibun.settings import Settings
from kibun.store.bundles import Bundle, Chunk, Kind, add_bundle, list_bundles, read_chunks
from kibun.store.database import Database

_CHUNK_BYTES = 4 * 2**20


def digest_of(folder: Path) -> str:
    digest = hashlib.sha256()
    for chunk in _chunks(folder):
        digest.update(chunk.file.encode() + chunk.content)
    return digest.hexdigest()


def publish(
    database: Database, kind: Kind, name: str, folder: Path, *, verdict: str | None = None, automatic: bool = False
) -> None:
    """Store a folder that has a `card.json`. Readers see all of it or none."""
    card = (folder / CARD_FILE).read_text("utf-8")
    add_bundle(
        database, kind, name, _chunks(folder), digest=digest_of(folder), card=card, verdict=verdict, automatic=automatic
    )


def fetch(database: Database, settings: Settings, bundle: Bundle) -> Path:
    """Return a folder whose files match the bundle's hash, from the cache if it is there and whole."""
    cache = settings.home / "models"
    folder = cache / _cache_name(bundle)
    if folder.is_dir() and digest_of(folder) == bundle.digest:
        return folder
    if bundle.pruned:
        raise KibunError(
            f"The files of {bundle.name} were pruned. Choose a model that `kibun models list` shows as kept."
        )
    shutil.rmtree(folder, ignore_errors=True)
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache, prefix=".") as scratch:
        partial = Path(scratch) / "bundle"
        partial.mkdir()
        for chunk in read_chunks(database, bundle):
            with (partial / Path(chunk.file).name).open("ab") as file:
                file.write(chunk.content)
        if digest_of(partial) != bundle.digest:
            raise KibunError(f"The stored files of {bundle.name} are corrupt. Train it again, or use another model.")
        # Another process may have got there first, with the same files.
        with suppress(OSError):
            partial.rename(folder)
    tidy_cache(database, settings)
    return folder


def tidy_cache(database: Database, settings: Settings) -> None:
    """Drop cached folders whose bundles are gone from the database."""
    kept = {
        _cache_name(bundle)
        for bundle in (*list_bundles(database, "emotion"), *list_bundles(database, "tagger"))
        if not bundle.pruned
    }
    for folder in (settings.home / "models").glob("[0-9a-f]" * 32):
        if folder.name not in kept:
            shutil.rmtree(folder, ignore_errors=True)


def _cache_name(bundle: Bundle) -> str:
    # Hashed again, so that no value in a database can name a path.
    return hashlib.sha256(bundle.digest.encode()).hexdigest()[:32]


def _chunks(folder: Path) -> Iterator[Chunk]:
    for path in sorted(filter(Path.is_file, folder.iterdir()), key=lambda path: path.name):
        with path.open("rb") as file:
            position = 0
            while content := file.read(_CHUNK_BYTES):
                yield Chunk(path.name, position, content)
                position += 1
