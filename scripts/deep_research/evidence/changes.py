"""A table's column of changes, recomputed from the two years beside it."""

import re
from collections.abc import Sequence

from deep_research.evidence.formula import Amount, evaluate
from deep_research.evidence.repeats import states
from deep_research.evidence.source_pages import Checked
from deep_research.evidence.workings import Input, Result, as_input, main_verdict
from deep_research.figures.figure import Figure
from deep_research.figures.locating.spots import CHANGE_HEADING

_YEAR = re.compile(r"(?i)(?<!\d)(?:19|20|FY ?)(\d\d)(?!\d)")


def is_a_change(cell: Checked) -> bool:
    return bool(cell.statement.row_label and CHANGE_HEADING.search(cell.statement.column_label))


def change_stated(cell: Checked, figure: Figure, proved: Sequence[Checked]) -> Result | None:
    """`proved` are the cells of its row that are sound. The change is between the last two of their years."""
    row, heading = cell.statement.row_label, cell.statement.column_label
    named = _YEAR.findall(heading)
    dated = [(years[0], one) for one in proved if len(years := _YEAR.findall(one.statement.column_label)) == 1]
    dated = [(year, one) for year, one in dated if not is_a_change(one) and (not named or year <= max(named))]
    dated = [(year, one) for year, one in dated if len(named) < 2 or year in named]
    # With a year twice, as for two companies, nothing says which pair is meant.
    if not 2 <= len(dated) == len(dict(dated)):
        return None
    pair = [one for _, one in sorted(dated, key=lambda entry: entry[0], reverse=True)[:2]]
    inputs = tuple(as_input(row, one.statement.column_label, one, v) for one in pair if (v := main_verdict(one)))
    if len(inputs) < 2:
        return None
    is_growth = figure.kind == "percent" and not inputs[1].amount.is_ratio
    if len({one.amount.units for one in inputs} - {()}) > 1 or (is_growth and inputs[1].amount.value <= 0):
        return None
    expression, names = "{0} - {1}", [f"{row}[{one.column}]" for one in inputs]
    if is_growth:
        expression, names, inputs = "{0} / {1} - {2}", [*names, "1"], (*inputs, Input("1", "", Amount(1), "given"))
    amount = evaluate(expression, [one.amount for one in inputs])
    amount = Amount(amount.value, is_ratio=True) if is_growth else amount
    result = Result(f"{row}, {heading}", "", expression.format(*names), expression, inputs, amount)
    return result if states(cell, figure, amount) else None
