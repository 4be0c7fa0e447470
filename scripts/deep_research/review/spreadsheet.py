"""CSV that a spreadsheet opens as it is: UTF-8 with a mark, and text that never turns into a formula or a date."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from deep_research.core.files import write_atomic
from deep_research.text.material import visible

Cell = str | int | float | None
_WOULD_BE_CONVERTED = re.compile(r"[=+\-@＝＋－＠]|(?:[\d.,:/%$ -]+(?:e[+-]?\d+)?|true|false)$", re.I)
_MAX_CELL = 32_000


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    stream = io.StringIO()
    # Quoting all text keeps a semicolon from starting a new cell where that is the local separator.
    csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in (header, *rows))
    write_atomic(path, "\ufeff" + stream.getvalue())


def _cell(value: Cell) -> Cell:
    if not isinstance(value, str):
        return value
    text = " ".join(visible(value).split())[:_MAX_CELL]
    return f"'{text}" if _WOULD_BE_CONVERTED.match(text) else text
