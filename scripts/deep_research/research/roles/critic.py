"""The critic: reads the report as the person who asked, and writes its final edition with `deep write`."""

from pathlib import Path

from deep_research.bundle.record import language_of
from deep_research.bundle.store import REPORT, Bundle
from deep_research.core.errors import InputError
from deep_research.core.files import read_text, write_atomic
from deep_research.core.places import deep_command, shell_word, skill_root
from deep_research.core.wording import template
from deep_research.research.authored.stored import read_body
from deep_research.research.roles.draft_signs import noticed
from deep_research.research.roles.rival import SECOND_ANSWER
from deep_research.research.tasks import task_path
from deep_research.text.material import fenced


def write_task(bundle: Bundle) -> Path:
    record = bundle.record()
    body, frame = read_body(bundle, record), record["frame"]
    if not body.is_written:
        raise InputError(f"{REPORT} has no text of yours yet. Write it first.")
    expected = "\n".join(f"- {line}" for line in frame.get("expected", []))
    second = bundle.read(SECOND_ANSWER).strip()
    pieces = [
        read_text(skill_root() / "agents" / "critic.md").rstrip(),
        f"# Your task\n\n`deep` means `{deep_command()}`, and `BUNDLE` means `{shell_word(bundle.folder)}`.",
        f"## The request\n\n{fenced(frame['request'])}",
        f"The writer's guide explains the marks: {template(language_of(record), 'report.md')}",
        f"## What the author expected before searching\n\n{expected}" * bool(expected),
        f"## The report\n\n{fenced(body.source())}",
        f"## The second answer\n\n{fenced(second)}" * bool(second),
        f"## What the script noticed\n\n{fenced(noticed(bundle, record, body))}",
    ]
    path = task_path(bundle.folder, "critic")
    write_atomic(path, "\n\n".join(filter(None, pieces)) + "\n")
    return path
