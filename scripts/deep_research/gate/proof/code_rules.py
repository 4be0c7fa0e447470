"""What a cited statement puts in backticks: a setting, flag or function is in a source, and a default is at its pin."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from deep_research.bundle.record import Record, is_authors_own
from deep_research.bundle.store import REPORT
from deep_research.evidence.source_pages import SourcePages
from deep_research.evidence.statement_check import check_statement, checked_text, with_values_in_code
from deep_research.evidence.voices import is_advice_column
from deep_research.figures.figure import FACT
from deep_research.gate.faults import ERROR, WARNING, Fault
from deep_research.text.statements import BACKGROUND_MARK, Statement

_SPAN = re.compile(r"`([^`]{1,200})`")
# A flag, or a name that no prose would hold: snake_case, camelCase, kebab-case or a call.
_NAME = re.compile(r"--[a-z][\w-]+|[A-Za-z]\w*(?:_\w+|[a-z][A-Z]\w+)|[a-z]{3,}(?:-[a-z]{3,})+|[A-Za-z]\w{2,}(?=\()")
_DEFAULT = re.compile(r"(?i)default|默认|缺省")
_DEFAULT_IS = re.compile(r"(?i)(?:defaults? (?:is|to|of)|default,|default value (?:is|of)|默认值?[是为]?) ?$")
_ON, _OFF = ("on", "true", "yes", "enabled"), ("off", "false", "no", "disabled")
_NEARBY_LINES = 4


def code_faults(said: Sequence[Statement], record: Record, request: str, sources: SourcePages) -> list[Fault]:
    """Bundles of format 1 keep their labels, so there these are warnings."""
    severity = ERROR if is_authors_own(record) else WARNING
    if "scan" in record or "audit" in record:
        return []  # their code spans are the script's own

    titles = {word for one in record["sources"] for word in re.findall("[a-z]+", one.get("title", "").lower())}

    @cache
    def is_known(name: str, cited: tuple[str, ...]) -> bool:
        searched = (page for ids in (cited, sources.sources) for page in sources.pages(ids).values())
        # A framework's settings or the environment take a library's option in capitals, after the library's name.
        prefix, _, option = name.lower().partition("_")
        names = {name, option} if name.isupper() and "_" in option and prefix in titles else {name}
        spellings = names | {one.replace("_", "\\_") for one in names}
        return name in request or any(spelling in page.text for page in searched for spelling in spellings)

    faults = []
    skipped = {record.get("report_sections", {}).get(key) for key in ("sources", "scope_and_method")}
    for statement in said:
        is_own = BACKGROUND_MARK in statement.text or is_advice_column(statement)
        if is_own or skipped.intersection(statement.headings) or not sources.pages(statement.citations):
            continue
        is_claimed = statement.own_citations or (statement.kind == "cell" and not statement.row_label)
        for name in _names(statement) if is_claimed else ():
            if not is_known(name, statement.citations):
                fix = f"Use the source's spelling. If it is yours or from memory, put {BACKGROUND_MARK} after it."
                message = f"`{name}` is cited, but is in no source."
                faults.append(Fault("name_not_in_sources", severity, REPORT, statement.line, message, fix, name))
        faults += _default_faults(statement, sources, severity)
        faults += _hidden_values(statement, sources) if severity == WARNING else []
    return faults


def _names(statement: Statement) -> list[str]:
    """The first name of each span; what follows it is mostly the author's own arguments."""
    spans = (span.partition("=")[0] for span in _SPAN.findall(statement.raw))
    return [name[0] for span in spans if "/" not in span and (name := _NAME.search(span))]


def _default_faults(statement: Statement, sources: SourcePages, severity: str) -> Iterator[Fault]:
    in_column = statement.row_label and _DEFAULT.search(statement.column_label)
    spans = [
        span[1].strip("'\"").lower()
        for span in _SPAN.finditer(statement.raw)
        if (in_column and not span.start()) or _DEFAULT_IS.search(statement.raw[: span.start()])
    ]
    words = [word for word in spans if word.isascii() and word.isalpha() and word not in ("none", "null", "empty")]
    pages = sources.pages(pin.source_id for pin in statement.pins) if words else {}
    pinned = [
        line
        for pin in statement.pins
        if pin.source_id in pages
        for line in pages[pin.source_id].text.split("\n")[max(0, pin.first - 1) : pin.last + _NEARBY_LINES]
    ]
    stating = " ".join([line for line in pinned if _DEFAULT.search(line)] or pinned).lower()
    held = set(re.findall("[a-z]+", stating))
    for word in words if pinned else ():
        same, opposite = (_ON, _OFF) if word in _ON else (_OFF, _ON) if word in _OFF else ((word,), ())
        # A switch's default is often said in other words, so only its opposite counts against it.
        if held.isdisjoint(same) and (
            not opposite or re.search(rf"default\w*\W+(?:\w+\W+)?(?:{'|'.join(opposite)})\b", stating)
        ):
            message = f"The pinned lines do not give `{word}` as the default."
            fix = "Read them again; correct the value or the pin."
            yield Fault("default_not_at_pin", severity, REPORT, statement.line, message, fix, word)


def _hidden_values(statement: Statement, sources: SourcePages) -> Iterator[Fault]:
    shown = checked_text(statement)
    if with_values_in_code(statement) == shown:
        return
    for verdict in check_statement(statement, sources).verdicts:
        figure = verdict.figure
        if verdict.status == "missing" and figure.role == FACT and figure.text not in shown and statement.own_citations:
            message, fix = f"`{figure.text}` is not in the cited source.", "Use the source's value."
            yield Fault("value_in_code_not_on_page", WARNING, REPORT, statement.line, message, fix, figure.text)
