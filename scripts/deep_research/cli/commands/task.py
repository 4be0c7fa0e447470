"""Write a self-contained task file, for a subagent or for yourself.

SUBJECT is the sources for a reader (S3,S4), the lenses for an analyst, the questions for a writer (Q1), the
rubric for a judge or the report's file for a critic. Without it, whatever is still to do.
Repeating a task starts its time allowance again.
"""

import argparse

from deep_research.bundle.record import language_of
from deep_research.bundle.store import MAX_MARKDOWN_BYTES, Bundle
from deep_research.cli.inputs import add_bundle_argument, input_text
from deep_research.cli.roles import RESEARCH_ROLES, ROLES, role_module
from deep_research.core.errors import InputError
from deep_research.core.wording import template
from deep_research.research.tasks import Task, list_tasks, task_path
from deep_research.research.writing.report import require_ours
from deep_research.text.plain import one_line

_ROLES = (*ROLES, "critic")
_ROOM_FOR_FIGURES = 1500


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
    if args.role in (*RESEARCH_ROLES, "critic"):
        require_ours(bundle, bundle.record())
    if args.role == "critic":
        return _critic(bundle, args.subject)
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


def _critic(bundle: Bundle, files: list[str]) -> int:
    from deep_research.research.roles.critic import write_task
    from deep_research.workflow.reply import unproved_figures

    if len(files) > 1:
        raise InputError("The critic reads one file. Put the whole report in it.")
    text = input_text(files[0], MAX_MARKDOWN_BYTES) if files else None
    path, guide = write_task(bundle, text), template(language_of(bundle.record()), "report.md")
    print(f'1. Tell a fresh subagent: "Read {path} and do what it says." With none, do it yourself.')
    print(f"2. Only then read {guide}, write the final edition, and run `deep write BUNDLE FILE`.")
    if text and (figures := unproved_figures(bundle, text)):
        print(f"These still need a pin, a formula or (assumed): {one_line('; '.join(figures), _ROOM_FOR_FIGURES)}")
    return 0
