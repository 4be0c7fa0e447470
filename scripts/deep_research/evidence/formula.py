"""A formula of the workings, read into operands and arithmetic."""

import ast
import math
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

LONGEST_FORMULA = 600
_LARGE, _LARGEST_SHARE = 1e6, 10
_OPERATORS = {"+": "+", "-": "-", "−": "-", "–": "-", "*": "*", "×": "*", "/": "/", "÷": "/", "^": "**"}
_OPERATORS |= {"(": "(", "（": "(", ")": ")", "）": ")", "＋": "+", "－": "-"}
_OPENER = re.compile(r"(previous|上期|上年|abs) ?[(（]", re.I)
_COLUMN = re.compile(r" ?\[(?![A-Z]\d+[:：]|S\d+\])([^\[\]]+)\]")
PINS = re.compile(r"(?:\[[A-Z]+\d+:[^\[\]]+\])+")
ASSUMED_MARK = r"[(（] ?(?:assum\w+|advi[cs]ed?|estimated?|假设|建议|估计)[^()（）]*[)）]"
# A figure keeps its pin, its mark, and the slash of "$49/month".
_LITERAL = re.compile(
    rf"(?:\[[^\]]*\]|{ASSUMED_MARK}|(?<=\w)/(?=[^\W\d])|(?<=[a-z])-(?=[a-z])|[^{re.escape(''.join(_OPERATORS))}])+",
    re.I,
)


class FormulaError(Exception):
    """Its text says what is wrong, for the author."""


class Term(NamedTuple):
    text: str  # a name, or a figure with its pin or mark
    is_name: bool
    column: str = ""  # of `name[column]`
    previous: bool = False  # of `previous(name)`


class Amount(NamedTuple):
    value: float  # in base units: seconds, bytes, single dollars; 0.05 for 5%
    units: tuple[tuple[str, int], ...] = ()  # a currency or a dimension, with its power; empty if none is known
    is_ratio: bool = False


def read_formula(text: str, names: Collection[str]) -> tuple[str, list[Term]]:
    """The arithmetic, with `{0}`, `{1}` for its terms. `names` are in lower case."""
    if len(text) > LONGEST_FORMULA:
        raise FormulaError(f"it is over {LONGEST_FORMULA} characters; name its parts")
    pieces, terms, position = [], list[Term](), 0
    longest_first = sorted(names, key=len, reverse=True)
    while position < len(text):
        opener = _OPENER.match(text, position)
        if text[position].isspace():
            position += 1
        elif opener and opener[1].lower() == "abs":
            pieces.append("abs(")
            position = opener.end()
        elif pieces[-1:] == [")"] and (pins := PINS.match(text, position)):
            inside = _terms_before_bracket(pieces)
            terms[inside:] = [_pinned(term, pins[0]) for term in terms[inside:]]
            position = pins.end()
        elif text[position] in _OPERATORS:
            pieces.append(_OPERATORS[text[position]])
            position += 1
        else:
            pieces += ["("] * bool(opener) + [f"{{{len(terms)}}}"]
            term, position = _term(text, opener.end() if opener else position, longest_first)
            terms.append(term._replace(previous=bool(opener)))
    return " ".join(pieces).replace("* *", "**").replace("( ", "(").replace(" )", ")"), terms


def _terms_before_bracket(pieces: Sequence[str]) -> int:
    """The number of terms before the bracket that the last piece closes."""
    depth = 0
    for place in reversed(range(len(pieces))):
        depth += (pieces[place] == ")") - pieces[place].endswith("(")
        if not depth:
            return sum(piece.startswith("{") for piece in pieces[:place])
    return 0


def _pinned(term: Term, pins: str) -> Term:
    is_bare = not (term.is_name or PINS.search(term.text) or re.search(ASSUMED_MARK, term.text, re.I))
    return term._replace(text=f"{term.text} {pins}") if is_bare else term


def _term(text: str, position: int, names: Sequence[str]) -> tuple[Term, int]:
    lowered = text.lower()
    for name in names:
        end = position + len(name)
        if lowered.startswith(name, position):
            column = _COLUMN.match(text, end)
            following = text[column.end() if column else end :].lstrip()[:1]
            if not following or (following in _OPERATORS and _OPERATORS[following] != "("):
                return Term(name, True, column[1].strip() if column else ""), column.end() if column else end
    literal = _LITERAL.match(text, position)
    if not literal:
        raise FormulaError(f'it cannot be read from "{text[position:][:20]}"')
    return Term(literal[0].strip(), False), literal.end()


def evaluate(expression: str, amounts: Sequence[Amount]) -> Amount:
    try:
        tree = ast.parse(expression.format(*(f"v{index}" for index in range(len(amounts)))), mode="eval")
        result = _amount(tree.body, amounts)
    except (SyntaxError, RecursionError, MemoryError):
        raise FormulaError("write it with names, figures, + - * / ^ and brackets") from None
    except ZeroDivisionError:
        raise FormulaError("it divides by zero") from None
    except (OverflowError, ValueError):
        result = Amount(math.nan)
    if not math.isfinite(result.value):
        raise FormulaError("it gives no number")
    return result


def _amount(node: ast.expr, amounts: Sequence[Amount]) -> Amount:
    match node:
        case ast.Name(name) if name != "abs":
            return amounts[int(name[1:])]
        case ast.Call(ast.Name("abs"), [inner]):
            amount = _amount(inner, amounts)
            return amount._replace(value=abs(amount.value))
        case ast.UnaryOp(sign, inner):
            amount = _amount(inner, amounts)
            return amount._replace(value=-amount.value) if isinstance(sign, ast.USub) else amount
        case ast.BinOp(left, operator, right):
            return _combined(_amount(left, amounts), operator, _amount(right, amounts))
    raise SyntaxError


def _combined(a: Amount, operator: ast.operator, b: Amount) -> Amount:
    match operator:
        case ast.Add() | ast.Sub():
            if a.units and b.units and a.units != b.units:
                raise FormulaError(f"it adds {a.units[0][0]} to {b.units[0][0]}; convert one with a pinned rate")
            value = a.value + b.value if isinstance(operator, ast.Add) else a.value - b.value
            return Amount(value, a.units or b.units, a.is_ratio or b.is_ratio)
        case ast.Mult():
            return Amount(a.value * b.value, _product(a, b, 1), a.is_ratio and b.is_ratio)
        case ast.Div():
            units = _product(a, b, -1)
            # A table's bare cell has no currency. Money over a sum of its own size is a share, not a price.
            is_share = not b.units and b.value > _LARGE and abs(a.value / b.value) < _LARGEST_SHARE
            units = () if is_share and len(units) == 1 and units[0][0].isupper() else units
            return Amount(a.value / b.value, units, not units)
        case ast.Pow():
            if b.units:
                raise FormulaError("an exponent is a plain count; declare it without its unit")
            return Amount(math.pow(a.value, b.value), (), a.is_ratio)
    raise SyntaxError


def _product(a: Amount, b: Amount, sign: int) -> tuple[tuple[str, int], ...]:
    powers = dict(a.units)
    for unit, power in b.units:
        powers[unit] = powers.get(unit, 0) + sign * power
    return tuple(sorted((unit, power) for unit, power in powers.items() if power))
