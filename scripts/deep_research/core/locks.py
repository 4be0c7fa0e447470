"""A lock between processes that works on every platform and that a killed process releases."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from deep_research.core.errors import SetupError


@contextmanager
def locked(path: Path, wait_seconds: float = 120) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    # SQLite quietly opens a read-only file for reading; this raises the OSError that says why.
    # Closing any handle drops a process's POSIX locks, so a file that exists is left to SQLite.
    if not path.exists():
        path.touch()
    with closing(_begin(path, wait_seconds)):
        yield


def _begin(path: Path, wait_seconds: float) -> sqlite3.Connection:
    connection = None
    try:
        connection = sqlite3.connect(path, timeout=wait_seconds, isolation_level=None)
        connection.execute("PRAGMA journal_mode=OFF")
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.Error as error:
        if connection:
            connection.close()
        advice = "Let the other deep command finish" if "locked" in str(error) else "Make its folder writable"
        raise SetupError(f"Cannot lock {path}: {error}. {advice}, then repeat the command.") from None
    return connection
