"""Figures that repeat a result of the workings, or a figure that is checked elsewhere in the report."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from math import isclose
from typing import NamedTuple

from deep_research.evidence.formula import Amount
from deep_research.evidence.source_pages import Checked
from deep_research.evidence.workings import REMARK, Result, amount_of, main_verdict
from deep_research.figures.figure import FACT, Figure, Verdict
from deep_research.figures.matching.values import ABOUT, closeness
from deep_research.figures.reading.context import Context, hedge_of
from deep_research.text.plain import letters_and_digits
from deep_research.text.statements import Statement
from deep_research.text.terms import terms

_YEAR = re.compile(r"(?<![\d.,])(?:19|20)\d\d(?![\d,]|\.\d)")
_CLAUSE_END = re.compile(r"[，；;：]|,(?!\d)| (?:and|but|while|whereas|against|versus|vs\.?) ")
_TWO_SIDED = re.compile(
    r"(?i)\b(?:from|than|respectively|compared?|prior|previous|earlier|since)\b|[从由比较]|分别|上年"
)
_POINTS = re.compile(r"[ -]?(?:points?\b|pts?\b|个点)")
_BASIS_POINTS = re.compile(r"(?i)bp|basis|基点")
_MOST_CANDIDATES = 400
_UNIT_TERMS = frozenset(terms("million billion thousand percent dollars 美元 亿美 亿元 万元 百万"))


class Known(NamedTuple):
    amount: Amount
    words: str  # what it is about
    column: str = ""
    result: Result | None = None
    first: tuple[Checked, Verdict] | None = None


class Match(NamedTuple):
    known: Known
    shares_words: bool
    is_at_odds: bool  # the statement gives it to another column, or another direction
    is_exact: bool = False
    shares_topic: bool = False  # a word in common once the headings above the two are counted


class Repeats:
    def __init__(self, known: Iterable[Known]) -> None:
        self._known = sorted(known, key=lambda one: abs(one.amount.value))
        self._sizes = [abs(one.amount.value) for one in self._known]
        # A column such as "Boeing 2022" names a thing and a year.
        things = {_thing(one.column) for one in self._known if _YEAR.search(one.column)}
        self._things = {thing for thing in things if len(thing) > 1 and thing[0].isalnum()}
        self._years = {year for one in self._known for year in _YEAR.findall(one.column)}
        self._named = {
            (letters_and_digits(one.result.name), letters_and_digits(one.column)): one
            for one in self._known
            if one.result and one.column
        }

    def named_by(self, checked: Checked) -> Known | None:
        """The result that has this cell's very row and column."""
        if "→" in checked.text:
            return None
        row, column = checked.statement.row_label.partition("=")[0], checked.statement.column_label
        whole, bare = ((letters_and_digits(name), letters_and_digits(column)) for name in (row, REMARK.sub("", row)))
        # A remark such as "(times)" leaves it the same row, and "(adjusted)" does not: the value tells which.
        like = self._named.get(bare) if main_verdict(checked) else None
        is_alike = like and any(states(checked, verdict.figure, like.amount) for verdict in checked.verdicts)
        return self._named.get(whole) or self._named.get((whole[1], whole[0])) or (like if is_alike else None)

    def match(self, checked: Checked, figure: Figure) -> Match | None:
        candidates = [one for one in self._near(checked, figure) if _is_stated(checked, figure, one)]
        if not candidates:
            return None
        statement = checked.statement
        words = _words(f"{checked.text} {statement.row_label}")
        topic, ranked = words | _heading_words(statement), []
        for one in candidates:
            shared = len(words & (_words(one.words) - _words(one.column)))
            is_at_odds = self._is_at_odds(checked, figure, one)
            is_exact = isclose(one.amount.value, amount_of(figure, figure.value * checked.scale_of(figure)).value)
            theirs = _words(one.words) | (_heading_words(one.first[0].statement) if one.first else set())
            theirs |= _words(" ".join(given.name for given in one.result.inputs)) if one.result else set()
            match = Match(one, shared > 0, is_at_odds, is_exact, bool(topic & theirs - _words(one.column)))
            ranked.append(((bool(shared), not is_at_odds, shared, match.shares_topic, is_exact), match))
        return max(ranked, key=lambda entry: entry[0])[1]

    def _near(self, checked: Checked, figure: Figure) -> Iterator[Known]:
        base = amount_of(figure, figure.value * checked.scale_of(figure)).value
        written = abs(figure.value) * _units_in_a_point(figure)
        for size in {abs(base), abs(base) * checked.possible_scale, written, abs(figure.value) / 100}:
            yield from self._known[bisect_left(self._sizes, size / 2) : bisect_right(self._sizes, size * 2)][
                :_MOST_CANDIDATES
            ]

    def _is_at_odds(self, checked: Checked, figure: Figure, known: Known) -> bool:
        statement = checked.statement
        if statement.kind == "cell":
            clause = whole = f"{statement.row_label} {statement.column_label}"
        else:
            before = _CLAUSE_END.split(checked.text[: figure.start])[-1]
            clause = before + _CLAUSE_END.split(checked.text[figure.start :])[0]
            whole = checked.text
            if known.result and known.amount.value < 0 < figure.value and Context(whole, figure).direction > 0:
                return True
        things = [thing for thing in self._things if thing in clause.lower()]
        is_plain = not _TWO_SIDED.search(whole) and "→" not in checked.text
        if is_plain and things and _thing(known.column) in self._things.difference(things):
            return True
        years, own = set(_YEAR.findall(clause)), set(_YEAR.findall(known.column))
        return is_plain and len(years) == len(own) == 1 and years != own and years <= self._years


