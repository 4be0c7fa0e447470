"""Each statement of a report against the places that it cites, with the unit that its table declares."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from deep_research.bundle.provenance import provenance_of
from deep_research.bundle.record import Record, is_authors_own
from deep_research.evidence.source_pages import Checked, SourcePages
from deep_research.figures.check import Page, check_claim
from deep_research.figures.figure import FACT, Figure, Pin, Verdict
from deep_research.figures.matching.page_tables import declared_scales
from deep_research.figures.reading.extraction import read_figures
from deep_research.text.citations import find_citations, without_citations
from deep_research.text.plain import plain_text
from deep_research.text.statements import Statement

_AMOUNT_IN_CODE = r"`(?:[$€£¥][\d.,]{1,20}|[\d.,]{1,20}%)`"
# A value, with at most a few plain words: `$9 per month`, `'5min'`, `0.2`. Not `3.1.4`, `1/2` or `2 + 2`.
_VALUE_IN_CODE = re.compile(r"""`['"]?([-$€£¥]?\d[\d,]*(?:\.\d+)?%?(?: ?/? ?[^\W\d_]{1,12}){0,3})['"]?`""")
_SECTION_NUMBER = r"\d{1,2}(?:\.\d{1,2}){0,3}[.、]?(?= [^a-z%]|[^\x00-\x7f％万亿元年月倍])"
_ASSUMED = re.compile(r"(?i)\b(?:assum(?:ed|ptions?)|hypothetical)\b|假[设定]")
# A row that has its own unit, in a table of millions.
_UNSCALED = re.compile(r"(?i)\bin dollars\b|\bper share\b|\bEPS\b|\(\$\)|每股|[(（]美?元[)）]")
_OPENING_STATEMENTS = 12


def check_statements(statements: Sequence[Statement], record: Record, sources: SourcePages) -> Iterator[Checked]:
    """Those that hold a figure, in order."""
    statements = _with_quoted_tables_cited(statements)
    answers = {question.get("answer_section"): question["question_id"] for question in record["questions"]}
    is_strict, general = is_authors_own(record), _general_unit(statements)
    units = _table_units(statements, general)
    seen: Counter[str] = Counter()
    checked = []
    pinned: Statement | None = None
    for number, statement in enumerate(statements):
        heading = statement.headings[-1] if statement.headings else ""
        place = answers.get(heading, heading) if heading else "preamble"
        label = f"{place}:{seen[place]}"
        seen[place] += statement.kind != "heading"
        one = check_statement(statement, sources, units.get(statement.block, ""), is_strict=is_strict)
        if statement.kind == "sentence" and is_strict:
            if general:
                one = _in_the_reports_unit(one, general, sources)
            if pinned and pinned.block == statement.block and not statement.citations:
                one = _at_an_earlier_pin(one, pinned, sources)
            one = _with_other_companies_named(one, sources)
            pinned = statement if statement.own_pins else pinned
        if one.verdicts:
            checked.append(one._replace(number=number, label=label))
    for (is_cell, _), group in groupby(checked, lambda one: (one.statement.kind == "cell", one.statement.block)):
        together = list(group)
        yield from _with_swaps_named(together, sources) if is_cell and is_strict else together


def _at_an_earlier_pin(checked: Checked, earlier: Statement, sources: SourcePages) -> Checked:
    """A paper is linked where it is named, and its results follow. The pin serves if it holds every one of them."""
    if not any(one.figure.role == FACT and one.status == "missing" for one in checked.verdicts):
        return checked
    there = check_statement(checked.statement._replace(citations=earlier.own_citations, pins=earlier.own_pins), sources)
    return there if all(one.status == "found" for one in there.verdicts if one.figure.role == FACT) else checked


def _with_quoted_tables_cited(said: Sequence[Statement]) -> list[Statement]:
    """A table in a block quote rests on the citation that ends the quote."""
    result: list[Statement] = []
    following: tuple[str, ...] = ()
    for statement in reversed(said):
        following = (statement.citations or following) if statement.quoted else ()
        result.append(statement._replace(citations=following) if following and not statement.citations else statement)
    return result[::-1]


def check_statement(statement: Statement, sources: SourcePages, unit: str = "", *, is_strict: bool = True) -> Checked:
    text = with_values_in_code(statement) if is_strict else checked_text(statement)
    pages = sources.pages(statement.citations)
    indexes = {name: index for index, name in enumerate(pages)}
    pins = [(indexes[pin.source_id], pin.first, pin.last) for pin in statement.pins if pin.source_id in indexes]
    row, column = statement.row_label, statement.column_label
    if "→" in text:  # a cell that shows a change is not all of its column's year
        column = re.sub(r"(?i)(?:FY ?)?(?:19|20)\d\d", "", column).strip() or "→" * bool(column)
    headings = [line.lstrip("# ") for line in statement.headings[-2:] if not line.startswith("# ")]
    unit = "" if _UNSCALED.search(row) and not _scale(row) else unit
    context = "\n".join(filter(None, [unit, *headings])) if is_strict or pins else ""
    verdicts = check_claim(
        text,
        list(pages.values()),
        row_label=row,
        column_label=column,
        pins=pins,
        context=context,
        lenient=not (is_strict or pins),
    )
    logs = [pin for pin in pins if provenance_of(sources.sources[list(pages)[pin[0]]]) == "own_test"]
    verdicts = [_as_logged(one, logs, list(pages.values())) for one in verdicts] if logs else verdicts
    # "$ million" in a header is a unit.
    verdicts = [one for one in verdicts if not re.fullmatch(r"[$€£¥] ?[a-z]+|百万\w*", one.figure.text)]
    verdicts = [one for one in verdicts if one.status == "found" or not _is_a_name(one.figure.text, sources)]
    if not statement.citations and statement.kind == "cell" and _ASSUMED.search(f"{row} {column}" if row else unit):
        verdicts = [one._replace(status="assumed") if one.status == "missing" else one for one in verdicts]
    if is_strict and _is_a_scenario(row) and not _ASSUMED.search(f"{column} {text}"):
        verdicts = [one._replace(status="missing") if one.status == "assumed" else one for one in verdicts]
    scale = next(filter(None, map(_scale, (row, column, unit))), 1.0) if verdicts and row else 1.0
    return Checked(statement, 0, "", text, pages, verdicts, context, scale)


def _as_logged(verdict: Verdict, pins: Sequence[Pin], pages: Sequence[Page]) -> Verdict:
    """A test's output is no prose: it may print a unit before its number, and its words name no subject."""
    if verdict.reason == "subject" and any(verdict.page == page for page, _, _ in pins):
        return verdict._replace(status="found", reason="", sure=False)
    figure = verdict.figure
    unit = "|".join(map(re.escape, filter(None, (figure.text.strip("0123456789,. "), figure.unit))))
    for page, first, last in pins if verdict.status == "missing" and not verdict.reason else ():
        lines = pages[page].text.split("\n")
        for number, line in enumerate(lines[first - 1 : last], first):
            for one in read_figures(line.replace("\\n", "; ")):
                has_unit = not unit or re.search(rf"(?<![^\W_])(?:{unit})\W{{1,3}}$", line[: one.start])
                is_in_header = figure.kind == "percent" and "%" in line[: one.start]
                if one.value == figure.value and one.is_bare() and (has_unit or is_in_header):
                    start = sum(map(len, lines[: number - 1])) + number - 1
                    span = start + one.start, start + one.end
                    return Verdict(figure, "found", page, span, lines=(number, number), readback=line, sure=False)
    return verdict


