"""From verdicts to faults: what the record, the request and the rest of the report excuse, and what remains."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from deep_research.bundle.record import Record
from deep_research.bundle.store import REPORT
from deep_research.gate import figure_wording as wording
from deep_research.gate.faults import Fault
from deep_research.gate.figure_givens import Givens, holds_value
from deep_research.gate.figure_sources import Checked, SourcePages
from deep_research.text.figure_context import hedge_of
from deep_research.text.figure_index import FigureIndex
from deep_research.text.figure_types import FACT, Figure, Verdict
from deep_research.text.statements import Statement
from deep_research.text.units import is_chinese, word_set

_UNKNOWN = r"(?i)unknown|not available|not opened|n/a\b|未知|未核到|这次没核到|未打开|不适用"
_ASSUMPTIONS = (
    r"(?i)#+ (?:[\d.]+ )?(?:(?:our |key |working |decision )?assumptions?|(?:决策|前提|关键)?假设(?:条件)?)\W*"
)
_METHOD = r"(?i)method|limitation|open|scope|coverage|方法|局限|限制|没查完|范围"
_INDEX_COLUMNS = word_set("# no no. № n id index step priority 序号 编号 步骤 优先级")
_AMOUNTS = ("money", "percent", "points", "quantity", "multiple")


class Rulings:
    def __init__(self, checked: Sequence[Checked], record: Record, request_text: str, sources: SourcePages) -> None:
        self._checked = checked
        self._sources = sources
        self._givens = Givens(record, request_text)
        self._sections = record.get("report_sections", {})
        self._answers = {question.get("answer_section") for question in record["questions"]}
        self._known_ids = {question["question_id"] for question in record["questions"]}
        self._known_ids.update(claim["claim_id"] for claim in record["key_claims"])

    def faults(self) -> list[Fault]:
        faults = []
        for checked in self._checked:
            for complaint, figure in dict(self._complaints(checked)).items():
                code, severity, message, fix = complaint
                detail = checked.label if code.startswith("comparison") else f"{checked.label}:{figure.text}"
                faults.append(Fault(code, severity, REPORT, checked.statement.line, message, fix, detail))
        return faults

    def _is_in(self, statement: Statement, key: str) -> bool:
        heading = self._sections.get(key)
        return heading is not None and heading in statement.headings

    def _complaints(self, checked: Checked) -> Iterator[tuple[wording.Complaint, Figure]]:
        statement = checked.statement
        cited = [name for name in statement.citations if name not in self._known_ids]
        if any(name not in self._sources.sources for name in cited):
            return  # the citation itself is the fault
        if in_unknown := self._in_unknown_cell(checked):
            yield wording.in_unknown_cell(in_unknown), in_unknown.figure
            return
        left = [
            v for v in checked.verdicts if v.status in ("missing", "misplaced") and not self._is_excused(checked, v)
        ]
        if left and statement.quoted and self._sources.holds_statement(statement):
            left = [verdict for verdict in left if _is_cut_short(checked, verdict)]
        if statement.headings[-1:] == (self._sections.get("sources"),):
            amounts = [v for v in left if v.status == "missing" and v.figure.kind in _AMOUNTS and v.figure.role == FACT]
            yield from ((wording.in_bibliography(verdict), verdict.figure) for verdict in amounts[:1])
            return
        absent = []
        for verdict in left:
            if verdict.status == "misplaced":
                yield wording.misplaced(verdict, checked.pages), verdict.figure
            elif verdict.reason in ("arithmetic", "unreadable"):
                yield wording.bad_calculation(verdict), verdict.figure
            else:
                absent.append(verdict)
        if absent:
            yield from self._absent(checked, absent, cited)

    def _absent(
        self, checked: Checked, verdicts: list[Verdict], cited: list[str]
    ) -> Iterator[tuple[wording.Complaint, Figure]]:
        first, opened = verdicts[0], self._sources.opened(cited)
        if not cited:
            elsewhere = self._established(checked, first.figure)
            source = elsewhere[1] if elsewhere else ""
            yield wording.uncited(verdicts, source, any(map(is_chinese, checked.text))), first.figure
        elif not opened:
            yield wording.not_opened(first, cited), first.figure
        else:
            for verdict in verdicts if checked.pages else [first]:
                yield wording.missing(verdict, opened, checked.pages), verdict.figure

    def _in_unknown_cell(self, checked: Checked) -> Verdict | None:
        mark = re.search(_UNKNOWN, checked.text) if checked.statement.kind == "cell" else None
        if not mark or checked.statement.quoted:
            return None
        for verdict in checked.verdicts:
            # "$49; the yearly price is unknown" is honest. "Unknown, about $49" is not.
            is_suspect = verdict.status in ("missing", "exempt") or (verdict.status == "found" and not mark.start())
            if is_suspect and verdict.figure.role == FACT and not self._is_given(checked, verdict.figure):
                return verdict
        return None

    def _is_given(self, checked: Checked, figure: Figure) -> bool:
        statement = checked.statement
        if self._givens.hold_even_if_cited(checked.text, figure):
            return True
        # Once cited, a figure of the request is a claim about the page like any other.
        if statement.own_citations or (statement.citations and statement.row_label):
            return False
        heading = statement.headings[-1] if statement.headings else ""
        is_method = self._is_in(statement, "scope_and_method") or self._is_in(statement, "limitations")
        is_method = is_method or (heading not in self._answers and re.search(_METHOD, heading) is not None)
        return self._givens.hold(f"{checked.text} {statement.column_label} {statement.row_label}", figure, is_method)

    def _is_excused(self, checked: Checked, verdict: Verdict) -> bool:
        statement, figure = checked.statement, verdict.figure
        if verdict.reason in ("arithmetic", "unreadable"):
            return False
        if verdict.status == "misplaced" and verdict.reason != "unseen":
            return False
        is_own = bool(statement.own_citations)
        if figure.role != FACT and not (is_own or _is_value_cell(checked, figure)):
            return True
        if statement.column_label.lower() in _INDEX_COLUMNS and figure.is_bare() and figure.step == 1:
            return True
        if verdict.reason == "input":
            elsewhere = self._established(checked, figure)
            return elsewhere is not None or self._is_given(checked._replace(statement=_uncited(statement)), figure)
        if not is_own and any(re.fullmatch(_ASSUMPTIONS, heading) for heading in statement.headings[-1:]):
            return True
        if statement.kind == "heading" or self._is_in(statement, "executive_summary"):
            elsewhere = self._established(checked, figure)
            # A sum has no page of its own, so it may be repeated beside the citations of its inputs.
            if elsewhere and (elsewhere[0] == "calculated" or (elsewhere[0] == "found" and not is_own)):
                return True
        return self._is_given(checked, figure)

    def _established(self, checked: Checked, figure: Figure) -> tuple[str, str] | None:
        """The status and source of the same figure where the report has it found, calculated or assumed."""
        hedge = hedge_of(checked.text, figure)
        may_look_ahead = checked.statement.kind == "heading" or self._is_in(checked.statement, "executive_summary")
        for status, index in self._settled.items():
            known = holds_value(index, figure, hedge)
            # Two calculations must not vouch for each other.
            if known and (status != "calculated" or may_look_ahead or known.start <= checked.statement.line):
                return status, known.text
        return None

    @cached_property
    def _settled(self) -> dict[str, FigureIndex]:
        """Each figure here carries its line as `start` and its source as `text`."""
        groups: dict[str, list[Figure]] = {"found": [], "calculated": [], "assumed": []}
        for checked in self._checked:
            is_assumption = any(re.fullmatch(_ASSUMPTIONS, heading) for heading in checked.statement.headings[-1:])
            for verdict in checked.verdicts:
                status = "found" if verdict.status == "misplaced" and verdict.reason != "unseen" else verdict.status
                status = "assumed" if is_assumption and status == "missing" else status
                if status in groups:
                    source = list(checked.pages)[verdict.page or 0] if status == "found" else ""
                    groups[status].append(verdict.figure._replace(start=checked.statement.line, text=source))
        return {status: FigureIndex(figures) for status, figures in groups.items()}


def _uncited(statement: Statement) -> Statement:
    return statement._replace(own_citations=(), citations=())


def _is_value_cell(checked: Checked, figure: Figure) -> bool:
    """A cell that is one small number or a short duration, in a row with a citation, is a claim about that page."""
    is_whole = figure.text == checked.text and figure.kind in ("number", "quantity")
    return is_whole and bool(checked.pages and checked.statement.row_label) and figure.value > 5


def _is_cut_short(checked: Checked, verdict: Verdict) -> bool:
    """The quote ends in "$49" where the page goes on with "million"."""
    if verdict.status != "missing" or verdict.page is None or verdict.span is None:
        return False
    shown = list(checked.pages.values())[verdict.page].text[verdict.span[0] : verdict.span[1]]
    is_last = verdict.figure.end >= len(checked.text.rstrip(" .。"))
    return is_last and "\n" not in shown and shown != verdict.figure.text and shown.startswith(verdict.figure.text)
