#!/usr/bin/env python3
"""Launcher for the validator. Any Python can parse this file, so an old one can hand over to a newer."""

import gc
import os
import sys

_HERE = os.path.dirname(os.path.realpath(__file__))
if sys.version_info < (3, 10):  # noqa: UP036
    if __name__ == "__main__":
        import runpy

        sys.argv.insert(0, os.path.join(_HERE, "find_python.py"))
        runpy.run_path(sys.argv[0])
    sys.stderr.write("The validator needs Python 3.10 or newer; this is " + sys.version.split()[0] + ".\n")
    sys.exit(3)

# Hosts count __pycache__ in a skill folder as a local change, and then skip updates.
sys.dont_write_bytecode = True
# A program that loads this file by its path has not put its folder on the search path.
if _HERE not in sys.path:
    sys.path.insert(0, _HERE)
if __name__ == "__main__":
    gc.disable()  # already for the imports, which are a third of a run

from deep_research.gate.validate import validate_bundle  # noqa: E402

__all__ = ["validate_bundle"]

if __name__ == "__main__":
    from deep_research.cli.utf8 import restart_in_utf8_mode
    from deep_research.cli.validator import main

    restart_in_utf8_mode()
    sys.exit(main(sys.argv[1:]))