def _is_stated(checked: Checked, figure: Figure, known: Known) -> bool:
    return (states_result if known.result else states)(checked, figure, known.amount)


def states_result(checked: Checked, figure: Figure, amount: Amount) -> bool:
    """An author may round its own estimate to two digits without saying "about", as $760 for $756."""
    if hedge_of(checked.text, figure) == ABOUT and re.search(r"\.\d0$", figure.text):  # "about $25.10" for $25.09
        figure = figure._replace(step=figure.step * 10)
    is_round = figure.step >= 1 and figure.value % (10 * figure.step) == 0 and significant_digits(figure) > 1
    return states(checked, figure, amount, ABOUT if is_round else "")


def states(checked: Checked, figure: Figure, amount: Amount, usual_hedge: str = "") -> bool:
    """Whether the figure is that amount, rounded or in another unit. Prose may put the sign in words."""
    if figure.kind in ("year", "date", "version", "time", "rank"):
        return False
    is_signed = figure.value < 0 or "+" in checked.text[max(0, figure.start - 1) : figure.start + 1]
    if (is_signed or checked.text == figure.text) and figure.value * amount.value < 0:
        return False
    unit = amount_of(figure, checked.scale_of(figure))
    if unit.units and amount.units and unit.units[0][0] not in dict(amount.units):
        return False
    values = [amount.value / unit.value]
    if figure.is_bare() and checked.possible_scale > 1:
        values.append(amount.value / checked.possible_scale)
    if unit.is_ratio:
        if any(not name.isupper() for name, _ in amount.units):
            return False
        # A formula may multiply by 100 or 10,000 itself, and so give the number as it is written.
        values += [] if amount.is_ratio else [amount.value / _units_in_a_point(figure)]
    elif not amount.units and (figure.unit or (figure.is_bare() and amount.is_ratio)):
        is_percent = "%" in checked.context + checked.statement.row_label or _POINTS.match(checked.text, figure.end)
        values += [amount.value] + [amount.value * 100] * bool(is_percent)
    hedge = hedge_of(checked.text, figure) or usual_hedge
    return any(closeness(figure._replace(role=FACT), value, hedge) for value in values)


def _units_in_a_point(figure: Figure) -> int:
    return 100 if _BASIS_POINTS.search(figure.text) else 1


def significant_digits(figure: Figure) -> int:
    digits = re.sub(r"\D", "", figure.text).lstrip("0")
    return len(digits if "." in figure.text else digits.rstrip("0"))


def _thing(column: str) -> str:
    return re.sub(r"(?i)\b(?:fy|fiscal)\b|财年|年[末度]?", "", _YEAR.sub("", column)).strip().lower()


def _heading_words(statement: Statement) -> set[str]:
    """The title is above everything, and so tells nothing."""
    return _words(statement.headings[-1]) if len(statement.headings) > 1 else set()


def _words(text: str) -> set[str]:
    return {term for term in terms(text) if not term[0].isdigit() and term not in _UNIT_TERMS}
