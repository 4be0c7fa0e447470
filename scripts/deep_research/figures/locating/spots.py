"""A figure on a source's line, with all that the place says about it."""

import re
from functools import cached_property, lru_cache

from deep_research.figures.figure import FACT, Figure
from deep_research.figures.locating.grids import Grid, Heading, Row, Slot, is_row, is_value
from deep_research.figures.locating.mentions import NO_YEARS, Mention, Years, years_in
from deep_research.figures.locating.sheets import Sheet
from deep_research.figures.locating.subjects import CHANGE, NO_TERMS, Terms, subject_terms
from deep_research.figures.matching.page_tables import under_header
from deep_research.figures.reading.respelling import read_as
from deep_research.text.tags import is_struck

_LONGEST_PIECE = 1500
_WRITTEN_IN_FULL = 100_000
CHANGE_HEADING = re.compile(
    r"(?i)chang|growth|increase|decrease|\bvs\b|variance|yoy|y/y|Δ|delta|同比|环比|增[长减幅速]|变[动化]"
)
# A label and two or more values, in a table that lost its rules.
_RUN = re.compile(
    r"(?<![A-Za-z])([A-Za-z][^\d$]*(?:\d+[A-Za-z][^\d$]*)*?)"
    r"((?:[ \t]+(?:\$ *)?(?:\(?-?\d[\d,.]*\)?(?: ?%\)?)?|—)(?![\w,])){2,})"
)
_SIDE_BY_SIDE = re.compile(r"[\d)%—] +[$(—\d]")
_RUN_VALUE = re.compile(r"(?:\$ *)?(?:\(?-?\d[\d,.]*\)?(?: ?%\)?)?|—)")
_SCALE_NAMES = {1e3: "thousands", 1e4: "万", 1e6: "millions", 1e8: "亿", 1e9: "billions"}


@lru_cache(maxsize=4096)
def measure_of(label: str) -> Figure | None:
    """The currency, unit or per cent that a label gives its numbers, as a figure."""
    return next(iter(under_header(Figure(0, 0, "", "number", 1.0), label)), None)


def column_terms(heading: str, language: str) -> Terms:
    found = subject_terms(re.sub(r"\b\d\d?,|\([^()]*(?:illions|housands)[^()]*\)", " ", heading), language)
    return found | {CHANGE} if CHANGE_HEADING.search(heading) else found


class Spot:
    """A figure in running text. `figures` are those of `text`, which begins at `offset` in the source."""

    is_cell = False
    row_label = section = ""
    heading = Heading("", False)
    column_terms = section_terms = NO_TERMS

    def __init__(self, sheet: Sheet, line: int, figure: Figure, text: str, figures: list[Figure], offset: int) -> None:
        self.sheet, self.line, self.figure = sheet, line, figure
        self.text, self.figures = text, figures
        self.span = (offset + figure.start, offset + figure.end)
        self.language = sheet.convention.language

    @property
    def is_struck(self) -> bool:
        return is_struck(self.sheet.text, self.span[0])

    @cached_property
    def mention(self) -> Mention:
        return Mention(self.text, self.figure, self.figures, self.language)

    @cached_property
    def own_terms(self) -> Terms:
        return self.mention.own_terms

    @cached_property
    def terms(self) -> Terms:
        """All that is said of it in its own sentence, or by its own labels."""
        return self.mention.terms

    @cached_property
    def surroundings(self) -> str:
        setting = self.sheet.setting(self.line)
        return self.sheet.words_of([*setting.caption, *setting.headings])

    @cached_property
    def around_terms(self) -> Terms:
        return subject_terms(self.surroundings, self.language)

    @cached_property
    def years(self) -> Years:
        return self.mention.years

    @cached_property
    def is_negative(self) -> bool:
        return self.figure.value < 0 or self.mention.is_bracketed

    @cached_property
    def scales(self) -> tuple[float, ...]:
        """Those declared for this very place."""
        return ()

    @property
    def labels(self) -> str:
        return self.mention.words

    def readback(self) -> str:
        return self.mention.excerpt()