def _is_a_scenario(row_label: str) -> bool:
    """In "A $5 billion payout (assumed)" the label holds the assumption, and the cells what follows from it."""
    return bool(_ASSUMED.search(row_label)) and any(
        figure.role == FACT and figure.kind not in ("date", "year") for figure in read_figures(row_label)
    )


def _is_a_name(figure: str, sources: SourcePages) -> bool:
    """As 10-K is, and 3M when a source's title opens with it."""
    if re.match(r"\d+-[A-Z](?![A-Za-z])", figure):
        return True
    name = re.match(r"\d+[A-Z](?![A-Za-z])", figure)
    return name is not None and any(one.get("title", "").startswith(f"{name[0]} ") for one in sources.sources.values())


def checked_text(statement: Statement) -> str:
    """Without code, unless the code is only a price or a percentage, and without a heading's number."""
    text = statement.prose or statement.text
    if "`" in statement.raw and re.search(_AMOUNT_IN_CODE, statement.raw):
        text = statement.text
    is_title = statement.kind == "heading" or (statement.raw.startswith("**") and statement.raw.endswith("**"))
    if is_title and not statement.own_citations and text[:1].isdigit() and (number := re.match(_SECTION_NUMBER, text)):
        return text[number.end() :]
    return text


def with_values_in_code(statement: Statement) -> str:
    """Backticks hide no cited value."""
    if "`" not in statement.raw or not statement.citations:
        return checked_text(statement)
    from deep_research.evidence.voices import is_advice_column

    if is_advice_column(statement):
        return checked_text(statement)
    raw = statement.raw
    bare = without_citations(raw, find_citations(raw, frozenset(statement.own_citations)))
    opened = re.sub("`[^`]*`", lambda span: value[1] if (value := _VALUE_IN_CODE.fullmatch(span[0])) else span[0], bare)
    return checked_text(statement) if opened == bare else plain_text(opened, keep_code=False)


