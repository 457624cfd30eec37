"""Settings: `kibun.toml` in the home folder, then `KIBUN_*` variables, then options."""

import os
import tomllib
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, TomlConfigSettingsSource

from kibun.errors import KibunError
from kibun.home import home_folder
from kibun.settings.alerts import AlertSettings
from kibun.settings.dashboard import DashboardSettings
from kibun.settings.sources import SourceSettings
from kibun.settings.stream import StreamSettings


class Settings(SourceSettings, StreamSettings, AlertSettings, DashboardSettings, BaseSettings):
    model_config = SettingsConfigDict(env_prefix="KIBUN_", env_ignore_empty=True, extra="forbid", frozen=True)

    home: Path = Field(default_factory=home_folder)
    database: SecretStr | None = None
    data: Path | None = None
    timezone: ZoneInfo = ZoneInfo("Asia/Tokyo")
    threads: int = Field(default_factory=lambda: os.cpu_count() or 1, ge=1)
    retention_days: int | None = Field(default=None, ge=1)

    @property
    def database_url(self) -> str:
        return self.database.get_secret_value() if self.database else f"sqlite:///{self.home / 'kibun.db'}"

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls, home_folder() / "kibun.toml")


def load_settings(**options: Any) -> Settings:
    """Read and validate the settings. Options that are None were not given."""
    file = home_folder() / "kibun.toml"
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise KibunError(f"{file} is not valid TOML in UTF-8 without a BOM: {error}.") from None
    except ValidationError as error:
        # Values are left out: they may be secrets.
        problems = "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
        raise KibunError(f"Bad setting, {problems}. Correct the option, its KIBUN_ variable or {file}.") from None
