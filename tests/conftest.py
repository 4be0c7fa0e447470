import json
import socket
import sys

import pytest
from hypothesis import settings

from deep_research.cli.utf8 import restart_in_utf8_mode
from support import DEEP_SERVICES, Site

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    """Many tests run deep in this process, so it starts as deep does. Child processes keep the locale."""
    if sys.getfilesystemencoding() == "ascii":
        with config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
            restart_in_utf8_mode()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A state folder of the test's own, in which every service is a closed port on loopback."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("DEEP_HOME", str(folder))
    monkeypatch.setenv("DEEP_TRACEBACK", "1")
    for name in ("DEEP_NOW", "http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        config = {
            "network": {"allow_hosts": ["127.0.0.1"], "host_delay_seconds": 0, "retries": 0},
            "services": {name: {"url": f"{url}/{name}", "delay_seconds": 0} for name in DEEP_SERVICES},
        }
        (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
        yield folder


@pytest.fixture
def site():
    with Site() as server:
        yield server
