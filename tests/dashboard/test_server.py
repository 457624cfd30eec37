import socket

import pytest
import streamlit as st
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from kibun.dashboard.access import accepted_hosts, admits, needs_sign_in
from kibun.settings import load_settings
from tests.services.command import Command
from tests.services.server import free_port, wait_until


@pytest.fixture(autouse=True)
def no_streamlit_secrets(monkeypatch):
    monkeypatch.setattr(st.secrets, "_secrets", {})


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def open_session(port, host="localhost", origin=None):
    """Whatever names the headers give, the connection goes to our own server."""
    client = socket.create_connection(("127.0.0.1", port))
    with connect(f"ws://{host}:{port}/_stcore/stream", sock=client, origin=origin, proxy=None, open_timeout=60):
        pass


def test_the_server_answers_only_to_its_own_names_and_dies_with_its_parent():
    port = free_port()
    with Command("dashboard", "--port", port) as command:
        command.wait_for_output(f"http://127.0.0.1:{port}")
        open_session(port)
        for stranger in {"host": "rebound.invalid"}, {"origin": "http://other.invalid"}:
            with pytest.raises(InvalidStatus):
                open_session(port, **stranger)
        command.kill()
        wait_until(lambda: not listening(port), "the child to end")


def test_a_port_in_use_is_named(kibun):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        for command in "dashboard", "demo":
            assert f"Port {port} is in use" in kibun(command, "--port", port, fails=True).stderr


@pytest.mark.parametrize(
    ("name", "value"), [("HOST", "0.0.0.0"), ("ALLOWED_HOSTS", "kibun.invalid"), ("ALLOWED_USERS", "a@kibun.invalid")]
)
def test_opening_up_without_sign_in_is_refused(kibun, monkeypatch, name, value):
    monkeypatch.setenv(f"KIBUN_{name}", value)
    assert "KIBUN_AUTHENTICATING_PROXY" in kibun("dashboard", fails=True).stderr


def test_a_declared_proxy_needs_no_sign_in_but_still_names_its_hosts():
    settings = load_settings(host="0.0.0.0", authenticating_proxy=True, allowed_hosts="kibun.invalid")
    assert not needs_sign_in(settings)
    assert accepted_hosts(settings) == ["localhost", "127.0.0.1", "::1", "kibun.invalid"]


@pytest.mark.parametrize(
    ("allowed", "user", "admitted"),
    [
        ("", {}, False),
        ("", {"is_logged_in": True}, True),
        ("a@kibun.invalid", {"is_logged_in": False, "email": "a@kibun.invalid"}, False),
        ("a@kibun.invalid", {"is_logged_in": True, "email": "A@kibun.invalid"}, True),
        ("a@kibun.invalid", {"is_logged_in": True, "email": "b@kibun.invalid"}, False),
        ("a@kibun.invalid", {"is_logged_in": True, "email": "a@kibun.invalid", "email_verified": False}, False),
    ],
)
def test_only_signed_in_users_on_the_list_are_admitted(allowed, user, admitted):
    assert admits(load_settings(allowed_users=allowed), user) == admitted
