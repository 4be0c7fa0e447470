"""Figures that need no citation because the request or the record itself gives them."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any

from deep_research.bundle.record import Record
from deep_research.bundle.traits import traits_of
from deep_research.figures.figure import Figure
from deep_research.figures.matching.digit_index import FigureIndex
from deep_research.figures.matching.values import agreement, closeness
from deep_research.figures.reading.date_spans import date_parts
from deep_research.figures.reading.extraction import read_figures
from deep_research.text.plain import letters_and_digits

_PROFILE_KEYS = ("scan", "audit", "survey", "fetch_ledger")
# Text that reports repeat word for word. Findings and key claims are left out: they are what is being checked.
_REPEATED = ("frame", "unknowns", "plan_changes", "blocked", "pending_queries", "stop_decision", "continuation")
_REPEATED_OF_QUESTION = ("question", "title", "next_step", "reopened", "subsections", "coverage_requirements")
_COUNTED = {
    "sources": r"source|page|paper|document|origin|来源|网页|页面|论文|出处",
    "findings": r"finding|发现|证据",
    "queries": r"search|quer|搜索|检索|查询",
    "research_rounds": r"round|轮",
    "questions": r"question|问题",
    "key_claims": r"claim|论断|结论",
}
_DIGITS = r"\d+|[一二两三四五六七八九十百千万亿]+"
_USERS_BEFORE = r"(?i)(?:\byour (?:[a-z]{3,12} ){0,2}(?:of )?|[你您]们?的[^，。；\d]{0,4}|预算[为是 ]{0,2})$"
_USERS_AFTER = r"(?i) budget\b|[ 的]{0,2}预算| (?:[a-z]{2,12} ){0,2}(?:that )?you (?:gave|need|have|set|asked|mention)"
# The record counts its own work, and never people.
_PEOPLE = r"(?i) (?:customers|users|people|participants|respondents|experts|employees)| ?[名位]"
_NAMES_A_PAPER = r"(?i)(?:\bpapers?|\bnos?\.|\bnumbers?|[#\[第]|编号|论文) ?(?:\d+(?:[,、和与]| and| or|, and) ?)*$"
_ECHO = 12
_SHORT_VALUE = 40


def _leaves(value: object, with_lengths: bool = False) -> Iterator[Any]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
            if with_lengths:
                yield len(item)
        elif isinstance(item, str | int | float) and not isinstance(item, bool):
            yield item


def _texts(value: object) -> list[str]:
    return [leaf for leaf in _leaves(value) if isinstance(leaf, str)]


def repeated_by(figure: Figure, index: FigureIndex, hedge: str = "") -> Iterator[Figure]:
    """The indexed figures that this one repeats. A bare number in a table has its unit in the header."""
    for known in index.like(figure):
        if known.kind == "number" and figure.kind != "number" and not known.noun:
            if any(closeness(figure, reading.value, hedge) for reading in known.all_readings()):
                yield known
        elif agreement(figure, known, hedge):
            yield known


class _Echoes:
    """Texts whose figures count only together with the words around them."""

    def __init__(self, texts: list[str]) -> None:
        self._by_digits: dict[str, list[str]] = {}
        for text in texts:
            for digits in set(re.findall(_DIGITS, text)):
                self._by_digits.setdefault(digits, []).append(text)
        self._spelled = [text for text in texts[:200] if text.isascii()]

    def repeat(self, statement: str, figure: Figure) -> bool:
        runs = re.findall(_DIGITS, figure.text)
        candidates = min((self._by_digits.get(run, []) for run in runs), key=len) if runs else self._spelled
        own = letters_and_digits(figure.text)
        before = letters_and_digits(statement[max(0, figure.start - 200) : figure.start])
        after = letters_and_digits(statement[figure.end : figure.end + 200])
        whole = before + own + after
        for text in candidates[:200]:
            if figure.text not in text:
                continue
            loose = letters_and_digits(text)
            if loose in whole or (whole in loose and whole != own):
                return True
            if (len(before) >= _ECHO and before[-_ECHO:] + own in loose) or (
                len(after) >= _ECHO and own + after[:_ECHO] in loose
            ):
                return True
        return False


class Givens:
    def __init__(self, record: Record, request_text: str) -> None:
        self._record: Mapping[str, Any] = record
        self._request = request_text

    def hold_even_if_cited(self, statement: str, figure: Figure) -> bool:
        """Dates of the research and of its sources, their titles, and stored dates and ids."""
        if figure.kind == "date" and any(date_parts(r) in self._dates for r in figure.claimed_readings()):
            return True
        if figure.kind == "year" and (figure.value, 0, 0) in self._dates:
            return True
        # A survey's tables give stored counts beside the paper's citation.
        may_be_stored = figure.kind in ("date", "version") or ("survey" in self._record and figure.text == statement)
        return (may_be_stored and self._is_stored(figure)) or self._titles.repeat(statement, figure)

    def number_a_paper(self, statement: str, figure: Figure, cited: Collection[str]) -> bool:
        """A digest's number for a paper: named as one, or standing for the paper that the statement cites."""
        scan = self._record.get("scan")
        papers = scan.get("papers") if isinstance(scan, dict) else None
        if not isinstance(papers, list) or not re.fullmatch(r"[第#]? ?\d+ ?篇?", figure.text):
            return False
        meant = [paper for paper in papers if isinstance(paper, dict) and paper.get("number") == figure.value]
        if meant and (not figure.text[0].isdigit() or re.search(_NAMES_A_PAPER, statement[: figure.start][-60:])):
            return True
        return any(paper.get("source_id") in cited for paper in meant) and not (figure.start and figure.noun)

    def hold_as_the_users(self, statement: str, figure: Figure) -> bool:
        """A figure of the request that is named as the user's ("your $600 budget") claims nothing of a page."""
        before, after = statement[max(0, figure.start - 40) : figure.start], statement[figure.end : figure.end + 50]
        is_named = re.search(_USERS_BEFORE, before) or re.match(_USERS_AFTER, after)
        return bool(is_named) and self.request_holds(figure)

    def is_still_ahead(self, date: Figure) -> bool:
        """Within a year from the day of the research, as a meeting or a deadline that the author sets."""
        year, month, day = date_parts(date)
        today = str(self._record.get("research_as_of"))[:10]
        return today < f"{year:04}-{month:02}-{day:02}" and f"{year - 1:04}-{month:02}-{day:02}" <= today

    def request_holds(self, figure: Figure) -> bool:
        return any(repeated_by(figure, self._asked))

    def hold(self, statement: str, figure: Figure, is_about_method: bool) -> bool:
        """Also the request's figures, the record's own words and stored numbers, and counts of the work done."""
        if self.request_holds(figure) or self._is_stored(figure) or self._own_words.repeat(statement, figure):
            return True
        nearby = statement[max(0, figure.start - 24) : figure.end + 24].lower()
        if figure.is_bare() and figure.step == 1 and not re.match(_PEOPLE, statement[figure.end : figure.end + 14]):
            counts = (count for key, count in self._counts.items() if re.search(_COUNTED[key], nearby))
            return (is_about_method and figure.value < 100) or any(figure.value <= count for count in counts)
        is_score = figure.kind == "percent" or (figure.is_bare() and figure.value <= 1)
        is_coverage = is_score and is_about_method and re.search("coverage|覆盖", nearby)
        return bool(
            is_coverage and re.search(r"(?i)question|section|outline|evidence|\bQ\d|问题|章节|大纲|证据", statement)
        )

    @cached_property
    def _dates(self) -> set[tuple[int, int, int]]:
        stamps = [self._record.get("research_as_of")]
        stamps += [source.get(key) for source in self._record["sources"] for key in ("accessed_at", "published_at")]
        dates = set()
        for stamp in set(map(str, stamps)):
            if match := re.match(r"\s*(\d{4})(?:-(\d\d))?(?:-(\d\d))?", stamp):
                year, month, day = (int(part or 0) for part in match.groups())
                dates |= {(year, month, day), (year, month, 0), (year, 0, 0), (0, month, day)}
        return dates

    @cached_property
    def _asked(self) -> FigureIndex:
        texts = [self._request, *_texts(self._record.get("decision_assumptions"))]
        frame = self._record.get("frame")
        if isinstance(frame, dict):
            texts += _texts([frame.get(key) for key in ("request", "dates", "stale_before", "created_at")])
        return FigureIndex(figure for text in texts for figure in read_figures(text))

    @cached_property
    def _own_words(self) -> _Echoes:
        parts = [self._record.get(key) for key in (*_REPEATED, "audit")]
        parts += [question.get(key) for question in self._record["questions"] for key in _REPEATED_OF_QUESTION]
        parts += [one.get(key) for one in self._record["research_rounds"] for key in ("queries", "focus")]
        return _Echoes(_texts(parts))

    @cached_property
    def _titles(self) -> _Echoes:
        parts = [source.get(key) for source in self._record["sources"] for key in ("title", "publisher", "access_note")]
        parts += [self._record.get(key) for key in ("scan", "fetch_ledger")]
        if traits_of(self._record).checks_other_report:  # its report lists the claims that it could not confirm
            parts.append(self._record.get("audit"))
        return _Echoes([*_texts(parts), *_values_of(self._record.get("survey"), "title")])

    @cached_property
    def _counts(self) -> dict[str, int]:
        def length(value: object) -> int:
            return len(value) if isinstance(value, list) else 0

        counts = {key: length(self._record.get(key)) for key in _COUNTED}
        counts["queries"] = length(self._record.get("pending_queries"))
        counts["queries"] += sum(length(one.get("queries")) for one in self._record["research_rounds"])
        frame = self._record.get("frame")
        budget = frame.get("budget") if isinstance(frame, dict) else None
        if isinstance(budget, dict) and isinstance(budget.get("searches"), int):
            counts["queries"] = max(counts["queries"], budget["searches"])
        return counts

    def _is_stored(self, figure: Figure) -> bool:
        """Stored numbers carry no percent sign, currency or unit, so they vouch for none."""
        for known in self._stored.like(figure):
            if known.text:
                if known.kind == figure.kind and agreement(figure, known):
                    return True
            elif figure.kind in ("number", "year") and abs(figure.value - known.value) <= figure.step / 2:
                return True
        return False

    @cached_property
    def _stored(self) -> FigureIndex:
        figures = []
        stored = [self._record[key] for key in _PROFILE_KEYS if key in self._record]
        for leaf in {leaf for value in stored for leaf in _leaves(value, with_lengths=True)}:
            if not isinstance(leaf, str):
                if abs(leaf) < 1e30:
                    figures.append(Figure(0, 0, "", "number", float(leaf)))
            elif len(leaf) <= _SHORT_VALUE and leaf[:1].isdigit():
                figures += [figure for figure in read_figures(leaf) if figure.kind in ("date", "year", "version")]
        return FigureIndex(figures)


def _values_of(value: object, key: str) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield from _texts(item.get(key))
        if isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
