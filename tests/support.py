"""What tests of every layer share: the command line, settings and a loopback web server."""

import json
import os
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED_DATA = ROOT.parent / "shared" / "data"
DEEP_SERVICES = list(json.loads((ROOT / "config.json").read_text(encoding="utf-8"))["services"])
needs_shared_data = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="the evaluation data is absent")


def deep(*words, stdin="", expect=0, cwd=None, env=None):
    """Run the real command line. A dict or list on `stdin` is sent as JSON; `expect=None` takes any exit code."""
    done = subprocess.run(
        [sys.executable, str(ROOT / "scripts" / "deep.py"), *map(str, words)],
        input=stdin if isinstance(stdin, str) else json.dumps(stdin, ensure_ascii=False),
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=os.environ | (env or {}),
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def configure(**sections):
    """Merge settings into the test's own config.json."""

    def merge(into, changes):
        for key, value in changes.items():
            if isinstance(value, dict):
                merge(into.setdefault(key, {}), value)
            else:
                into[key] = value
        return into

    path = Path(os.environ["DEEP_HOME"]) / "config.json"
    path.write_text(json.dumps(merge(json.loads(path.read_text(encoding="utf-8")), sections)), encoding="utf-8")


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


@dataclass
class Reply:
    body: object = b""  # bytes, text (sent as HTML), or a dict or list (sent as JSON)
    status: int = 200
    headers: dict = field(default_factory=dict)


class Site:
    """A loopback server. `routes` maps a path, or `*`, to a body, a Reply, or a function from Request to either."""

    def __init__(self, address="127.0.0.1"):
        self.routes, self.requests = {}, []
        self.server = ThreadingHTTPServer((address, 0), _Handler)
        self.server.site = self
        self.url = f"http://{address}:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def serve(self, path, reply):
        self.routes[path] = reply
        return self.url + path

    def answer(self, request):
        self.requests.append(request)
        reply = self.routes.get(request.path, self.routes.get("*", Reply("Not found", 404)))
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        query = {key: values[0] for key, values in parse_qs(parts.query).items()}
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.site.answer(Request(self.command, parts.path, query, dict(self.headers), sent))
        body, kind = reply.body, "application/octet-stream"
        if isinstance(body, dict | list):
            body, kind = json.dumps(body).encode(), "application/json"
        elif isinstance(body, str):
            body, kind = body.encode(), "text/html; charset=utf-8"
        self.send_response(reply.status)
        for name, value in ({"Content-Type": kind, "Content-Length": len(body)} | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        try:
            self.wfile.write(body)
        except ConnectionError:
            return  # the client hit one of its limits and left

    do_POST = do_GET

    def log_message(self, *_):
        pass
