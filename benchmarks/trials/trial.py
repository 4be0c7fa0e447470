"""Trials of the installed skill against the same model without it. docs/trials.md gives the method.

trial.py serve FOLDER                      serve the pages until interrupted
trial.py prepare FOLDER TASK [--arm ARM]   set up one arm, and print the path of its brief
trial.py judge FOLDER TASK                 print the paths of two briefs for blind judges
trial.py count FOLDER [--only PATTERN]     the figures of the trials in FOLDER
"""

import argparse
import json
import threading
from contextlib import ExitStack
from pathlib import Path

import web
from arms import ARMS, TASKS, prepare
from judging import write_briefs
from tally import effort_lines, judgement_lines


def serve(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        (folder / "web.json").write_text(json.dumps(web.start(stack)), encoding="utf-8")
        print("Serving.", flush=True)
        threading.Event().wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("serve", "prepare", "judge", "count"))
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("task", nargs="?", default="decision", help=f"{', '.join(TASKS)}; decision.2 repeats one")
    parser.add_argument("--arm", choices=ARMS, default="skill", help="plain is the model without the skill")
    parser.add_argument("--subagents", action="store_true", help="also write briefs for two, which you start")
    parser.add_argument("--only", default="*", metavar="PATTERN", help="count only these trials, as '*.2'")
    args = parser.parse_args()
    if args.action == "serve":
        serve(args.folder)
    elif args.action == "prepare":
        print(prepare(args.folder, args.task, args.arm, args.subagents))
    elif args.action == "judge":
        print(*write_briefs(args.folder, args.task), sep="\n")
    else:
        print(*judgement_lines(args.folder, args.only), "", *effort_lines(args.folder, args.only), sep="\n")


if __name__ == "__main__":
    main()
