"""Calculations declared in place, as `$588 (calculated: $49 × 12)`, and their arithmetic."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from deep_research.figures.figure import FACT, FAINT, Figure, Verdict
from deep_research.figures.matching.values import closeness
from deep_research.figures.reading.context import hedge_of
from deep_research.figures.reading.extraction import read_figures
from deep_research.figures.reading.units import UNITS, same_currency

# Calendar and unit factors, which need no source.
_CONSTANTS = frozenset({24, 30, 31, 36, 48, 52, 60, 100, 360, 365, 730, 1000, 1024, 3600, 8760, 1e4, 1e6, 1e8, 1e9})
_CONSTANTS |= {53, 168, 366, 1440, 86_400, 604_800, 1024**2, 1024**3}

_OPENING = re.compile(r"\((?:(?:calculated|computed|calculation|计算|推算) ?:|(?:calculated|computed) (?:as|from) ) ?")
# Arithmetic that is written out without the word: "($49 × 12)" and "$49 × 12 = $588".
_TERM = r"[$€£¥]?\d[\d,.]{0,20}(?:%| ?[万亿]?[美欧]?元| ?个月| [a-z]{3,10})?"
_ARITHMETIC = rf"(?<![\d.,$€£¥]){_TERM}(?:(?: ?[×÷*+] ?| [-x/] ){_TERM}){{1,6}}(?=\)| ?[=≈])"
_OPERATOR = re.compile(
    r"\*\*|[-+*/^()×÷·–]|(?<![a-z])x(?![a-z])|乘以?|除以|加上?|减去?|\b(?:times|plus|minus|divided by)\b"
)
_OPERATORS = {"×": "*", "x": "*", "·": "*", "乘": "*", "times": "*", "÷": "/", "除": "/", "divided by": "/"}
_OPERATORS |= {"–": "-", "减": "-", "minus": "-", "加": "+", "plus": "+", "**": "^"}
_LONGEST = 300


class Calculation(NamedTuple):
    start: int  # of the opening parenthesis
    end: int
    inputs: list[Figure]
    tokens: list[Figure | str]
    result: Figure | None = None  # the figure after "="
    is_declared: bool = True  # if not, it counts only when it comes out right


def find_calculations(text: str, lowered: str) -> list[Calculation]:
    return list(_declared(text, lowered)) or list(_written_out(text, lowered))


def _written_out(text: str, lowered: str) -> Iterator[Calculation]:
    for match in re.finditer(_ARITHMETIC, lowered):
        tokens = _tokens(text, match[0], match.start())
        inputs = [token for token in tokens if isinstance(token, Figure)]
        result = _after_equals(text, lowered, match.end())
        if inputs and (result or lowered.endswith("(", 0, match.start())):
            yield Calculation(match.start(), match.end(), inputs, tokens, result, is_declared=False)


def _after_equals(text: str, lowered: str, position: int) -> Figure | None:
    if not lowered[position : position + 2].lstrip().startswith(("=", "≈")):
        return None
    first = next((figure for figure in read_figures(text[position : position + 50]) if figure.start < 5), None)
    return first._replace(start=first.start + position, end=first.end + position) if first else None


def _declared(text: str, lowered: str) -> Iterator[Calculation]:
    for opening in _OPENING.finditer(lowered):
        depth = 1
        for end in range(opening.end(), min(len(lowered), opening.end() + _LONGEST)):
            depth += (lowered[end] == "(") - (lowered[end] == ")")
            if not depth:
                expression = re.split(r"[=≈;]", lowered[opening.end() : end])[0]
                tokens = _tokens(text, expression, opening.end())
                inputs = [token for token in tokens if isinstance(token, Figure)]
                if inputs:
                    result = _after_equals(text, lowered, opening.end() + len(expression))
                    yield Calculation(opening.start(), end + 1, inputs, tokens, result)
                break


def _tokens(text: str, expression: str, offset: int) -> list[Figure | str]:
    # A slash before a word is "per", and brackets around words are a remark.
    expression = re.sub(r"/(?= ?[^\W\d])(?! ?(?:usd|eur|rmb))|\([^\d()]*\)", lambda m: " " * len(m[0]), expression)
    tokens: list[Figure | str] = []
    position = 0
    for operator in (*_OPERATOR.finditer(expression), None):
        start = operator.start() if operator else len(expression)
        if operator and operator[0] == "-" and expression[start + 1 : start + 2].isalpha():
            continue
        shift = offset + position
        figures = [figure for figure in read_figures(text[shift : offset + start]) if figure.role != FAINT]
        amounts = [figure for figure in figures if figure.kind not in ("year", "date")] or figures
        tokens += [figure._replace(start=figure.start + shift, end=figure.end + shift) for figure in amounts]
        if operator:
            tokens.append(_OPERATORS.get(operator[0]) or _OPERATORS.get(operator[0][0], operator[0]))
            position = operator.end()
    return tokens


def _as_fraction(figure: Figure) -> float:
    return figure.value / 100 if figure.kind == "percent" else figure.value


def _in_base_units(figure: Figure) -> float:
    return figure.value * UNITS[figure.unit][1] if figure.unit else _as_fraction(figure)


def is_constant(figure: Figure) -> bool:
    if figure.kind in ("money", "percent", "points"):
        return figure.kind == "percent" and figure.value == 100
    return (figure.role != FACT and figure.step >= 1) or figure.value in _CONSTANTS


def verdict_on_result(claim: str, before: list[Figure], calculation: Calculation) -> Verdict:
    """In "$1,764 over 3 years (calculated: ...)" the result is not the last of the figures `before`."""
    results = sorted(before, key=lambda figure: (figure.role != FACT, -figure.start))
    outcomes = [_recompute(result, calculation, hedge_of(claim, result)) for result in results]
    value = outcomes[0][1]
    if value is None or len(calculation.inputs) < 2:
        return Verdict(results[0], "missing", reason="unreadable")
    for result, (is_right, _) in zip(results, outcomes, strict=True):
        if is_right and _keeps_currency(result, calculation.inputs):
            return Verdict(result, "calculated")
    currency = next((figure.currency for figure in calculation.inputs if figure.currency), "")
    currency = currency if results[0].kind == "money" else ""
    return Verdict(results[0], "missing", nearest=f"{value:,.10g} {currency}".strip(), reason="arithmetic")


def _keeps_currency(result: Figure, inputs: list[Figure]) -> bool:
    """Money comes from money in the same currency, or from a checked bare number: a rate, or a table's cell."""
    return not result.currency or any(
        same_currency(result.currency, figure.currency) or (figure.kind == "number" and not is_constant(figure))
        for figure in inputs
    )


