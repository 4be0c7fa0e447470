"""Calculations that are declared once, outside the prose, and recomputed from checked inputs.

A line is `name = formula`. A name is an earlier result or a row of a table in the report, so that one formula serves
every column.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from math import isclose, log10
from typing import Literal, NamedTuple

from deep_research.evidence.formula import ASSUMED_MARK, PINS, Amount, FormulaError, Term, evaluate, read_formula
from deep_research.evidence.source_pages import Checked
from deep_research.figures.figure import FACT, Figure, Verdict
from deep_research.figures.reading.inline_sums import is_constant
from deep_research.figures.reading.units import UNITS
from deep_research.text.citations import Pin
from deep_research.text.plain import letters_and_digits, one_line
from deep_research.text.statements import BACKGROUND_MARK

MOST_FORMULAS = 300
_TELLING_DIGITS = 3
_LETTER = re.compile(r"[^\W\d]")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_SUM = re.compile(r"\W?[\d,.]+(?: ?\+ ?\W?[\d,.]+)+")
REMARK = re.compile(r" ?[(（][^()（）]*[)）]$")


class Input(NamedTuple):
    name: str  # of a row or an earlier result; for a figure in the formula, that figure
    column: str
    amount: Amount
    origin: Literal["source", "result", "assumed", "given"]
    pin: Pin | None = None


class Result(NamedTuple):
    name: str
    column: str  # empty for a single value
    formula: str  # as written, pins included
    expression: str  # Python's arithmetic, with {0}, {1} for the inputs
    inputs: tuple[Input, ...]
    amount: Amount

    @property
    def label(self) -> str:
        return f"{self.name}, {self.column}" if self.column else self.name

    @property
    def has_arithmetic(self) -> bool:
        """False where the formula only gives its one input a name."""
        return self.expression != "{0}"


class Problem(NamedTuple):
    line: str
    why: str


class Workings:
    """`check` gives the verdicts on a figure that is written into a formula, under a name."""

    def __init__(self, formulas: Sequence[str], cells: Iterable[Checked], check: Callable[[str, str], Checked]) -> None:
        self.results: list[Result] = []
        self.problems: list[Problem] = []
        self.literals: list[tuple[str, Checked]] = []  # each with its line
        self.used_cells: set[int] = set()  # by statement number
        self.cells_under: dict[tuple[str, str], set[int]] = {}  # that each result rests on, by its name and column
        self._check = check
        self._values: dict[str, dict[str, Input]] = {}
        self._cells: dict[Input, Checked] = {}
        self._failed: set[str] = set()
        self._read_tables(list(cells))
        for line in formulas[:MOST_FORMULAS]:
            name, _, formula = (part.strip() for part in line.replace("＝", "=").partition("="))
            try:
                self._define(line, name, formula.partition("=")[0].strip())
            except FormulaError as error:
                self._failed.add(name.lower())
                self.problems += [Problem(line, str(error))] if str(error) else []
        self.problems += [Problem(line, f"over the limit of {MOST_FORMULAS}") for line in formulas[MOST_FORMULAS:][:1]]

    def _read_tables(self, cells: list[Checked]) -> None:
        """Later tables win, since the workings' own stand last. Columns are names too, where no row has theirs."""
        cells = _without_borrowed_digits(cells)
        for across in (True, False):
            named: dict[str, dict[str, Input]] = {}
            for cell in cells:
                row, column = cell.statement.row_label, cell.statement.column_label
                # A figure in the first column is its own row's label.
                row, column = (column, row or cell.statement.text) if across else (row, column)
                if row and column and (verdict := main_verdict(cell)):
                    value = as_input(row, column, cell, verdict)
                    if _SUM.fullmatch(cell.text):
                        total = sum(as_input(row, column, cell, one).amount.value for one in cell.verdicts)
                        value = value._replace(amount=value.amount._replace(value=total))
                    self._cells[value] = cell
                    # In a formula, "3" is the number and never the row of List 3.
                    bare = REMARK.sub("", row.lower())
                    for name in {row.lower(), bare} if _LETTER.search(bare) else ():
                        named.setdefault(name, {})[letters_and_digits(column)] = value
            self._values |= named

    def _define(self, line: str, name: str, formula: str) -> None:
        if not name or not formula:
            raise FormulaError("a line is `name = formula`, or a row of a table")
        expression, terms = read_formula(formula, {*self._values, *self._failed})
        if any(term.is_name and term.text in self._failed for term in terms):
            raise FormulaError("")  # it only follows from a fault that is already named
        fixed = {term: self._fixed(line, name * (len(terms) == 1), term) for term in terms if not self._varies(term)}
        first = next((self._values[term.text] for term in terms if term not in fixed), None)
        results = []
        for column in [value.column for value in first.values()] if first else [""]:
            inputs = [fixed[term] if term in fixed else self._in_column(term, column) for term in terms]
            if known := tuple(filter(None, inputs)) if all(inputs) else ():
                amount = evaluate(expression, [one.amount for one in known])
                results.append(Result(name, column, formula, expression, known, amount))
        if not results:
            raise FormulaError("no column has all its inputs; give their rows the same column headers")
        for result in results:
            cells = {self._cells[one].number for one in result.inputs if one in self._cells}
            earlier = (self.cells_under[one.name, one.column] for one in result.inputs if one.origin == "result")
            self.cells_under[name, result.column] = cells.union(*earlier)
            self.used_cells |= cells
        self.results += results
        self._values[name.lower()] = {
            letters_and_digits(one.column): Input(name, one.column, one.amount, "result") for one in results
        }

    def _varies(self, term: Term) -> bool:
        return term.is_name and not term.column and "" not in self._values[term.text]

    def _fixed(self, line: str, label: str, term: Term) -> Input:
        if term.is_name:
            values = self._values[term.text]
            if found := values.get(letters_and_digits(term.column)):
                return found
            columns = ", ".join(one.column for one in values.values())
            raise FormulaError(f'"{term.text}" has no column "{term.column}" (it has: {one_line(columns, 120)})')
        checked = self._check(term.text, label)
        verdict = main_verdict(checked)
        if not verdict or not re.match(r"\W{0,3}(?:[A-Z]{2,3} ?\W?)?\d", checked.text):
            raise FormulaError(f'"{one_line(term.text, 40)}" is no figure, no earlier result and no row of a table')
        if verdict.reason == "scale" and verdict.figure.is_bare():
            checked, verdict = self._in_its_sources_scale(term.text, label, verdict.figure) or (checked, verdict)
        value, is_uncited = as_input(verdict.figure.text, "", checked, verdict), not checked.statement.citations
        if re.search(ASSUMED_MARK, term.text, re.I) or (is_uncited and _is_a_step(verdict.figure)):
            return value._replace(origin="assumed")
        if is_uncited and (copied := self._copied_from_a_table(verdict.figure)):
            return copied
        is_small = verdict.figure.is_bare() and verdict.figure.value in range(13)
        is_given = is_small or is_constant(verdict.figure)
        if is_small and verdict.status == "missing":  # the pin that ends "(a + b) / 2" is not meant for the 2
            return value
        if is_uncited and not is_given and (pinned := self._at_the_lines_pins(line, term.text, label)):
            checked, verdict = pinned
            value = as_input(verdict.figure.text, "", checked, verdict)
        if checked.statement.citations or not is_given:
            self.literals.append((line, checked._replace(verdicts=[verdict])))
        return value

    def _at_the_lines_pins(self, line: str, text: str, label: str) -> tuple[Checked, Verdict] | None:
        """As in a sentence, one pin may serve several figures."""
        pinned = f"{text} {''.join(PINS.findall(line))}"
        verdict = main_verdict(checked := self._check(pinned, label))
        if verdict and verdict.reason == "scale" and verdict.figure.is_bare():
            return self._in_its_sources_scale(pinned, label, verdict.figure)
        return (checked, verdict) if verdict and verdict.status == "found" else None

    def _in_its_sources_scale(self, text: str, label: str, figure: Figure) -> tuple[Checked, Verdict] | None:
        """`455 [S1:12]` may stand for that line's "$455 million"."""
        for word in ("thousand", "million", "billion", "万", "亿"):
            checked = self._check(text.replace(figure.text, f"{figure.text} {word}", 1), label)
            if (verdict := main_verdict(checked)) and verdict.status == "found":
                return checked, verdict
        return None

    def _copied_from_a_table(self, figure: Figure) -> Input | None:
        """A bare number that a table in millions holds stands for that cell, and a scaled one for an earlier result."""
        scales = {cell.scale for cell in self._cells.values()} - {1.0}
        if len(re.sub(r"\D", "", figure.text).strip("0")) < _TELLING_DIGITS:
            return None
        values = (one for row in reversed(self._values.values()) for one in row.values())
        if figure.is_bare():
            like = [one for one in values if any(isclose(one.amount.value, figure.value * scale) for scale in scales)]
        else:
            results = (one for one in values if one.origin == "result" and figure.scale > 1)
            like = [one for one in results if abs(one.amount.value - figure.value) <= figure.step / 2]
        return min(like, key=lambda one: (one.origin != "result", one.pin is None), default=None)

    def _in_column(self, term: Term, column: str) -> Input | None:
        values, key = self._values[term.text], letters_and_digits(column)
        if not term.previous:
            return values.get(key)
        if year := _YEAR.search(column):
            return values.get(letters_and_digits(column.replace(year[0], str(int(year[0]) - 1))))
        earlier = list(values)[: list(values).index(key)] if key in values else []
        # Under "Acme last year, Acme this year, Borealis last year", no period of Acme's precedes one of Borealis.
        things = [name[:2] for name in values]
        is_grouped = 1 < len(set(things)) <= len(things) / 2
        return values[earlier[-1]] if earlier and not (is_grouped and earlier[-1][:2] != key[:2]) else None


