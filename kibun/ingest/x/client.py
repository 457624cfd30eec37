"""Requests to X through tweepy: sent to the configured address, timed out, and their failures told apart."""

import logging
import re
from collections import Counter
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any

import requests
import tweepy

from kibun import clock
from kibun.errors import KibunError
from kibun.settings import Settings

# At DEBUG, tweepy logs each request's headers, and so the token.
logging.getLogger("tweepy.client").setLevel(logging.INFO)

# Asking for no expansions keeps user objects, which X bills separately, out of the replies.
POST_FIELDS = "author_id,created_at,edit_history_tweet_ids,lang,note_tweet,referenced_tweets"
TIMEOUT_SECONDS = 25.0
"""A healthy stream sends at least a blank line every 20 seconds."""
_TWEEPY_URL = "https://api.twitter.com"
_RATE_LIMIT_WINDOW = timedelta(minutes=16)
_FINAL: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "X does not accept the token. Set KIBUN_X_BEARER_TOKEN to your app's bearer token.",
    HTTPStatus.PAYMENT_REQUIRED: "Your X credit is spent. Buy more in X's developer console, then start again.",
}


class PassingError(Exception):
    """A failure worth retrying. `status` is None for the network's."""

    def __init__(self, reason: str, status: int | None = None, reset_at: datetime | None = None) -> None:
        super().__init__(reason)
        self.status = status
        self.reset_at = reset_at


class ForbiddenError(KibunError):
    """The account has no access to this endpoint, though it may have to others."""


class Backoff:
    """When to try again, as X prescribes for each kind of failure."""

    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()
        self._retry_at: datetime | None = None

    def due(self, now: datetime) -> bool:
        return self._retry_at is None or now >= self._retry_at

    def succeeded(self) -> None:
        self._failures.clear()

    def failed(self, error: PassingError, now: datetime) -> float:
        """Put off the next try, and return by how many seconds."""
        limited = error.status == HTTPStatus.TOO_MANY_REQUESTS
        kind = "network" if error.status is None else "limit" if limited else "http"
        earlier = self._failures[kind]
        self._failures[kind] += 1
        if kind == "network":
            seconds = min(0.25 * (earlier + 1), 16)
        elif kind == "http":
            seconds = 5 * 2 ** min(earlier, 6)
        else:
            seconds = 60 * 2 ** min(earlier, 4)
        if error.reset_at:
            seconds = max(seconds, min(error.reset_at - now, _RATE_LIMIT_WINDOW).total_seconds())
        self._retry_at = now + timedelta(seconds=seconds)
        return seconds


class Access:
    """The token and the address, from which tweepy's clients are made."""

    def __init__(self, settings: Settings, timeout_seconds: float = TIMEOUT_SECONDS) -> None:
        self.token = settings.x_bearer_token.get_secret_value().strip() if settings.x_bearer_token else ""
        # Checked here because requests would quote a malformed header, token and all, in its error.
        if not re.fullmatch("[!-~]+", self.token):
            raise KibunError("Reading X needs your app's bearer token. Set KIBUN_X_BEARER_TOKEN to the token alone.")
        self.url = str(settings.x_url).rstrip("/")
        self.timeout_seconds = timeout_seconds

    def client(self, kind: type[tweepy.Client | tweepy.StreamingClient]) -> Any:
        """Return a client whose calls give the reply's JSON, or raise PassingError or KibunError."""
        client = kind(self.token, return_type=dict)
        client.session = Session(self)
        return client


class Session(requests.Session):
    """Corrects tweepy, which fixes the host, sets no timeout, and retries any refusal of the stream for ever."""

    def __init__(self, access: Access) -> None:
        super().__init__()
        self._access = access
        self.response: requests.Response | None = None

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        options["timeout"] = self._access.timeout_seconds
        try:
            self.response = super().request(method, self._access.url + url.removeprefix(_TWEEPY_URL), **options)
            if not self.response.ok:
                raise self._refusal(self.response)
            if not options.get("stream") and not isinstance(self.response.json(), dict):
                raise PassingError("a reply that is not a JSON object", self.response.status_code)
        except (requests.RequestException, RecursionError) as error:
            raise PassingError(type(error).__name__) from None
        return self.response

    def _refusal(self, response: requests.Response) -> Exception:
        status = response.status_code
        said = f"HTTP {status}: {response.text.replace(self._access.token, '<token>')[:400]!r}"
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            reset = response.headers.get("x-rate-limit-reset", "")
            # The header comes with every reply, but a second connection is not cured by waiting for it.
            known = re.fullmatch("[0-9]{1,10}", reset) and "TooManyConnections" not in response.text
            return PassingError(said, status, clock.from_millis(int(reset) * 1000) if known else None)
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT):
            return PassingError(said, status)
        if status == HTTPStatus.FORBIDDEN:
            return ForbiddenError(f"X refuses this app access. Check its plan in X's developer console. ({said})")
        advice = _FINAL.get(status, "X rejects the request. Check the x_url setting, your topics and this clock.")
        return KibunError(f"{advice} ({said})")
