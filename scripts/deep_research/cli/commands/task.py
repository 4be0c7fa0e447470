"""Write a self-contained task file, for a subagent or for yourself.

SUBJECT is the sources for a reader (S3,S4), the lenses for an analyst, the questions for a writer (Q1) or the
rubric for a judge. Without it, whatever is still to do. Repeating a task starts its time allowance again.
"""

import argparse

from deep_research.bundle.store import Bundle
from deep_research.cli.inputs import add_bundle_argument
from deep_research.cli.roles import RESEARCH_ROLES, ROLES, role_module
from deep_research.core.errors import InputError
from deep_research.research.roles.rival import is_awaited
from deep_research.research.tasks import Task, list_tasks, task_path
from deep_research.research.writing.report import require_ours

# These hand in no JSON. With each, what to do where there is no subagent.
_WRITING_ROLES = {"rival": "Go on meanwhile. With none, skip this.", "critic": "With none, do it yourself."}
_ROLES = (*ROLES, *_WRITING_ROLES)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("role", metavar="ROLE", help=", ".join(_ROLES))
    add_bundle_argument(parser)
    parser.add_argument("subject", metavar="SUBJECT", nargs="*", help="what the task is about")


def run(args: argparse.Namespace) -> int:
    if args.role not in _ROLES and args.bundle in _ROLES:  # every other command takes BUNDLE first
        args.role, args.bundle = args.bundle, args.role
    if args.role not in _ROLES:
        raise InputError(f"There is no role {args.role!r}. The roles are {', '.join(_ROLES)}.")
    bundle = Bundle.open(args.bundle)
    if args.role in (*RESEARCH_ROLES, *_WRITING_ROLES):
        require_ours(bundle, bundle.record())
    if args.role in _WRITING_ROLES:
        path = role_module(args.role).write_task(bundle)
        print(f'Tell a fresh subagent: "Read {path} and do what it says." {_WRITING_ROLES[args.role]}')
        if args.role == "critic" and is_awaited(bundle):
            print("The rival has saved no answer yet. If it is still working, wait and run this again first.")
        return 0
    earlier = {task.task_id for task in list_tasks(bundle.folder) if task.role in RESEARCH_ROLES}
    tasks: list[Task] = role_module(args.role).prepare(bundle, ",".join(args.subject))
    if not tasks:
        print(f"Nothing is left for a {args.role}. Run `deep next BUNDLE`.")
        return 0
    spare = len(tasks)
    if args.role in RESEARCH_ROLES:
        spare = bundle.record()["frame"]["budget"]["subagents"] - len(earlier - {task.task_id for task in tasks})
    for number, task in enumerate(tasks):
        own = "" if number < spare else " (over the cap on subagents: do it yourself)"
        print(f"{task.task_id}, {task.minutes} min{own}: {task_path(bundle.folder, task.task_id)}")
    who = "a fresh subagent that has not seen this work" if args.role == "reviewer" else "a subagent (or yourself)"
    print(f'For each, tell {who}: "Read PATH and do what it says." A JSON reply goes to `deep handin BUNDLE ID`.')
    return 0
