"""Stands in front of the installed launcher during a trial, and logs each command with its input and output."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

here = Path(__file__).resolve()
trial = next(folder for folder in here.parents if (folder / "trial.json").exists())
setup = json.loads((trial / "trial.json").read_text(encoding="utf-8"))
words = sys.argv[1:]
takes_input = words[:1] in (["new"], ["note"], ["write"], ["handin"], ["decide"], ["init"]) or "-" in words
named = [Path(word) for word in words[1:] if word.endswith((".json", ".md")) and takes_input and Path(word).is_file()]
piped = takes_input and not named and not {"--help", "-h"} & set(words) and ("--from" not in words or "-" in words)
given = sys.stdin.buffer.read() if piped and not sys.stdin.isatty() else b""
start = time.perf_counter()
done = subprocess.run(
    [setup["python"], here.with_name("launcher.py"), *words],
    input=given,
    capture_output=True,
    env=os.environ | setup["env"],
)
entry = {
    "words": words,
    "input": (given + b"".join(path.read_bytes() for path in named)).decode("utf-8", "replace"),
    "output": (done.stdout + done.stderr).decode("utf-8", "replace"),
    "exit": done.returncode,
    "seconds": round(time.perf_counter() - start, 2),
}
with (trial / "commands.jsonl").open("a", encoding="utf-8") as log:
    log.write(json.dumps(entry, ensure_ascii=False) + "\n")
sys.stdout.buffer.write(done.stdout)
sys.stderr.buffer.write(done.stderr)
sys.exit(done.returncode)
