"""Under an ASCII locale, as cron and containers often have, Python can neither read nor make a Chinese name."""

import os
import sys
from contextlib import suppress


def restart_in_utf8_mode() -> None:
    """For a launcher only: the process is replaced, before it has read any input."""
    if os.name == "posix" and sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        with suppress(OSError, ValueError):  # without a restart, ASCII names still work
            os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
