"""Tables on a page: the labels of a cell, and the scales that captions and headers declare."""

import re
from functools import cache
from itertools import islice
from typing import NamedTuple

from deep_research.figures.figure import FACT, Figure
from deep_research.figures.reading.amounts import scaled
from deep_research.figures.reading.numerals import fold, read_chinese
from deep_research.figures.reading.units import (
    CURRENCIES,
    LETTER_SCALES,
    PERIODS,
    SCALES,
    UNIT_NAMES,
    suffix_at,
    word_set,
)

_LONGEST_ROW = 4000
_MOST_ROWS = 2000
_REMARK_COLUMNS = word_set("comment comments note notes remark remarks 备注 说明 注释")


class Cell(NamedTuple):
    row_label: str
    column_label: str
    # Where the cells of its row and of its column start and end.
    row: list[tuple[int, int]]
    column: list[tuple[int, int]]

    def is_remark_on(self, other: "Cell") -> bool:
        """A row's Comment cell qualifies the row's value, and offers no other."""
        is_beside = other.row is self.row and other.column is not self.column
        return is_beside and self.column_label.lower() in _REMARK_COLUMNS


def row_span(text: str, position: int) -> tuple[int, int] | None:
    """The line around `position`, if it is a table row."""
    start = text.rfind("\n", max(0, position - _LONGEST_ROW), position) + 1
    end = text.find("\n", position, position + _LONGEST_ROW)
    end = len(text) if end < 0 else end
    if end - start > _LONGEST_ROW or text.count("|", start, end) < 2:
        return None
    return (start, end) if text[start:end].lstrip().startswith("|") else None


def _cell_spans(text: str, row: tuple[int, int]) -> list[tuple[int, int]]:
    spans, position = [], text.index("|", row[0]) + 1
    for part in text[position : row[1]].replace("\\|", "  ").split("|"):
        spans.append((position, position + len(part)))
        position += len(part) + 1
    return spans


class Table:
    """The rows around one row, split into cells once."""

    def __init__(self, text: str, own: tuple[int, int]) -> None:
        above, below = [own], [own]
        while len(above) < _MOST_ROWS and above[-1][0] > 1 and (row := row_span(text, above[-1][0] - 1)):
            above.append(row)
        while len(below) < _MOST_ROWS and below[-1][1] < len(text) and (row := row_span(text, below[-1][1] + 1)):
            below.append(row)
        self._text = text
        self.rows = {row[0]: _cell_spans(text, row) for row in (*above[::-1], *below[1:])}
        self._columns: dict[int, list[tuple[int, int]]] = {}
        self._header_rows = _header_height(
            [[text[a:b].strip() for a, b in row] for row in islice(self.rows.values(), 5)]
        )

    def cell(self, row_start: int, position: int) -> Cell:
        text, cells = self._text, self.rows[row_start]
        index = next((index for index, (_, end) in enumerate(cells) if position < end), 0)
        if index not in self._columns:
            self._columns[index] = [row[index] for row in self.rows.values() if index < len(row)]
        column = self._columns[index]
        labels = [text[start:end].strip() for start, end in cells[: min(index, 6)] if _is_label(text[start:end])]
        headers = [text[start:end].strip() for start, end in column[: self._header_rows] if end <= row_start]
        return Cell(" ".join(labels[:2]), " ".join(filter(_is_header, headers)), cells, column)


def _header_height(rows: list[list[str]]) -> int:
    """How many rows may hold headers. Below a first row with no gap or repeat, a row with its own label is data."""
    names = rows[0][:-1]
    if all(map(_is_label, names)) and len({*names}) == len(names):
        for number, (first, *_) in enumerate(rows):
            if _is_label(first) and first != rows[0][0] and not first.startswith(("(", "（")):
                return number
    return len(rows)


def _is_label(cell: str) -> bool:
    return sum(map(str.isalpha, cell)) > 1 and not cell.strip()[0].isdigit() and cell.strip()[0] not in "$€£¥"


def _is_header(cell: str) -> bool:
    return _is_label(cell) or re.search(r"(?<![\d,.])(?:19|20)\d\d(?![\d,.])", cell) is not None


@cache
def _declaration() -> re.Pattern[str]:
    money = r"(?:[$£€¥]|\b(?:usd|eur|gbp|rmb|cny|chf|dollars))"
    return re.compile(
        r"(?=[^a-z ]|\b[cdegiru]|.')(?:(?:\bin|[(|,]|"  # the look-ahead only saves time
        + money
        + r")[ '*\n]{0,3}(thousand|million|billion|trillion|lakh|crore)s?\b(?! of (?!u|dol|eur|[$£€r]))"
        r"|"
        + money
        + r"[ ']{0,2}(mm?|mn|bn?|k)\b(?![=_^\\$])|\((mm?|mn|bn?|k)\)|(?:"
        + money
        + r"|[(|]|\bin|\D')[ ']{0,2}(000)'?s?(?![\d,.])"
        r"|(?:(?:单位 ?[:为是]?|단위 ?:|[以按]) ?(?:人民币)?|[(/|,，:\n] ?(?:人民币)?)"
        r"([十百千]?[万亿]{1,2}|千(?=[元人美港欧円]))"
        r"(?=[^\d|)\n]{0,5}(?:[|()\n ，。;,]|$)))"
    )


def declared_scales(text: str) -> list[tuple[int, float]]:
    """Where a text says "in millions", "$'000" or "单位：万元", and the scale that it declares."""
    found = []
    for match in _declaration().finditer("|" + fold(text).lower()):
        word = next(group for group in match.groups() if group)
        scale = 1e3 if word == "000" else SCALES.get(word) or LETTER_SCALES.get(word) or read_chinese(word, 0).value
        found.append((max(0, match.start() - 1), scale))
    return found


def under_header(figure: Figure, header: str) -> list[Figure]:
    """What a cell's figure means under its column's header: 120 under "Revenue ($M)" is $120 million."""
    if figure.kind not in ("number", "money") or figure.noun:
        return []
    lowered, meant = fold(header).lower(), figure._replace(readings=(), role=FACT)
    for match in re.finditer(r"\( ?|, |\bin |(?=[$€£¥%])|/|(?<=[万亿])", lowered) if figure.kind == "number" else ():
        word = suffix_at(lowered, match.end())
        if word in CURRENCIES:
            meant = meant._replace(kind="money", currency=CURRENCIES[word])
        elif word == "%":
            meant = meant._replace(kind="percent")
        elif word in UNIT_NAMES and word not in LETTER_SCALES and match[0].startswith(("(", ",")):
            meant = meant._replace(kind="quantity", unit=UNIT_NAMES[word])
        if meant.kind != "number":
            break
    period = re.search(
        r"(?:per |/ ?|每)(month|mo|year|yr|月|年)(?![a-z])|^(monthly|yearly) (?:price|cost|fee)", lowered
    )
    if period and meant.kind == "money" and not meant.period:
        meant = meant._replace(period=PERIODS[period[1] or period[2]])
    scales = [scale for _, scale in declared_scales(f"|{header}|")] if figure.scale == 1 else []
    if scales:
        return [scaled(meant, scale) for scale in scales]
    return [meant] if (meant.kind, meant.period) != (figure.kind, figure.period) else []
