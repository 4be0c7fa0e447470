"""How long `deep rank` takes on 4,000 real papers and on ten times as many, with five likes and two dislikes.

    python benchmarks/ranking_speed.py

The larger file repeats the papers under new ids. Prints the median of three runs.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
PAPERS = ROOT.parent / "shared" / "data" / "papers"


def measure(command):
    """Wall and CPU seconds. Windows does not report a child's CPU time."""
    started, before = time.perf_counter(), os.times()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - started, cpu


def main():
    pool = [json.loads(line) for line in (PAPERS / "pool.jsonl").read_text(encoding="utf-8").split("\n") if line]
    keywords = json.loads((PAPERS / "topics.json").read_text(encoding="utf-8"))[0]["keywords"]
    with tempfile.TemporaryDirectory() as scratch:
        papers, topic = Path(scratch, "papers.jsonl"), Path(scratch, "topic.json")
        topic.write_text(json.dumps({"keywords": keywords, "liked": list("12345"), "disliked": list("67")}), "utf-8")
        for size in (4000, 40_000):
            rows = (json.dumps(row | {"id": str(number)}) for number, row in enumerate(islice(cycle(pool), size)))
            papers.write_text("\n".join(rows), encoding="utf-8")
            command = [sys.executable, "-S", ROOT / "scripts" / "deep.py", "rank", papers, "--topic", topic]
            wall, cpu = map(median, zip(*(measure(command) for _ in range(3)), strict=True))
            print(f"{size:>6} papers: {wall:.2f} s, CPU {cpu:.2f} s")


if __name__ == "__main__":
    main()
