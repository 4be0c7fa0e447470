"""From verdicts to faults: what the record, the request and the rest of the report excuse, and what remains."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from deep_research.bundle.record import Record, is_authors_own
from deep_research.bundle.store import REPORT
from deep_research.evidence.source_pages import Checked, SourcePages
from deep_research.figures.check import check_claim, looked_for_elsewhere
from deep_research.figures.figure import FACT, Figure, Verdict
from deep_research.figures.matching.digit_index import FigureIndex
from deep_research.figures.matching.values import agreement
from deep_research.figures.reading.context import hedge_of
from deep_research.figures.reading.extraction import read_figures
from deep_research.figures.reading.units import is_chinese, word_set
from deep_research.gate.faults import WARNING, Fault
from deep_research.gate.proof import figure_wording as wording
from deep_research.gate.proof.figure_givens import Givens, repeated_by
from deep_research.text.statements import Statement

_UNKNOWN = r"(?i)unknown|not available|not opened|n/a\b|未知|未核到|这次没核到|未打开|不适用"
_ASSUMPTIONS = (
    r"(?i)#+ (?:[\d.]+ )?(?:(?:our |key |working |decision )?assumptions?|(?:决策|前提|关键)?假设(?:条件)?)\W*"
)
_METHOD = r"(?i)method|limitation|open|scope|coverage|方法|局限|限制|没查完|范围"
_OWN_WORK = (
    r"(?:\b(?:[Ww]e|I) (?:compared?|read|opened|checked|found|reviewed)|(?:我们|本文|本报告)\w{2,4})[^\d,，]{0,12}$"
)
_INDEX_COLUMNS = word_set("# no no. № n id index step priority 序号 编号 步骤 优先级")
_AMOUNTS = ("money", "percent", "points", "quantity", "multiple")
_FOR_EACH = r"(?i)(?:\b(?:each|every) |每[^\d，。]{0,3})$"
_RESPONSE = r"(?i)(?:\b(?:returns?|responds? with|status|(?:gets?|with|gives?|sees?) an?) |返回 ?|状态码 ?)$"
_CALENDAR = re.compile(r"365 ?(?:days|天|×)?|5[23] ?(?:weeks|周)")
_COVER = 1500
_VOICES = (
    "Pin it, as [S1:12]. If you worked it out, add its formula to the ```calc block. If it is your own advice or "
    "guess, add `name = VALUE (assumed)` there. If it is from memory, put † after it."
)


class Rulings:
    def __init__(self, checked: Sequence[Checked], record: Record, request_text: str, sources: SourcePages) -> None:
        self._checked = checked
        self._sources = sources
        self._is_authors_own = is_authors_own(record)
        self._givens = Givens(record, request_text)
        self._sections = record.get("report_sections", {})
        self._answers = {question.get("answer_section") for question in record["questions"]}
        self._known_ids = {question["question_id"] for question in record["questions"]}
        self._known_ids.update(claim["claim_id"] for claim in record["key_claims"])

    def faults(self) -> list[Fault]:
        faults = []
        for checked in map(self._with_repeats_checked, self._checked):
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
        if not self._is_authors_own and (in_unknown := self._in_unknown_cell(checked)):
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
            if verdict.status == "misplaced" and verdict.page is None and verdict.reason == "subject":
                yield _of_another_column(verdict), verdict.figure
            elif verdict.status == "misplaced":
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
            is_in_body = not self._may_repeat(checked.statement)
            source = next(iter(self._sources_of(checked, first.figure)), "") if is_in_body else ""
            complaint = wording.uncited(verdicts, source, any(map(is_chinese, checked.text)))
            yield complaint._replace(fix=_VOICES) if self._is_authors_own else complaint, first.figure
        elif not opened:
            yield wording.not_opened(first, cited), first.figure
        else:
            if checked.statement.pins:
                around = (checked.statement.row_label, checked.statement.column_label, checked.context)
                verdicts = [looked_for_elsewhere(v, checked.text, [*checked.pages.values()], *around) for v in verdicts]
            for verdict in verdicts if checked.pages else [first]:
                complaint = wording.missing(verdict, opened, checked.pages)
                if self._is_authors_own and checked.pages and not verdict.reason:
                    complaint = complaint._replace(fix=f"Use the source's figure, or: {_VOICES}")
                if checked.pages and verdict.figure.kind in _AMOUNTS and self._givens.request_holds(verdict.figure):
                    complaint = wording.from_request(complaint, verdict, any(map(is_chinese, checked.text)))
                yield complaint, verdict.figure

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
        if self._is_authors_own and self._needs_no_source(checked, figure):
            return True
        if self._givens.number_a_paper(checked.text, figure, statement.citations):
            return True
        is_requested = self._is_authors_own and statement.pins and self._givens.request_holds(figure)
        if is_requested and figure.is_bare() and statement.kind == "sentence" and not statement.own_citations:
            return True  # the user's own count, and a later sentence's pin
        if is_requested and len(checked.verdicts) > 1:
            return any(verdict.status == "found" and verdict.figure.role == FACT for verdict in checked.verdicts)
        # Once cited, a figure of the request is a claim about the page like any other.
        if statement.own_citations or (statement.citations and statement.row_label and not statement.introduced):
            return self._givens.hold_as_the_users(checked.text, figure)
        heading = statement.headings[-1] if statement.headings else ""
        is_method = self._is_in(statement, "scope_and_method") or self._is_in(statement, "limitations")
        is_method = is_method or (heading not in self._answers and re.search(_METHOD, heading) is not None)
        return self._givens.hold(f"{checked.text} {statement.column_label} {statement.row_label}", figure, is_method)

    def _needs_no_source(self, checked: Checked, figure: Figure) -> bool:
        """A number that measures nothing, a day in the reader's diary, or the date of a filing that is a source."""
        statement = checked.statement
        if figure.kind != "date":
            return _measures_nothing(checked, figure)
        if not statement.citations and self._givens.is_still_ahead(figure):
            return True
        is_pinned = statement.own_pins and not any(one.status == "found" for one in checked.verdicts)
        return not (is_pinned or (statement.citations and statement.row_label)) and self._is_on_a_cover(figure)

    def _is_on_a_cover(self, date: Figure) -> bool:
        """As the end of a filing's year is, which a report names to say what it rests on."""
        covers = (page.text[:_COVER] for page in self._sources.pages(self._sources.sources).values())
        return any(agreement(date, one) for cover in covers for one in read_figures(cover) if one.kind == "date")

    def _is_excused(self, checked: Checked, verdict: Verdict) -> bool:
        statement, figure = checked.statement, verdict.figure
        if verdict.reason in ("arithmetic", "unreadable"):
            return False
        if verdict.status == "misplaced" and verdict.reason != "unseen":
            return False
        if figure.role != FACT and not _claims_the_page(checked, figure):
            return True
        if statement.column_label.lower() in _INDEX_COLUMNS and figure.is_bare() and figure.step == 1:
            return True
        if _is_under_assumptions(statement):
            return True
        if verdict.reason == "input":
            return self._is_known_input(checked, figure)
        # A sum has no page of its own, so it may be repeated beside the citations of its inputs.
        if self._may_repeat(statement) and any(self._settled_as("calculated", checked, figure)):
            return True
        return self._is_given(checked, figure)

    def _may_repeat(self, statement: Statement) -> bool:
        """In format 1. An author's own report may repeat a figure anywhere, which its proof has settled."""
        is_on_top = statement.kind == "heading" or self._is_in(statement, "executive_summary")
        return is_on_top and not self._is_authors_own

    def _with_repeats_checked(self, checked: Checked) -> Checked:
        """An uncited figure in a title or the summary is held against the pages that verify it in the body."""
        if checked.statement.own_citations or not self._may_repeat(checked.statement):
            return checked
        missing = [verdict.figure for verdict in checked.verdicts if verdict.status == "missing"]
        names = [name for figure in missing for name in self._sources_of(checked, figure)]
        if not names:
            return checked
        pages = self._sources.pages(dict.fromkeys([*checked.pages, *names]))
        row, column = checked.statement.row_label, checked.statement.column_label
        held = check_claim(checked.text, list(pages.values()), row_label=row, column_label=column, lenient=True)
        again = {verdict.figure.start: verdict for verdict in held}
        verdicts = []
        for verdict in checked.verdicts:
            new = again.get(verdict.figure.start, verdict)
            is_repeat = (
                verdict.status == "missing" and new.status != "missing" and self._sources_of(checked, new.figure)
            )
            verdicts.append(new if is_repeat else verdict)
        return checked._replace(pages=pages, verdicts=verdicts)

    def _settled_as(self, status: str, checked: Checked, figure: Figure) -> Iterator[Figure]:
        return repeated_by(figure, self._settled[status], hedge_of(checked.text, figure))

    def _sources_of(self, checked: Checked, figure: Figure) -> list[str]:
        return list(dict.fromkeys(known.text for known in self._settled_as("found", checked, figure)))[:5]

    def _is_known_input(self, checked: Checked, figure: Figure) -> bool:
        """Only an earlier calculation supplies an input, so that no two vouch for each other."""
        return (
            bool(self._sources_of(checked, figure))
            or any(self._settled_as("assumed", checked, figure))
            or any(known.start < self._turn(checked) for known in self._settled_as("calculated", checked, figure))
            or self._is_given(checked._replace(statement=_uncited(checked.statement)), figure)
        )

    def _turn(self, checked: Checked) -> int:
        """The order in which statements build on each other: the body first, then titles and the summary."""
        return checked.number + (self._checked[-1].number + 1) * self._may_repeat(checked.statement)

    @cached_property
    def _settled(self) -> dict[str, FigureIndex]:
        """The report's figures by status. Each carries its turn as `start` and its source as `text`."""
        groups: dict[str, list[Figure]] = {"found": [], "calculated": [], "assumed": []}
        for checked in self._checked:
            for verdict in checked.verdicts:
                status = "found" if verdict.status == "misplaced" and verdict.reason != "unseen" else verdict.status
                status = "assumed" if status == "missing" and _is_under_assumptions(checked.statement) else status
                if status in groups and (checked.pages or status != "found"):
                    source = list(checked.pages)[verdict.page or 0] if status == "found" else ""
                    groups[status].append(verdict.figure._replace(start=self._turn(checked), text=source))
        return {status: FigureIndex(figures) for status, figures in groups.items()}