def _scale(text: str) -> float:
    scales = declared_scales(text)
    return scales[0][1] if scales else 0.0


def _general_unit(statements: Sequence[Statement]) -> str:
    """The sentence of the opening that declares a unit for the whole report."""
    opening = (one.text for one in statements[:_OPENING_STATEMENTS] if one.kind == "sentence")
    return next(filter(_declares_only, opening), "")


def _in_the_reports_unit(checked: Checked, unit: str, sources: SourcePages) -> Checked:
    """A bare number in prose may be an amount in that unit, or a plain count."""
    if not any(one.figure.is_bare() and one.status in ("missing", "misplaced") for one in checked.verdicts):
        return checked
    scaled = check_statement(checked.statement._replace(column_label=unit), sources)
    better = {one.figure.start: one for one in scaled.verdicts if one.status == "found" and one.figure.is_bare()}
    verdicts = [one if one.status == "found" else better.get(one.figure.start, one) for one in checked.verdicts]
    return checked._replace(verdicts=verdicts, possible_scale=_scale(unit))


def _table_units(statements: Sequence[Statement], general: str) -> dict[int, str]:
    """By each table's first line: its corner cell, else its lead-in or its note, else the report's opening."""
    groups = [list(group) for _, group in groupby(statements, lambda statement: statement.block)]
    tables = [index for index, group in enumerate(groups) if group[0].kind == "cell"]
    units = {}
    for index in tables:
        corner = groups[index][0].text
        beside = [one.text for group in groups[max(0, index - 1) : index + 2] for one in group if one.kind != "cell"]
        declared = corner if _scale(corner) else next(filter(_declares_only, beside), general)
        units[groups[index][0].block] = declared or corner
    return units


def _declares_only(text: str) -> bool:
    """As "Amounts are in millions" does. A sentence that gives an amount declares nothing for a table."""
    return bool(_scale(text)) and not re.search(r"\d ?(?:[mb]illion|thousand|[十百千]?[万亿])", text)


def _with_other_companies_named(checked: Checked, sources: SourcePages) -> Checked:
    """A figure that follows one company's name is not proved by another's filing."""
    given = {key: source.get("short_name", "") for key, source in sources.sources.items()}
    names = {key: company for key, name in given.items() if (company := re.split(r"\s|[年财季]报", name)[0])}
    verdicts = list(checked.verdicts)
    for index, verdict in enumerate(checked.verdicts):
        figure, own = verdict.figure, names.get(checked.source_of(verdict))
        if verdict.status != "found" or figure.role != FACT or figure.kind == "date" or not own or own in checked.text:
            continue
        if named := [key for key, name in names.items() if name in checked.text[: figure.start]]:
            verdicts[index] = _found_in(named, checked, figure, sources) or verdict._replace(
                status="misplaced", reason="subject"
            )
    return checked._replace(verdicts=verdicts)


def _found_in(source_ids: list[str], checked: Checked, figure: Figure, sources: SourcePages) -> Verdict | None:
    for page, name in enumerate(checked.pages):
        alone = check_statement(checked.statement._replace(citations=(name,)), sources) if name in source_ids else None
        for verdict in alone.verdicts if alone else ():
            if verdict.figure.start == figure.start and verdict.status == "found":
                return verdict._replace(page=page)
    return None


def _with_swaps_named(cells: list[Checked], sources: SourcePages) -> list[Checked]:
    from deep_research.figures.swaps import SourcedCell, swapped_cells

    found = [(cell, verdict) for cell in cells if len(cell.pages) > 1 for verdict in cell.verdicts]
    found = [(cell, verdict) for cell, verdict in found if verdict.status == "found" and cell.statement.row_label]
    sourced = [
        SourcedCell(cell.statement.row_label, cell.statement.column_label, name, sources.sources[name].get("title", ""))
        for cell, verdict in found
        for name in [cell.source_of(verdict)]
    ]
    for index in swapped_cells(sourced) if sourced else ():
        cell, verdict = found[index]
        cell.verdicts[cell.verdicts.index(verdict)] = verdict._replace(status="misplaced", reason="source")
    return cells
