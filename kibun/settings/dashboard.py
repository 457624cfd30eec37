"""Settings for the dashboard."""

from typing import Annotated

from pydantic import BaseModel, Field
from pydantic_settings import NoDecode

from kibun.settings.sources import _COMMAS


class DashboardSettings(BaseModel):
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8501, ge=1, le=65535)
    allowed_hosts: Annotated[tuple[str, ...], NoDecode, _COMMAS] = ()
    authenticating_proxy: bool = False
    allowed_users: Annotated[tuple[str, ...], NoDecode, _COMMAS] = ()
