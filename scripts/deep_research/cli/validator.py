"""The command line of validate_research_bundle.py. It takes one argument, so it spares argparse's start-up time."""

import gc
import os
import sys
from collections.abc import Sequence

from deep_research.core.jsonio import dump_json
from deep_research.gate.faults import ERROR, excerpt, fault
from deep_research.gate.validate import discard_receipt, refusal, validate_bundle, write_receipt

USAGE = "usage: validate_research_bundle.py [-h] bundle_dir"
HELP = f"""{USAGE}

Check a research bundle, offline. Prints the receipt as JSON and saves it as validation_receipt.json.
Exit 0: no errors (an honest partial too). Exit 1: errors; each of the receipt's findings says how to mend one."""


def main(argv: Sequence[str]) -> int:
    if "-h" in argv or "--help" in argv:
        print(HELP)
        return 0
    words = argv[1:] if argv and argv[0] == "--" else argv
    if len(words) != 1 or not words[0] or (words is argv and words[0].startswith("-")):
        print(f"{USAGE}\nGive the bundle's folder, and nothing else.", file=sys.stderr)
        return 2
    # The run is short and makes almost no cycles, so collecting them only costs time.
    gc.disable()
    folder = os.path.expanduser(words[0])
    discard_receipt(folder)
    try:
        receipt = validate_bundle(folder)
    except Exception as error:  # callers parse a receipt, and a bundle that could not be checked has not passed
        message, fix = f"The validator failed: {excerpt(repr(error), 200)}", "Report this, with the bundle."
        receipt = refusal([fault(ERROR, "validator_failed", "", 0, message, fix)])
    write_receipt(folder, receipt)
    try:
        sys.stdout.buffer.write(dump_json(receipt).encode("utf-8", "replace"))
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 1 if receipt["errors"] else 0