class CellSpot(Spot):
    """A figure in a table. `row` is split from its line, or made up from a run of values."""

    is_cell = True

    def place(self, row: Row, slot: Slot, headings: dict[int, Heading], grid: Grid | None) -> "CellSpot":
        self.row, self.slot, self.headings, self.grid = row, slot, headings, grid
        self.heading = headings.get(slot.start, Heading("", False))
        self.row_label = row.label(slot.column)
        section = grid.section_of(self.line) if grid else None
        self.section = grid.row(section).cells[0] if grid and section is not None else ""
        self.is_plain = is_value(slot.text)
        return self

    @cached_property
    def own_terms(self) -> Terms:
        found = subject_terms(self.row_label, self.language)
        return found if self.is_plain else found | self.mention.own_terms

    @cached_property
    def column_terms(self) -> Terms:  # type: ignore[override]
        return column_terms(self.heading.text, self.language)

    @cached_property
    def section_terms(self) -> Terms:  # type: ignore[override]
        return subject_terms(self.section, self.language)

    @cached_property
    def terms(self) -> Terms:
        return self.own_terms | self.column_terms | self.section_terms

    @cached_property
    def header_text(self) -> str:
        rows = self.sheet.header(self.grid, self.line) if self.grid else []
        return "\n".join(row.line for row in rows)

    @cached_property
    def corner(self) -> str:
        rows = self.sheet.header(self.grid, self.line) if self.grid else []
        return " ".join(row.cells[0] for row in rows)

    @cached_property
    def around_terms(self) -> Terms:
        return subject_terms(self.surroundings, self.language) | subject_terms(self.corner, self.language)

    @cached_property
    def years(self) -> Years:
        if not self.is_plain and self.mention.years:
            return self.mention.years
        if years_in(self.header_text or self.heading.text) - years_in(self.corner):
            return years_in(self.heading.text) if self.heading.is_sure else NO_YEARS
        label = (
            self.row_label if len(self.row_label) < 48 and not re.search(r"(?i)due|notes|act\b", self.row_label) else ""
        )
        return years_in(label) or years_in(self.section[:60]) or years_in(self.corner)

    @cached_property
    def is_negative(self) -> bool:
        if not self.is_plain:
            return self.figure.value < 0 or self.mention.is_bracketed
        head = self.text[: self.figure.start]
        is_first = not any(map(str.isdigit, head)) or self.text.count("$") > 1
        return self.figure.value < 0 or "(" in self.figure.text or (is_first and head.rstrip(" $").endswith("("))

    @cached_property
    def scales(self) -> tuple[float, ...]:
        if self.figure.scale != 1 or self.figure.kind not in ("number", "money") or self.figure.noun:
            return ()
        if not self.slot.column and not self.is_plain and self.figure.value >= _WRITTEN_IN_FULL:
            return ()  # a count of shares within a row's label
        sheet = self.sheet
        origin = sheet.continued(self.grid) if self.grid else None
        top = [origin.first, *origin.header_lines] if origin else []
        for text in (self.row_label, self.heading.text, self.section, self.corner):
            if text and (scales := sheet.scales_in(text)):
                return scales
        # A scale in another column's heading is that column's, unless it stands alone across the table.
        lone = [line for line in top if origin and len({*origin.row(line).cells} - {""}) == 1]
        return sheet.scales_in(sheet.words_of([*lone, *sheet.setting(self.line).caption]))

    @property
    def is_key(self) -> bool:
        """Whether it names its row or column, as 830M does, and is no result."""
        if self.grid and self.line in self.grid.header_lines:
            return True
        is_last = self.slot is self.row.slots[-1]
        return not is_last and self.slot.text.strip() in self.row.label(self.slot.column + 1).split() and not self.years

    @property
    def labels(self) -> str:
        return self.row_label if self.is_plain else f"{self.row_label} {self.mention.words}"

    def readback(self) -> str:
        is_scaled = len(self.scales) == 1 and "%" not in self.heading.text and not re.search(r"\.\d\d", self.slot.text)
        scale = _SCALE_NAMES.get(self.scales[0], "") if is_scaled else ""
        section = self.section.rstrip(":") if len(self.row_label) < 12 or "share" in self.section else ""
        parts = (section, self.row_label, self.heading.text, scale, "" if self.is_plain else self.mention.excerpt())
        return " | ".join(_shortened(part) for part in parts if part)


def _shortened(label: str) -> str:
    label = " ".join(label.split())
    return label if len(label) <= 70 else f"{label[:44]}…{label[-25:]}"


