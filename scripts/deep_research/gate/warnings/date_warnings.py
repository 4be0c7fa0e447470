"""Dates that only the record vouches for. The format lets them pass, but the record is its author's word too."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from deep_research.figures.figure import Figure
from deep_research.figures.reading.date_spans import date_parts
from deep_research.figures.reading.extraction import read_figures
from deep_research.gate.faults import excerpt
from deep_research.gate.reading.sections import Report
from deep_research.text.statements import Statement

Day = tuple[int, int, int]  # the day is 0 for a whole month
_YEAR = re.compile(r"(?:19|20)\d\d")
_LONE_YEAR = re.compile(r"(?<![0-9a-f])(?:19|20)\d\d(?![0-9a-f])")  # not a stretch of a hash
# What stands around a date that says when the research looked, or when a page appeared.
_OF_THE_RESEARCH = (
    r"(?i)\b(?:as (?:of|at)|access|retriev|check|sav|captur|research|search|read|open|review|today|current|now\b|we\b)"
    r"|截至|截止|访问|查阅|核|检索|调研|目前|当前|抓取|保存"
)
_OF_A_PAGE = (
    r"(?i)\b(?:publish|post|dated|submit|updated|wr[io]t|appear|paper|preprint|article|report|test|review|stud)"
    r"|发布|发表|刊|更新|论文|文章|报[告道]"
)
_REACH = 40  # characters


def check_dates(report: Report, page_text: Callable[[str], str | None], request: str) -> None:
    if report.reader.traits.own_command:  # a script wrote its dates, or they are another report's
        return
    dates = _Dates(report, page_text, request)
    for statement in report.body:
        is_title = statement.kind == "heading" and len(statement.headings) == 1  # it names the period covered
        for figure in read_figures(statement.text) if dates.shares_a_year(statement) and not is_title else ():
            if figure.kind == "date" and dates.rests_on_record(statement, figure):
                message = f"{excerpt(figure.text)} is in the record, but on no page that this sentence cites."
                fix = "Cite a page that gives the date, say that it is the day of the research, or drop it."
                report.document.warn(f"date_only_in_record:{figure.text}", statement.line, message, fix)


class _Dates:
    def __init__(self, report: Report, page_text: Callable[[str], str | None], request: str) -> None:
        self._report, self._page_text, self._request = report, page_text, request
        self._sources = {source["source_id"]: source for source in report.record["sources"]}

    def shares_a_year(self, statement: Statement) -> bool:
        """A quick look, which spares most statements the reading of their figures."""
        return any(int(year) in self._years for year in _YEAR.findall(statement.text))

    def rests_on_record(self, statement: Statement, figure: Figure) -> bool:
        meant = {date_parts(reading) for reading in figure.claimed_readings()}
        if not meant & self._recorded or meant & _days_in(self._request) or not self._is_about_subject(statement):
            return False
        near = f"{statement.column_label} {statement.text[max(0, figure.start - _REACH) : figure.end + _REACH]}"
        if meant & self._of_research and re.search(_OF_THE_RESEARCH, near):
            return False
        cited = [self._sources[name] for name in statement.citations if name in self._sources]
        dated = [s for s in cited or self._sources.values() if meant & _days_in(s.get("published_at") or "")]
        # The script takes a page's date from its metadata, which the saved text leaves out.
        is_of_page = statement.kind == "cell" or not any(day for _, _, day in meant) or re.search(_OF_A_PAGE, near)
        if is_of_page and any(source.get("captured_by") == "script" for source in dated):
            return False
        return not self._is_on_a_page(figure, [source["source_id"] for source in cited or dated] or self._cited)

    def _is_on_a_page(self, figure: Figure, names: list[str]) -> bool:
        from deep_research.figures.check import Page, check_claim

        pages = (Page(text) for name in names if (text := self._page_text(name)))
        return any(one.status != "missing" for page in pages for one in check_claim(figure.text, [page], lenient=True))

    def _is_about_subject(self, statement: Statement) -> bool:
        """The method and the limitations speak of the research itself. An author may do so anywhere."""
        if self._report.is_authors_own:
            return bool(statement.own_citations)
        about_work = (self._report.general.get(key) for key in ("scope_and_method", "limitations", "unresolved"))
        return bool(statement.citations) or not any(one and one.holds(statement.line) for one in about_work)

    @cached_property
    def _years(self) -> set[int]:
        return {year for year, _, _ in self._recorded}

    @cached_property
    def _cited(self) -> list[str]:
        return sorted(self._report.cited_sources())

    @cached_property
    def _of_research(self) -> set[Day]:
        stamps = {self._report.record["research_as_of"], *(source["accessed_at"] for source in self._sources.values())}
        return {day for stamp in stamps for day in _days_in(stamp)}

    @cached_property
    def _recorded(self) -> set[Day]:
        """Findings and key claims repeat the report, and excuse nothing."""
        record = self._report.reader.root.value
        parts = [value for key, value in record.items() if key not in ("findings", "key_claims")]
        return {day for text in set(_texts(parts)) if _LONE_YEAR.search(text) for day in _days_in(text[:2000])}


def _days_in(text: str) -> set[Day]:
    """Each date, and its month."""
    figures = read_figures(re.sub(r"(?<=\d)T\d\d:\S*", "", text))
    days = {date_parts(one) for figure in figures if figure.kind == "date" for one in figure.all_readings()}
    return days | {(year, month, 0) for year, month, _ in days}


def _texts(pending: list[object]) -> Iterator[str]:
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
        elif isinstance(item, str):
            yield item
