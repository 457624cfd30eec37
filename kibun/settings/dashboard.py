"""Settings for the dashboard."""

from pydantic import BaseModel


class DashboardSettings(BaseModel):
    port: int = 8501