class Spots:
    """The figures of a source, read a line at a time."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self._read: dict[tuple[int, int], list[Spot]] = {}

    def on(self, line: int) -> list[Spot]:
        length = len(self.sheet.lines[line])
        return [spot for piece in range(min(200, length // _LONGEST_PIECE + 1)) for spot in self._piece(line, piece)]

    def at(self, position: int) -> list[Spot]:
        """Those of its line; of a very long line, those nearby."""
        line = self.sheet.line_at(position)
        return self._piece(line, (position - self.sheet.start_of(line)) // _LONGEST_PIECE)

    def _piece(self, line: int, piece: int) -> list[Spot]:
        if (line, piece) not in self._read:
            grid = self.sheet.grid(line)
            found = self._in_prose(line, piece) if not grid else self._in_row(line, grid, piece)
            self._read[line, piece] = found
        return self._read[line, piece]

    def _in_row(self, line: int, grid: Grid, piece: int) -> list[Spot]:
        row = grid.row(line)
        headings = grid.headings(line, self.sheet.header(grid, line))
        slots = [slot for slot in row.slots if slot.start // _LONGEST_PIECE == piece]
        return [spot for slot in slots for spot in self._in_cell(line, row, slot, headings, grid, slot.start)]

    def _in_cell(
        self, line: int, row: Row, slot: Slot, headings: dict[int, Heading], grid: Grid | None, start: int
    ) -> list[Spot]:
        text = slot.text[: 4 * _LONGEST_PIECE]
        if grid and row.cells[slot.column].count("$") > 1 and is_value(text):
            lead = len(re.findall(r"[$( ]*\Z", row.line[: slot.start])[0])
            text, start = row.line[slot.start - lead : slot.start] + text, start - lead
        figures = read_as(text, self.sheet.convention) if slot.column or any(map(str.isdigit, text)) else []
        if is_value(text):  # alone in a cell, a small number or one in brackets is a value like any other
            figures = [one._replace(role=FACT) if one.is_bare() else one for one in figures]
        offset = self.sheet.start_of(line) + start
        spots = (CellSpot(self.sheet, line, figure, text, figures, offset) for figure in figures)
        return [spot.place(row, slot, headings, grid) for spot in spots]

    def _in_prose(self, line: int, piece: int) -> list[Spot]:
        sheet, own = self.sheet, self.sheet.lines[line]
        first, stop = piece * _LONGEST_PIECE, min(len(own), (piece + 1) * _LONGEST_PIECE)
        may_run = len(own) < _LONGEST_PIECE and _SIDE_BY_SIDE.search(own)
        runs = [run for run in _RUN.finditer(own) if _is_run(run[2], own[run.end() :])] if may_run else []
        found = [spot for run in runs for spot in self._in_run(line, run)]
        origin = sheet.start_of(line)
        start = origin + max(0, first - 400) if first else sheet.start_of(self._wrapped(line, -1))
        last = self._wrapped(line, 1)
        end = min(origin + stop + 400, sheet.start_of(last) + len(sheet.lines[last]))
        start = max(start, origin + first - 400)
        text = sheet.text[start:end].replace("\n", " ")
        figures = read_as(text, sheet.convention)
        for figure in figures:
            column = start + figure.start - origin
            is_own = first <= column < stop or (not first and column < 0 < start + figure.end - origin)
            if is_own and not any(run.start(2) <= column < run.end() for run in runs):
                found.append(Spot(sheet, line, figure, text, figures, start))
        return found

    def _in_run(self, line: int, run: re.Match[str]) -> list[Spot]:
        values = list(_RUN_VALUE.finditer(run[2]))
        label = run[1].replace("|", " ").rpartition(". ")[2]
        row = Row(f"| {label} | " + " | ".join(value[0] for value in values) + " |")
        grid = Grid([row.line], 0, 0)
        headings = grid.headings(0, [top for top in self.sheet.loose_header(line) if len(top.cells) == len(row.cells)])
        return [
            spot
            for slot, value in zip(row.slots[-len(values) :], values, strict=False)
            for spot in self._in_cell(line, row, slot, headings, None, run.start(2) + value.start() - 1)
        ]

    def _wrapped(self, line: int, step: int) -> int:
        """The farthest line that way, of two, with which this one shares a sentence."""
        lines = self.sheet.lines
        for _ in range(2):
            upper, lower = sorted((line, line + step))
            if upper < 0 or lower >= len(lines) or not _runs_on(lines[upper], lines[lower]):
                break
            line += step
        return line


def _is_run(values: str, rest: str) -> bool:
    """Not "in 2021 12 stores", and not "12 000"."""
    if rest.lstrip(" ")[:1].islower() or values.endswith("."):
        return False
    amounts = re.findall(r"\d[,.]\d|[$(%]", values)
    return len(amounts) > 1 or (len(values.split()) > 2 and not years_in(values) and " 000" not in values)


def _runs_on(upper: str, lower: str) -> bool:
    if not upper or not lower or is_row(upper) or upper[0] == "#" or upper[-1] in ".:!?。":
        return False
    return lower.lstrip()[:1].islower() or (len(upper) > 50 and upper[-1].islower() and lower[0] not in "#|-*")
