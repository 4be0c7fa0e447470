"""The rival: answers the request alone, with no marks and no sight of the author's work, for the critic to draw on.

Two fresh contexts notice different things and explain them differently; one context that is asked twice does not.
"""

from pathlib import Path

from deep_research.bundle.store import Bundle
from deep_research.core.files import read_text, write_atomic
from deep_research.core.places import skill_root
from deep_research.research.tasks import task_path
from deep_research.text.material import fenced

SECOND_ANSWER = "work/rival/report.md"


def is_awaited(bundle: Bundle) -> bool:
    return task_path(bundle.folder, "rival").exists() and not bundle.read(SECOND_ANSWER).strip()


def write_task(bundle: Bundle) -> Path:
    record = bundle.record()
    frame, answer = record["frame"], bundle.path(SECOND_ANSWER)
    assumed = "\n".join(f"- {line}" for line in record.get("decision_assumptions", []))
    only = "Use only the sources that the user gave. " * bool(frame.get("fixed_sources"))
    pieces = [
        read_text(skill_root() / "agents" / "rival.md").rstrip(),
        f"# Your task\n\nSave the report as {answer}. {only}Saved pages, as text, are in {bundle.path('snapshots')}.",
        f"## The request\n\n{fenced(frame['request'])}",
        f"## Taken as given\n\n{fenced(assumed)}" * bool(assumed),
    ]
    answer.parent.mkdir(parents=True, exist_ok=True)
    path = task_path(bundle.folder, "rival")
    write_atomic(path, "\n\n".join(filter(None, pieces)) + "\n")
    return path
