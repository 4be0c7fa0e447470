"""Validate a bundle, and say how to mend each fault. The receipt is left in the bundle.

With --reply, check an answer to a follow-up question against the saved sources instead, and change nothing.
"""

import argparse
from pathlib import Path

from deep_research.bundle.record import is_authors_own
from deep_research.bundle.store import CLAIM_REVIEW, MAX_MARKDOWN_BYTES, READERS_COPY, REPORT, Bundle
from deep_research.cli.inputs import add_bundle_argument, input_text
from deep_research.core.errors import InputError
from deep_research.core.jsonio import dump_json
from deep_research.gate.validate import Receipt
from deep_research.text.plain import one_line
from deep_research.workflow.checking import can_settle, settle_and_validate
from deep_research.workflow.fault_lines import fault_lines, lines_of


def configure(parser: argparse.ArgumentParser) -> None:
    add_bundle_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the receipt")
    parser.add_argument("--reply", metavar="FILE", help="an answer for the chat, as Markdown; - for standard input")


def run(args: argparse.Namespace) -> int:
    bundle = Bundle(Path(args.bundle))
    if not bundle.folder.is_dir():
        raise InputError(f"{args.bundle} is not a folder. Give a bundle's folder; `deep list` finds them.")
    if args.reply:
        return _print_reply(Bundle.open(args.bundle), input_text(args.reply, MAX_MARKDOWN_BYTES))
    if not args.json:
        return print_check(bundle)
    receipt = settle_and_validate(bundle)
    print(dump_json(receipt), end="")
    return 1 if receipt["errors"] else 0


def _print_reply(bundle: Bundle, markdown: str) -> int:
    from deep_research.workflow.reply import checked_reply, follow_up_lines

    reply = checked_reply(bundle, markdown)
    print("\n".join(lines_of(reply.faults) if reply.errors else follow_up_lines(bundle.record(), reply)))
    return 1 if reply.errors else 0


def print_check(bundle: Bundle, *, with_next: bool = False) -> int:
    receipt = settle_and_validate(bundle)
    lines = fault_lines(_with_words(bundle, receipt) if with_next else receipt)
    if not receipt["errors"]:
        lines.append(f"Valid: {receipt['delivery_status']}." + (" Warnings need a look, not a fix." if lines else ""))
    if not receipt["errors"] and bundle.path(READERS_COPY).exists() and can_settle(bundle):
        lines += _refreshed_copy(bundle)
    if not receipt["errors"] and bundle.path(CLAIM_REVIEW).exists():
        from deep_research.review.reviewer.progress import lost_claims, standing_faults

        lines += lost_claims(bundle) + ([] if with_next else standing_faults(bundle))
    if with_next and receipt["errors"]:
        lines.append('Mend only these: edit your file and write it again, or send --patch {"old text":"new text"}.')
    elif with_next or (not receipt["errors"] and _lost_a_section(bundle)):
        from deep_research.workflow.guidance import guidance_for

        lines += guidance_for(bundle, bundle.record(), receipt).lines()
    print("\n".join(lines))
    return 1 if receipt["errors"] else 0


def _refreshed_copy(bundle: Bundle) -> list[str]:
    from deep_research.export.readers_copy import write_readers_copy

    name = write_readers_copy(bundle).name if is_authors_own(bundle.record()) else READERS_COPY
    return [f"{READERS_COPY} was edited by hand and is left alone; the checked text is {name}."] * (
        name != READERS_COPY
    )


def _with_words(bundle: Bundle, receipt: Receipt) -> Receipt:
    """The author's own file has other line numbers, so a fault is also placed by its line's first words."""
    lines, findings = bundle.read(REPORT).split("\n"), []
    for finding in receipt["findings"]:
        line = lines[finding["line"] - 1] if finding["file"] == REPORT and 0 < finding["line"] <= len(lines) else ""
        opening = one_line(line.lstrip("#>|-* ").partition("[[")[0], 28)
        findings.append(finding | {"message": f'{finding["message"]} In "{opening}"'} if opening else finding)
    return receipt | {"findings": findings}


def _lost_a_section(bundle: Bundle) -> bool:
    """A question that the text no longer answers, as after its section was rewritten by hand under another name."""
    questions = bundle.record()["questions"] if can_settle(bundle) else []
    return len({"answered_in" in question for question in questions}) > 1