def _without_borrowed_digits(cells: list[Checked]) -> list[Checked]:
    """Beside 10,950, a midpoint of 11,000 is not that figure rounded, and keeps its own value."""
    found = [(cell, one) for cell in cells if (one := main_verdict(cell)) and one.status == "found" and one.stated]
    exact = {
        (cell.statement.line, one.stated)
        for cell, one in found
        if isclose(one.figure.value * cell.scale_of(one.figure), one.stated or 0)
    }
    own = {
        cell.number: cell._replace(verdicts=[verdict._replace(stated=None) for verdict in cell.verdicts])
        for cell, one in found
        if (cell.statement.line, one.stated) in exact
    }
    return [own.get(cell.number, cell) for cell in cells]


def _is_a_step(figure: Figure) -> bool:
    """As in "each 5% of margin", "each $100,000 of goods" or "* 0.75", which claims nothing and is shown as assumed."""
    if figure.is_bare():
        is_round_rate = figure.value < 1 and round(figure.value * 20, 9).is_integer()
        return is_round_rate or (figure.value < 13 and figure.value % 1 in (0.25, 0.5, 0.75))
    is_round_rate = figure.kind in ("percent", "points") and figure.value % 5 == 0
    is_unit = figure.kind in ("percent", "points", "money") and figure.value >= 1 and log10(figure.value).is_integer()
    return is_round_rate or is_unit


