"""Settings for alerts and their delivery."""

from pydantic import BaseModel


class AlertSettings(BaseModel):
    pass
