#!/usr/bin/env python3
"""Launcher for the deep command. Any Python can parse this file, so an old one gets a clear message."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.stderr.write("deep needs Python 3.10 or newer; this is " + sys.version.split()[0] + ".\n")
        sys.exit(3)
    # Hosts count __pycache__ in a skill folder as a local change, and then skip updates.
    sys.dont_write_bytecode = True
    from deep_research.cli.main import main

    sys.exit(main())
