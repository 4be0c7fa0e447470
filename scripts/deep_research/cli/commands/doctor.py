"""Name what is missing, and the fix. It changes nothing and uses no network.

Exit 3 means that something needed is missing; optional parts never fail it.
"""

import argparse
from dataclasses import asdict

from deep_research.core.errors import SetupError
from deep_research.core.jsonio import dump_json
from deep_research.hosts.diagnosis import diagnose


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the checks as JSON")


def run(args: argparse.Namespace) -> int:
    checks = diagnose()
    if args.json:
        print(dump_json({"checks": [asdict(check) for check in checks]}), end="")
    else:
        for check in checks:
            print(f"{check.status:<8} {check.name}: {check.detail}" + (f" Fix: {check.fix}" if check.fix else ""))
    return SetupError.exit_code if any(check.status == "problem" for check in checks) else 0
