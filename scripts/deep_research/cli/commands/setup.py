"""Install the libraries that deep needs into the state folder, at pinned versions.

No Python on the machine is changed. pip's own settings, such as PIP_INDEX_URL, apply.
"""

import argparse
import sys

from deep_research.core.errors import SetupError
from deep_research.core.places import library_dir
from deep_research.hosts.libraries import install_libraries, missing_libraries


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--again", action="store_true", help="install afresh, even if the libraries seem whole")


def run(args: argparse.Namespace) -> int:
    if sys.stderr.isatty():
        print("Checking the libraries; a first install takes about a minute.", file=sys.stderr)
    try:
        changed = install_libraries(again=args.again)
    except (SetupError, OSError) as error:
        if args.again or missing_libraries():
            raise
        print(f"Using the libraries that {sys.executable} already has, in place of the pinned ones. {error}")
        return 0
    print(f"Libraries {'installed' if changed else 'are up to date'} in {library_dir()}")
    return 0