def main_verdict(checked: Checked) -> Verdict | None:
    """The one amount of a cell."""
    amounts = [verdict for verdict in checked.verdicts if verdict.figure.kind not in ("date", "version", "time")]
    ranked = sorted(amounts, key=lambda verdict: (verdict.figure.kind == "year", verdict.figure.role != FACT))
    return ranked[0] if ranked else None


def amount_of(figure: Figure, value: float) -> Amount:
    if figure.kind in ("percent", "points"):
        return Amount(value / 100, is_ratio=True)
    if figure.unit in UNITS:
        dimension, size, _ = UNITS[figure.unit]
        return Amount(value * size, ((dimension, 1),))
    return Amount(value, (({"$": "USD"}.get(figure.currency, figure.currency), 1),) if figure.currency else ())


def as_input(name: str, column: str, checked: Checked, verdict: Verdict) -> Input:
    figure = verdict.figure
    value = figure.value * checked.scale_of(figure)
    # The source's own digits, with the author's sign: a cash flow statement prints a payment as a negative.
    if verdict.status == "found" and verdict.stated and value and 0.8 < abs(verdict.stated / value) < 1.25:
        value = abs(verdict.stated) * (-1 if value < 0 else 1)
    elif verdict.status == "found" and verdict.stated and checked.scale_of(figure) == figure.scale == 1:
        scale = abs(verdict.stated / value) if value else 1
        value *= scale if round(scale) in (10**3, 10**4, 10**6, 10**8, 10**9) and not figure.unit else 1
    pin = checked.pin_of(verdict)
    origin: Literal["source", "assumed", "given"] = "source" if pin else "given"
    is_assumed = verdict.status == "assumed" or (not pin and BACKGROUND_MARK in checked.text)
    return Input(name, column, amount_of(figure, value), "assumed" if is_assumed else origin, pin)