def _of_another_column(verdict: Verdict) -> wording.Complaint:
    message = (
        f'{verdict.figure.text} is the report\'s figure for "{verdict.readback}", which this does not seem to mean.'
    )
    fix = "Check the name, the year and the direction, and reword it, or the reader is told of the doubt."
    return wording.Complaint("figure_misplaced", WARNING, message, fix)


def _measures_nothing(checked: Checked, figure: Figure) -> bool:
    """The nil of a scenario, the "$100" of "for each $100", the length of a year, or the status of a response."""
    before = checked.text[max(0, figure.start - 24) : figure.start]
    if figure.value in (1, 10, 100, 1000) and re.search(_FOR_EACH, before):
        return True
    if figure.is_bare() and figure.value in range(200, 512) and re.search(_RESPONSE, before):
        return not figure.noun
    if _CALENDAR.fullmatch(checked.text[figure.start : figure.end]) and not checked.statement.citations:
        return True
    return not figure.value and checked.statement.kind == "cell" and not checked.statement.citations


def _is_under_assumptions(statement: Statement) -> bool:
    return not statement.own_citations and any(re.fullmatch(_ASSUMPTIONS, line) for line in statement.headings[-1:])


def _uncited(statement: Statement) -> Statement:
    return statement._replace(own_citations=(), citations=())


def _claims_the_page(checked: Checked, figure: Figure) -> bool:
    """Whether a name, a year or a small count is cited. "We compared 3 plans" is the author's own count."""
    if checked.statement.own_citations:
        is_count = figure.is_bare() and figure.step == 1
        return not (is_count and re.search(_OWN_WORK, checked.text[max(0, figure.start - 30) : figure.start]))
    # Lower numbers alone in a cell are mostly the author's ratings.
    is_value = figure.text == checked.text and figure.kind in ("number", "quantity") and figure.value > 5
    return is_value and bool(checked.pages and checked.statement.row_label)


def _is_cut_short(checked: Checked, verdict: Verdict) -> bool:
    """The quote ends in "$49" where the page goes on with "million"."""
    if verdict.status != "missing" or verdict.page is None or verdict.span is None:
        return False
    shown = list(checked.pages.values())[verdict.page].text[verdict.span[0] : verdict.span[1]]
    is_last = verdict.figure.end >= len(checked.text.rstrip(" .。"))
    return is_last and "\n" not in shown and shown != verdict.figure.text and shown.startswith(verdict.figure.text)
