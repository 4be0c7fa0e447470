"""The critic: reads the report as the person who asked. Its notes go straight to the author, so it hands nothing in."""

from pathlib import Path

from deep_research.bundle.store import Bundle
from deep_research.core.errors import InputError
from deep_research.core.files import read_text, write_atomic
from deep_research.core.places import deep_command, shell_word, skill_root
from deep_research.research.authored.stored import read_body, sent_body
from deep_research.research.roles.draft_signs import noticed
from deep_research.research.tasks import task_path
from deep_research.text.material import fenced


def write_task(bundle: Bundle, text: str | None = None) -> Path:
    """`text` is read in place of the saved report. It is not checked, so that no rule shapes its wording."""
    record = bundle.record()
    body, frame = read_body(bundle, record) if text is None else sent_body(bundle, record, text), record["frame"]
    if not body.is_written:
        raise InputError("There is no report to read. Write it to a file, and name that after BUNDLE.")
    expected = "\n".join(f"- {line}" for line in frame.get("expected", []))
    pieces = [
        read_text(skill_root() / "agents" / "critic.md").rstrip(),
        f"# Your task\n\n`deep` means `{deep_command()}`, and `BUNDLE` means `{shell_word(bundle.folder)}`.",
        f"## The request\n\n{fenced(frame['request'])}",
        f"## What the author expected before searching\n\n{expected}" * bool(expected),
        f"## The report\n\n{fenced(body.source())}",
        f"## What the script noticed\n\n{fenced(noticed(bundle, record, body))}",
    ]
    path = task_path(bundle.folder, "critic")
    write_atomic(path, "\n\n".join(filter(None, pieces)) + "\n")
    return path
