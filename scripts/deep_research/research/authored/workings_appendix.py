"""The workings as the reader gets them: the author's inputs, and each formula with its results."""

from collections.abc import Collection, Mapping, Sequence

from deep_research.evidence.proof import ReportProof, shown_amount
from deep_research.evidence.workings import Result
from deep_research.research.phrases import Phrases
from deep_research.research.writing.answers import as_text
from deep_research.text.citations import find_citations, without_citations
from deep_research.text.tables import table_lines


def with_source_column(inputs: str, known: Collection[str], say: Phrases) -> str:
    """The author cites beside a row's name, where the links would hide it."""
    tables = []
    for header, divider, *rows in (table.split("\n") for table in inputs.split("\n\n") if "\n" in table):
        names = [row.split("|")[1] for row in rows]
        parted = [_apart(name, known) for name in names]
        if any(cited for _, cited in parted) and all(row.endswith("|") for row in (header, divider, *rows)):
            header, divider = f"{header} {say.entries['workings_columns'][2]} |", f"{divider} --- |"
            rows = [
                f"| {bare.strip()} {row[1 + len(name) :]} {cited} |"
                for row, name, (bare, cited) in zip(rows, names, parted, strict=True)
            ]
        tables.append("\n".join([header, divider, *rows]))
    return "\n\n".join(tables)


def result_blocks(proof: ReportProof, known: Collection[str], say: Phrases) -> list[str]:
    """Of a formula that serves many columns, only the results that the report uses or that those rest on."""
    used = {(mark.result.name, mark.result.column) for one in proof.proofs for mark in one.marks if mark.result}
    used |= {(one.name, one.column) for one in proof.results if not one.column}
    # A value that is only declared, such as a proposed deadline, is no calculation unless one rests on it.
    used -= {(one.name, one.column) for one in proof.results if not one.has_arithmetic and not one.inputs[0].pin}
    for result in (one for one in reversed(proof.results) if (one.name, one.column) in used):
        used.update((one.name, one.column) for one in result.inputs if one.origin == "result")
    by_name: dict[str, list[Result]] = {}
    for result in (one for one in proof.results if (one.name, one.column) in used):
        by_name.setdefault(result.name, []).append(result)
    rows, shown_as, blocks = list(by_name.values()), percentages(proof), []
    name_column, value_column, _ = say.entries["workings_columns"]

    def cells(row: list[Result], columns: list[str]) -> list[str]:
        values = dict(zip((one.column for one in row), shown_row(row, say, shown_as), strict=True))
        return [as_text(row[0].name), *(values.get(column, "–") for column in columns), _formula(row[0], known, say)]

    while rows:
        columns = list(dict.fromkeys(one.column for one in max(rows, key=len)))
        fitting = [row for row in rows if all(one.column in columns for one in row)]
        header = [name_column, *(as_text(column) or value_column for column in columns), say("workings_formula")]
        blocks.append("\n".join(table_lines(header, (cells(row, columns) for row in fitting))))
        rows = [row for row in rows if row not in fitting]
    return blocks


def percentages(proof: ReportProof) -> dict[str, bool]:
    """Whether the report gives a result in per cent, by its name."""
    marks = (mark for one in reversed(proof.proofs) for mark in one.marks)
    kinds = ((mark.result.name, mark.verdict.figure.kind) for mark in marks if mark.result)
    # A bare cell may stand under a header of "%".
    return {name: kind in ("percent", "points") for name, kind in kinds if kind != "number"}


def shown_row(row: Sequence[Result], say: Phrases, shown_as: Mapping[str, bool]) -> list[str]:
    """A row of ratios is all in per cent or all in multiples."""
    is_converted = row[0].expression == "{0} / {1}" and row[0].inputs[1].origin == "given"  # as ms to seconds
    in_percent = shown_as.get(row[0].name, not is_converted and all(abs(one.amount.value) < 1 for one in row))
    # A price over a bare number, less 1, has kept its currency; the report shows that it is a rate.
    is_rate = shown_as.get(row[0].name, False) and all(one.amount.units for one in row)
    amounts = (one.amount._replace(is_ratio=(one.amount.is_ratio and in_percent) or is_rate) for one in row)
    return [shown_amount(amount, say.entries["scales"]) for amount in amounts]


def _formula(result: Result, known: Collection[str], say: Phrases) -> str:
    formula, cited = _apart(result.formula, known)
    formula = formula.replace(" / ", " ÷ ").replace(" * ", " × ").replace("previous(", f"{say('workings_previous')}(")
    return f"{as_text(formula.replace('[', ' (').replace(']', ')'))} {cited}".rstrip()


def _apart(text: str, known: Collection[str]) -> tuple[str, str]:
    """The words, and the citations."""
    markers = find_citations(text, frozenset(known))
    return without_citations(text, markers), "".join(text[marker.start : marker.end] for marker in markers)
