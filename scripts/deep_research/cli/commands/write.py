"""Hand in the report as Markdown, and have it checked.

The headings and their order are yours. End a heading with the questions that its section answers: `## Cost {Q1,Q2}`.
Pin each fact to its lines, as [S1:12] or [S1:12-14]. Calculations go in a ```calc block, as `name = formula`.
A text with a `# Title` and every answer replaces the report. Otherwise each section replaces its namesake, and an empty
one removes it. With --patch the input is JSON, {"old text": "new text"}; each old text must occur once.
"""

import argparse
import difflib

from deep_research.bundle.record import Record
from deep_research.bundle.store import MAX_MARKDOWN_BYTES, Bundle
from deep_research.cli.commands.check import print_check
from deep_research.cli.inputs import add_bundle_argument, add_input_argument, input_json, input_text
from deep_research.core.errors import InputError
from deep_research.figures.check import remembered_verdicts
from deep_research.research.authored import editing
from deep_research.research.authored.length import length_line
from deep_research.research.authored.versions import version_paths, version_text
from deep_research.research.frame.questions import take_up
from deep_research.research.writing import report
from deep_research.workflow.write_feedback import feedback_lines


def configure(parser: argparse.ArgumentParser) -> None:
    add_bundle_argument(parser)
    add_input_argument(parser, "the report, or some of its sections")
    how = parser.add_mutually_exclusive_group().add_argument
    how("--patch", action="store_true", help="replace sentences instead of whole sections")
    how("--versions", action="store_true", help="list the earlier versions of the text")
    how("--restore", metavar="N", type=int, help="go back to that version; the present one is kept")
    parser.add_argument("--words", metavar="N", type=int, help="the length that the user now asks for; 0 for none")


def run(args: argparse.Namespace) -> int:
    bundle = Bundle.open(args.bundle)
    if args.versions:
        print("\n".join(_version_lines(bundle)) or "No version has been kept yet.")
        return 0
    handed = "" if args.restore is not None else _handed(args)
    with remembered_verdicts():
        with bundle.edit() as record:
            report.require_ours(bundle, record)
            take_up(record)
            if args.words is not None:
                record["frame"]["words"] = max(0, args.words)
            lines, problems = _change(bundle, record, handed, args.restore)
        print("\n".join([*lines, *(f"- {problem}" for problem in problems)]))
        return max(print_check(bundle, with_next=True), 1 if problems else 0)


def _handed(args: argparse.Namespace) -> str | dict[str, str]:
    if not args.patch:
        return input_text(args.file, MAX_MARKDOWN_BYTES)
    patches = input_json(args.file)
    if not (isinstance(patches, dict) and all(isinstance(new, str) for new in patches.values())):
        raise InputError('A patch is one JSON object from old text to new, as {"costs $4 a": "costs $49 a"}.')
    return patches


def _change(
    bundle: Bundle, record: Record, handed: str | dict[str, str], version: int | None
) -> tuple[list[str], list[str]]:
    """What was done, and why any patch was not."""
    if not report.is_authored(record):
        if isinstance(handed, dict):
            problems = report.patch_report(bundle, record, handed)
            return [f"Patched {len(handed) - len(problems)} of {len(handed)}."], problems
        return [f"Saved {len(report.write_sections(bundle, record, handed))} sections."], []
    before, problems = report.present_body(bundle, record), []
    if version is not None:
        body, done = editing.restored(bundle, record, version), f"Restored version {version}."
    elif isinstance(handed, dict):
        body, problems = editing.with_patches(record, before, handed)
        done = f"Patched {len(handed) - len(problems)} of {len(handed)}."
    else:
        body, sent = editing.with_text(bundle, record, before, handed)
        done = f"Saved {len(report.mark_written(record, sent)) or 1} sections."
    report.mark_changed(record, before, body)
    layout = report.store_body(bundle, record, body)
    return [f"{done} {length_line(layout.body, record)}", *feedback_lines(layout, before)], problems


def _version_lines(bundle: Bundle) -> list[str]:
    lines, earlier = [], list[str]()
    for path in version_paths(bundle):
        text = version_text(bundle, path).split("\n")
        signs = [line[0] for line in list(difflib.unified_diff(earlier, text, n=0))[2:]]
        lines.append(f"{int(path.stem)}: +{signs.count('+')} -{signs.count('-')} lines, {path}")
        earlier = text
    return lines[-20:]
