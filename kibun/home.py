"""Where Kibun keeps its database, models and settings."""

import os
from pathlib import Path


def home_folder() -> Path:
    return Path(os.environ.get("KIBUN_HOME") or "~/.kibun").expanduser().absolute()
