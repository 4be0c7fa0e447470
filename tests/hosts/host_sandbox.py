"""A machine of a test's own: an empty home folder, a cleared environment and no network but loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support import DEEP_SERVICES, ROOT

HOSTS_FOLDER = Path(os.environ.get("DEEP_TEST_HOSTS") or ROOT / ".hosts").resolve()
PORT = 8099
URL = f"http://127.0.0.1:{PORT}"
HOME = "/home/user"
ENVIRONMENT = {
    "HOME": HOME,
    "PATH": "/stage/bin:/hosts/node_modules/.bin:/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "SHELL": "/bin/bash",
    "TMPDIR": "/tmp",
    "ANTHROPIC_BASE_URL": URL,
    "ANTHROPIC_API_KEY": "dummy",
    "FAKE_KEY": "dummy",
    "DO_NOT_TRACK": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "OPENCLAW_NO_AUTO_UPDATE": "1",
    "OPENCLAW_DISABLE_BONJOUR": "1",
    "OPENCLAW_SKIP_CHANNELS": "1",
}
CODEX_CONFIG = f"""model = "fake-model"
model_provider = "fake"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
[model_providers.fake]
name = "fake"
base_url = "{URL}/v1"
wire_api = "responses"
env_key = "FAKE_KEY"
"""
_MODEL = {"id": "m", "name": "m", "contextWindow": 200000, "maxTokens": 8192}
OPENCLAW_CONFIG = {
    "update": {"checkOnStart": False},
    "gateway": {"mode": "local", "bind": "loopback", "port": 18789, "auth": {"mode": "token", "token": "dummy-token"}},
    "agents": {"defaults": {"model": {"primary": "fake/m"}, "skipBootstrap": True}},
    "models": {
        "catalogRefresh": {"enabled": False},
        "providers": {
            "fake": {"baseUrl": f"{URL}/v1", "apiKey": "dummy", "api": "openai-completions", "models": [_MODEL]}
        },
    },
}
DEEP_CONFIG = {
    "network": {"allow_hosts": ["127.0.0.1"], "host_delay_seconds": 0, "retries": 0},
    "services": {name: {"url": f"{URL}/{name}", "delay_seconds": 0} for name in DEEP_SERVICES},
}


class Sandbox:
    def __init__(self, folder, libraries):
        self.folder, self.libraries, self.home = folder, libraries, folder / "home"
        self.write("home/.codex/config.toml", CODEX_CONFIG)
        self.write("home/.openclaw/openclaw.json", OPENCLAW_CONFIG)
        self.write("home/.deep/config.json", DEEP_CONFIG)
        self.write("etc/passwd", f"user:x:{os.getuid()}:{os.getgid()}::{HOME}:/bin/bash\n")
        self.write("etc/group", f"user:x:{os.getgid()}:\n")
        self.write("etc/hosts", "127.0.0.1 localhost\n")
        self.write("site/v1/models", {"data": []})  # OpenClaw probes the endpoint before a scheduled run
        (self.home / "project").mkdir()
        (folder / "bin").mkdir()
        # Installed without its scripts, Claude Code's package leaves the binary in a platform package.
        claude = next(HOSTS_FOLDER.glob("node_modules/@anthropic-ai/claude-code-linux-*/claude"))
        self.python, self.node = Path(sys.executable).resolve(), (HOSTS_FOLDER / "node/bin/node").resolve()
        programs = {"python3": self.python, "node": self.node, "claude": "/hosts" / claude.relative_to(HOSTS_FOLDER)}
        for name, program in programs.items():
            (folder / "bin" / name).symlink_to(program)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")

    def run(self, script, calls=()):
        """Run a shell script in ~/project, beside a model that makes `calls`. Every process ends with it."""
        self.write("calls.json", list(calls))
        self.write("requests.jsonl", "")
        model = f"python3 /checkout/tests/hosts/scripted_model.py /stage {PORT} >/stage/model.log 2>&1"
        command = [*self._bwrap(), "bash", "-ec", f"{model}\n{script}"]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=900)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    def seen_by_model(self):
        """Every text that the host sent to the model."""

        def texts(value):
            if isinstance(value, dict | list):
                return "\n".join(map(texts, value.values() if isinstance(value, dict) else value))
            return str(value)

        lines = (self.folder / "requests.jsonl").read_text(encoding="utf-8").splitlines()
        return texts([json.loads(line) for line in lines])

    def _bwrap(self):
        words = ["bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--clearenv"]
        for system in filter(os.path.exists, ("/usr", "/bin", "/lib", "/lib64")):
            words += ["--ro-bind", system, system]
        words += ["--tmpfs", "/usr/local", "--tmpfs", "/tmp", "--proc", "/proc", "--dev", "/dev"]
        for prefix in (self.python.parents[1], self.node.parents[1]):
            words += ["--ro-bind", prefix, prefix]
        words += ["--bind", self.folder, "/stage", "--bind", self.home, HOME, "--ro-bind", self.folder / "etc", "/etc"]
        words += ["--ro-bind", ROOT, "/checkout", "--ro-bind", HOSTS_FOLDER, "/hosts"]
        words += ["--ro-bind", self.libraries, f"{HOME}/.deep/lib", "--chdir", f"{HOME}/project"]
        return words + [word for name, value in ENVIRONMENT.items() for word in ("--setenv", name, value)]
