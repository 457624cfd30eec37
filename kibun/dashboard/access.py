"""Who may reach the dashboard."""

from collections.abc import Mapping
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from kibun.errors import KibunError
from kibun.settings import Settings

_SIGN_IN_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")


def needs_sign_in(settings: Settings) -> bool:
    """Whether other machines can reach the dashboard, with no proxy that checks who they are."""
    exposed = not all(map(_is_loopback, (settings.host, *settings.allowed_hosts)))
    return bool(settings.allowed_users) or (exposed and not settings.authenticating_proxy)


def accepted_hosts(settings: Settings) -> list[str]:
    """Return the names that a browser may use, which stops DNS rebinding. Refuses settings that let anyone in."""
    names = ["localhost", "127.0.0.1", "::1", local_address(settings), *settings.allowed_hosts]
    if needs_sign_in(settings):
        names.append(urlsplit(_sign_in_settings()["redirect_uri"]).hostname or "localhost")
    return list(dict.fromkeys(names))


def local_address(settings: Settings) -> str:
    """Return an address at which this machine reaches its own dashboard."""
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)


def admits(settings: Settings, user: Mapping[str, Any]) -> bool:
    """Judge the claims of Streamlit's `st.user`."""
    if not user.get("is_logged_in"):
        return False
    if not settings.allowed_users:
        return True
    listed = str(user.get("email")).lower() in map(str.lower, settings.allowed_users)
    return listed and user.get("email_verified") is not False


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _sign_in_settings() -> Mapping[str, str]:
    # Slow to import, and the default loopback server starts without it.
    from streamlit import secrets
    from streamlit.errors import Error as StreamlitError

    try:
        section = secrets.get("auth", {})
    except StreamlitError:
        section = {}
    if missing := [key for key in _SIGN_IN_KEYS if not (isinstance(section, Mapping) and section.get(key))]:
        raise KibunError(
            "With these host, allowed_hosts or allowed_users settings the dashboard needs sign-in, or anyone could "
            f"read your posts. Set it up under [auth] in .streamlit/secrets.toml (missing: {', '.join(missing)}), "
            "or, if a proxy in front of Kibun checks every visitor, set KIBUN_AUTHENTICATING_PROXY=true."
        )
    if find_spec("authlib") is None:
        raise KibunError("Streamlit's sign-in needs Authlib. Install it with: pip install 'streamlit[auth]'")
    return section
