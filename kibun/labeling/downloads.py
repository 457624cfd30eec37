"""Finding the outside data that Kibun may not ship: in the user's folder, or at its publisher's pinned address."""

import hashlib
import logging
from pathlib import Path
from typing import NamedTuple

import pooch

from kibun.errors import KibunError
from kibun.settings import Settings

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 30


class Publication(NamedTuple):
    address: str
    """Repository, commit and path, under the `download_url` setting."""
    checksum: str
    """`sha256:<hex>`, or `git:<hex>` for git's hash of the blob."""


EMOTAG = "emotag/EmoTag1200-scores.csv"
PUBLICATIONS = {
    EMOTAG: Publication(
        "abushoeb/EmoTag/37d27757d90965d9a9b8a4ff712fe6533e9bb544/data/EmoTag1200-scores.csv",
        "sha256:9c154a7dcd1098ebacbf361a4658e383d2107061d7d92421d14f8a102b74491d",
    ),
    "jrte/pn.tsv": Publication(
        "megagonlabs/jrte-corpus/fa164496fccfa393cd400cd86b96efeea62d69d2/data/pn.tsv",
        "sha256:7c3ab858d2b4e72563718d80bebc5fd75daf59c91993e712be45f2014c664c1f",
    ),
    "wrime/wrime-ver2.tsv": Publication(
        "ids-cv/wrime/1ae1122d19545ef5a26a0e1a5bc490faeb96b0ea/wrime-ver2.tsv",
        "git:d2e6080cea7e6a8c76148716c12521a276671a77",
    ),
}
_NON_COMMERCIAL = {
    "wrime": "WRIME (Kajiwara et al. 2021) is licensed CC BY-NC-ND 4.0",
    "jrte": "The JRTE corpus (Hayashibe 2020, Recruit) is licensed CC BY-NC-SA 4.0",
}


def locate(relative_path: str, settings: Settings) -> Path:
    """Return a data file such as `jrte/pn.tsv`: from KIBUN_DATA, or from the home folder, downloading it once."""
    if licence := _NON_COMMERCIAL.get(relative_path.partition("/")[0]):
        logger.warning("%s: for non-commercial use only.", licence)
    in_home = settings.home / "data" / relative_path
    places = [settings.data.expanduser() / relative_path, in_home] if settings.data else [in_home]
    for place in places:
        if place.is_file():
            return place

    where = str(places[0]) if settings.data else f"{in_home}, or as {relative_path} in a folder named by KIBUN_DATA"
    publication = PUBLICATIONS.get(relative_path)
    if publication is None:
        raise KibunError(f"{relative_path} was not found, and Kibun has no address for it. Put your copy at {where}.")
    url = f"{str(settings.download_url).rstrip('/')}/{publication.address}"
    try:
        download(url, publication.checksum, in_home)
    except (OSError, ValueError) as error:
        cause = "it does not match its checksum" if type(error) is ValueError else type(error).__name__
        raise KibunError(f"Could not download {url} ({cause}). Fetch it another way and put it at {where}.") from None
    return in_home


def download(url: str, checksum: str, target: Path) -> None:
    """Save a file whole and checked, or not at all. Raises ValueError if it does not match its checksum."""
    by_git = checksum.startswith("git:")

    def fetch(url: str, partial_file: str, cache: pooch.Pooch) -> None:
        pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(url, partial_file, cache)
        # pooch checks plain digests, but knows nothing of git's.
        if by_git and f"git:{_blob_hash(Path(partial_file))}" != checksum:
            raise ValueError(f"{url} does not match {checksum}")

    registry = {target.name: None if by_git else checksum}
    pooch.Pooch(target.parent, "", registry, urls={target.name: url}).fetch(target.name, downloader=fetch)


def _blob_hash(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.sha1(b"blob %d\0" % file.stat().st_size)).hexdigest()
