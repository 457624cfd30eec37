"""Finding a model by name or folder."""

import os
from pathlib import Path

from kibun.home import home_folder
from kibun.models.card import CARD_FILE, STARTER_FOLDER, is_starter
from kibun.models.scorer import Scorer


def load_scorer(name_or_path: str | os.PathLike[str] | None = None, threads: int | None = None) -> Scorer:
    """Load the named model, the bundle in a folder, or by default the active model. Creates no database."""
    if name_or_path is None:
        if _nothing_is_set_up():
            return Scorer(STARTER_FOLDER, threads)
    elif isinstance(name_or_path, str) and is_starter(name_or_path):
        return Scorer(STARTER_FOLDER, threads)
    elif isinstance(name_or_path, os.PathLike) or (Path(name_or_path).expanduser() / CARD_FILE).is_file():
        return Scorer(Path(name_or_path).expanduser(), threads)

    # Settings and SQL take half a second to import, which the cases above are spared.
    from kibun.models.registry import find_folder
    from kibun.settings import load_settings

    settings = load_settings(threads=threads)
    return Scorer(find_folder(settings, None if name_or_path is None else str(name_or_path)), settings.threads)


def _nothing_is_set_up() -> bool:
    variables = {name.upper() for name in os.environ if name.upper().startswith("KIBUN_")}
    files = (home_folder() / name for name in ("kibun.db", "kibun.toml"))
    return variables <= {"KIBUN_HOME", "KIBUN_DATA"} and not any(file.exists() for file in files)