def _recompute(result: Figure, calculation: Calculation, hedge: str) -> tuple[bool, float | None]:
    """Whether the calculation gives the result, and what it gives (None if it cannot be read)."""
    plain = _evaluate(calculation.tokens, _as_fraction)
    if plain is None:
        return False, None
    currencies = {figure.currency for figure in calculation.inputs if figure.currency}
    is_share = result.kind in ("percent", "points")
    has_hundred = any(figure.is_bare() and figure.value == 100 for figure in calculation.inputs)
    values = [plain * 100 if is_share and not has_hundred else plain]
    if is_share and has_hundred:
        values.append(plain * 100)
    # Scores are subtracted without their sign, and the gap between two percentages is given in bare points.
    if all(token in ("+", "-", "(", ")") for token in calculation.tokens if isinstance(token, str)):
        if is_share and all(figure.is_bare() for figure in calculation.inputs):
            values.insert(0 if any(figure.value > 1 for figure in calculation.inputs) else 1, plain)
        elif result.is_bare() and all(figure.kind == "percent" for figure in calculation.inputs):
            values.insert(0, plain * 100)
    if result.scale > 1 and all(figure.scale == 1 for figure in calculation.inputs) and not currencies:
        values.append(plain * result.scale)
    in_base = _evaluate(calculation.tokens, _in_base_units)
    if in_base is not None and any(figure.unit for figure in calculation.inputs):
        values.append(in_base / UNITS[result.unit][1] if result.unit else in_base * (100 if is_share else 1))
    exact_result = result._replace(role=FACT)
    return any(closeness(exact_result, value, hedge) for value in values), values[0]


def _evaluate(tokens: Sequence[Figure | str], value_of: Callable[[Figure], float]) -> float | None:
    pending = [token if isinstance(token, str) else value_of(token) for token in reversed(tokens)]
    try:
        value = _sum(pending)
    except (ArithmeticError, IndexError, ValueError):
        return None
    return value if not pending and math.isfinite(value) else None


def _sum(pending: list[float | str]) -> float:
    value = _product(pending)
    while pending and pending[-1] in ("+", "-"):
        value += _product(pending) if pending.pop() == "+" else -_product(pending)
    return value


def _product(pending: list[float | str]) -> float:
    value = _power(pending)
    while pending and pending[-1] in ("*", "/"):
        value = value * _power(pending) if pending.pop() == "*" else value / _power(pending)
    return value


def _power(pending: list[float | str]) -> float:
    token = pending.pop()
    if token == "-":
        return -_power(pending)
    if token == "(":
        value = _sum(pending)
        if pending.pop() != ")":
            raise ValueError("unclosed parenthesis")
    else:
        value = float(token)
    if pending and pending[-1] == "^":
        pending.pop()
        return math.pow(value, _power(pending))
    return value
