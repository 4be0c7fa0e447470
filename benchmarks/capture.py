"""How much faster is one batch than one page at a time? 40 pages, 0.5 s each, on 8 loopback addresses.

Run: python benchmarks/capture.py    (on Linux or Windows; macOS has only 127.0.0.1 unless aliases are added)
"""

import json
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]

from deep_research.core.settings import load_settings  # noqa: E402
from deep_research.services.fetch import capture_all  # noqa: E402
from made_files import article  # noqa: E402
from support import Site  # noqa: E402

ADDRESSES = [f"127.0.0.{number}" for number in range(1, 9)]


def slow_page(request):
    time.sleep(0.5)
    return article(request.path)


def seconds_for(batches):
    settings, started = load_settings(), time.perf_counter()
    documents = [document for batch in batches for document in capture_all(batch, settings)]
    assert [document.access_status for document in documents] == ["full_text"] * 40
    return time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        os.environ["DEEP_HOME"] = home
        Path(home, "config.json").write_text(json.dumps({"network": {"allow_hosts": ADDRESSES}}), encoding="utf-8")
        sites = [stack.enter_context(Site(address)) for address in ADDRESSES]
        urls = [site.serve(f"/{number}", slow_page) for number in range(5) for site in sites]
        together = seconds_for([urls])  # first, so that it pays for the imports
        singly = seconds_for([[url] for url in urls])
    print(f"one by one {singly:.1f} s, as one batch {together:.1f} s: {singly / together:.1f} times faster")


if __name__ == "__main__":
    main()
