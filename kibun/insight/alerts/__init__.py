"""Alerts: rises in an emotion's share, or in volume, against a topic's own baseline.

Daemons tick a `Watcher`. Commands that change stored posts or topics call `replay` afterwards.
"""

from kibun.insight.alerts.evaluation import replay
from kibun.insight.alerts.incident import VOLUME
from kibun.insight.alerts.watcher import Watcher
from kibun.store.alerts import Alert, find_alert, list_alerts, list_muted, set_muted

__all__ = ["VOLUME", "Alert", "Watcher", "find_alert", "list_alerts", "list_muted", "replay", "set_muted"]
