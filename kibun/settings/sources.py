"""Settings for the live sources and for downloads."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, HttpUrl, SecretStr, WebsocketUrl
from pydantic_settings import NoDecode


def _split_commas(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


# A list is an array in kibun.toml and comma-separated in a variable.
_COMMAS = BeforeValidator(_split_commas)
Language = Annotated[str, Field(pattern="^[a-z]{2,3}$")]


class SourceSettings(BaseModel):
    languages: Annotated[tuple[Language, ...], NoDecode, _COMMAS, Field(min_length=1)] = ("ja",)

    bluesky_hosts: Annotated[tuple[WebsocketUrl, ...], NoDecode, _COMMAS, Field(min_length=1)] = (
        WebsocketUrl("wss://jetstream.us-west.bsky.network"),
        WebsocketUrl("wss://jetstream.us-east.bsky.network"),
    )

    x_bearer_token: SecretStr | None = None
    x_daily_budget: int | None = Field(default=None, ge=1)
    x_emoji: Literal["representative", "all", "none"] = "representative"
    x_emoji_share: float = Field(default=0.2, ge=0, le=1)
    x_mode: Literal["stream", "search"] = "stream"
    x_url: HttpUrl = HttpUrl("https://api.x.com")

    download_url: HttpUrl = HttpUrl("https://raw.githubusercontent.com")
