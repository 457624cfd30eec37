"""Repeating a round beside the running monitor."""

import logging
import re
import time
from collections.abc import Callable
from datetime import timedelta
from typing import NoReturn

import psutil

from kibun.errors import KibunError

logger = logging.getLogger(__name__)

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def parse_period(text: str) -> timedelta:
    match = re.fullmatch(r"([1-9][0-9]{0,4})([smhd])", text.strip().lower())
    if not match:
        raise KibunError(f"Cannot read the period {text!r}. Give --every a number and s, m, h or d, such as 24h.")
    return timedelta(**{_UNITS[match[2]]: int(match[1])})


def repeat(run_round: Callable[[], None], period: timedelta) -> NoReturn:
    """Run at the lowest priority, now and then once a period. A round that fails does not stop the later ones."""
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    while True:
        due = time.monotonic() + period.total_seconds()
        try:
            run_round()
        except KibunError as error:
            logger.error("This round failed, and the active model stays. %s", error)
        time.sleep(max(due - time.monotonic(), 0))
