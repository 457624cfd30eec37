"""Settings for the transports and daemons."""

from pydantic import BaseModel


class StreamSettings(BaseModel):
    kafka: str | None = None
