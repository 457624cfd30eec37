"""Running the dashboard in a child process, so that drawing pages never holds up scoring."""

import errno
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from kibun.dashboard.access import accepted_hosts, local_address
from kibun.errors import KibunError
from kibun.settings import Settings

_MAX_UPLOAD_MEGABYTES = 50

_FOLDER = Path(__file__).parent
# Given as flags, which outrank any Streamlit settings that the user keeps for other apps.
_OPTIONS = {
    "browser.gatherUsageStats": "false",
    # The built-in table download would write a post such as "=1+1" as a formula.
    "client.disableDataExport": "true",
    "client.showErrorDetails": "none",
    "client.showErrorLinks": "false",
    "client.toolbarMode": "viewer",
    # It would print a page's failure to standard output, which nobody reads.
    "logger.enableRich": "false",
    "logger.hideWelcomeMessage": "true",
    "logger.level": "error",
    "runner.magicEnabled": "false",
    "server.baseUrlPath": "",
    "server.enableAgentApi": "false",
    "server.enableCORS": "true",
    "server.enableXsrfProtection": "true",
    "server.fileWatcherType": "none",
    "server.headless": "true",
    "server.maxUploadSize": _MAX_UPLOAD_MEGABYTES,
    "theme.base": _FOLDER / "theme.toml",
}


@contextmanager
def serving(settings: Settings) -> Iterator[subprocess.Popen[bytes]]:
    """Serve the dashboard until the block ends or this process dies. It is listening when the block starts."""
    check_servable(settings)
    options = {**_OPTIONS, "server.address": settings.host, "server.port": settings.port}
    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += [f"--server.allowedHosts={name}" for name in accepted_hosts(settings)]
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "kibun.dashboard.child", "run", str(_FOLDER / "app.py"), *flags],
        env=_environment(settings),
        # Leaving this block closes the pipe, and so does any kind of death; the child exits when it closes.
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        # Ctrl-C is for the parent, which drains its queue first.
        start_new_session=True,
    ) as child:
        address = local_address(settings)
        _wait_until_listening(child, address, settings.port)
        typer.echo(f"Dashboard: http://{f'[{address}]' if ':' in address else address}:{settings.port}", err=True)
        yield child


def check_servable(settings: Settings) -> None:
    """Raise what `serving` would, for commands that have slow work to do before they serve."""
    accepted_hosts(settings)
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise KibunError(
                f"Port {settings.port} is in use, perhaps by another Kibun. Stop that, or choose another with --port."
            ) from None
        raise KibunError(
            f"Cannot listen on {settings.host} port {settings.port}: {error.strerror}. Correct KIBUN_HOST or --port."
        ) from None


def _environment(settings: Settings) -> dict[str, str]:
    """The child loads settings as any command does, so what options may have changed goes in variables."""
    chosen = {
        "HOME": settings.home,
        "DATABASE": settings.database_url,
        "TIMEZONE": settings.timezone.key,
        "THREADS": settings.threads,
        "HOST": settings.host,
        "ALLOWED_HOSTS": ",".join(settings.allowed_hosts),
        "ALLOWED_USERS": ",".join(settings.allowed_users),
        "AUTHENTICATING_PROXY": settings.authenticating_proxy,
    }
    return {**os.environ, **{f"KIBUN_{name}": str(value) for name, value in chosen.items()}}


def _wait_until_listening(child: subprocess.Popen[bytes], address: str, port: int) -> None:
    while child.poll() is None:
        try:
            socket.create_connection((address, port), timeout=1).close()
        except OSError:
            time.sleep(0.1)
        else:
            return
    raise KibunError("The dashboard could not start. Streamlit gives its reason above.")
