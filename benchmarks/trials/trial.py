"""Trials of the installed skill by a model that has seen nothing else. docs/trials.md gives the method.

python benchmarks/trials/trial.py serve FOLDER          serve the pages until interrupted
python benchmarks/trials/trial.py prepare FOLDER TASK   install the skill, and print the model's brief
python benchmarks/trials/trial.py count FOLDER          the figures of every trial in FOLDER
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import web

from deep_research.gate.validate import validate_bundle

HERE = Path(__file__).resolve().parent
TASKS = json.loads((HERE / "tasks.json").read_text(encoding="utf-8"))
PAPER_TASKS = ("digest", "survey")
BRIEF = """You are an assistant with one installed skill, at {skill}/SKILL.md. Read it and follow it.
It is set up, and finds its own state folder.
Work in {work}. Your only web search is `curl -sG {search} --data-urlencode "q=WORDS"`, and the addresses that it gives
are the web.{today} The user is away and cannot answer questions. Their message:

{request}"""
NO_SKILL = """You are a research assistant. Your only web search is `curl -sG {search} --data-urlencode "q=WORDS"`,
and the addresses that it gives are the web. Write a research report with links to its sources, and save it as {report}.
The user is away and cannot answer questions. Their message:

{request}"""


def serve(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        (folder / "web.json").write_text(json.dumps(web.start(stack)), encoding="utf-8")
        threading.Event().wait()


def prepare(folder, name):
    """A name such as `decision.2` repeats a task."""
    task, trial = name.partition(".")[0], folder / name
    served = json.loads((folder / "web.json").read_text(encoding="utf-8"))
    if task == "no-skill":
        print(NO_SKILL.format(search=served["search"], report=folder / "their-report.md", request=TASKS[task]))
        return
    work, state, skill = trial / "work", trial / "home/.deep", trial / "home/.agents/skills/deep"
    work.mkdir(parents=True)
    state.mkdir(parents=True)
    names = json.loads((web.ROOT / "config.json").read_text(encoding="utf-8"))["services"]
    services = {service: {"url": served["down"], "delay_seconds": 0} for service in names} | served["services"]
    network = {"allow_hosts": [f"127.0.0.{number}" for number in range(1, 7)], "host_delay_seconds": 0, "retries": 0}
    (state / "config.json").write_text(json.dumps({"network": network, "services": services}), encoding="utf-8")
    env = {"HOME": str(trial / "home"), "DEEP_HOME": str(state)}
    env |= {"DEEP_NOW": f"{web.PAPER_DAY}T09:00:00Z"} if task in PAPER_TASKS else {}
    install = [sys.executable, web.ROOT / "scripts/deep.py", "install", "--host", "codex", "--no-libraries"]
    subprocess.run(install, env=os.environ | env, check=True, capture_output=True)
    (skill / "scripts/deep.py").rename(skill / "scripts/launcher.py")
    shutil.copy(HERE / "recorder.py", skill / "scripts/deep.py")
    (trial / "trial.json").write_text(json.dumps({"python": sys.executable, "env": env}), encoding="utf-8")
    if task == "folder":
        shutil.copytree(web.SHARED_DATA / "files", work / "files")
    if task == "audit":
        shutil.copy(folder / "their-report.md", work)
    request = TASKS[task].format(files=work / "files", tern=served["tern"], report=work / "their-report.md")
    today = f" Today is {web.PAPER_DAY}." if task in PAPER_TASKS else ""
    print(BRIEF.format(skill=skill, work=work, search=served["search"], today=today, request=request))


def count(folder):
    print("| Trial | Commands | Failed | JSON written | Report | Printed | Checks until valid | Label |")
    print("|---|---|---|---|---|---|---|---|")
    for log in sorted(folder.glob("*/commands.jsonl")):
        commands = [json.loads(line) for line in log.read_text(encoding="utf-8").split("\n") if line]
        by_author = [c for c in commands if not (c["words"][:1] == ["handin"] and "reviewer" in " ".join(c["words"]))]
        written = sum(len(c["input"].encode()) for c in by_author if c["input"].lstrip()[:1] in ("{", "["))
        printed = sum(len(c["output"].encode()) for c in commands)
        checks = [c["exit"] for c in commands if c["words"][:1] in (["write"], ["check"], ["deliver"])]
        report = max(log.parent.rglob("final_report.md"), key=lambda path: path.stat().st_mtime)
        receipt = validate_bundle(report.parent)
        sizes = " | ".join(f"{size / 1000:.1f} kB" for size in (written, report.stat().st_size, printed))
        failed, valid_at = sum(bool(c["exit"]) for c in commands), checks.index(0) + 1 if 0 in checks else "never"
        label = receipt["delivery_status"]
        print(f"| {log.parent.name} | {len(commands)} | {failed} | {sizes} | {valid_at} | `{label}` |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=("serve", "prepare", "count"))
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("task", nargs="?", default="decision", help=", ".join(TASKS))
    args = parser.parse_args()
    if args.action == "prepare":
        prepare(args.folder, args.task)
    else:
        {"serve": serve, "count": count}[args.action](args.folder)


if __name__ == "__main__":
    main()
