"""An edition: a report made ready for any format, with its label, its references and the evidence behind it."""

import os
import re
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from urllib.parse import quote as in_address

from deep_research.bundle.privacy import is_private, shareable_text
from deep_research.bundle.record import Record, is_authors_own
from deep_research.bundle.refresh_results import latest_result
from deep_research.bundle.store import REPORT, Bundle
from deep_research.bundle.traits import traits_of
from deep_research.core.errors import InputError
from deep_research.evidence.shown import Checked, CheckedFigure, Checker, Evidence
from deep_research.evidence.shown_lines import Excerpt
from deep_research.export.charts import Chart
from deep_research.export.export_words import Words, words
from deep_research.export.manuscript import Manuscript, read_manuscript
from deep_research.export.marking import WITHHELD, Citation, Marker, Working
from deep_research.export.marks import Formula
from deep_research.export.notices import (
    Notice,
    label_notice,
    label_of,
    open_questions,
    refresh_notice,
    rejected_claims,
    supported_claims,
    warnings_notice,
)
from deep_research.export.references import STYLES, Reference, in_text
from deep_research.figures.check import remembered_verdicts
from deep_research.gate.validate import Receipt, validate_bundle
from deep_research.research.coverage.grades import Grader
from deep_research.text.language import RIGHT_TO_LEFT
from deep_research.text.plain import letters_and_digits
from deep_research.text.printable import printable_line
from deep_research.text.statements import Statement

__all__ = ["Citation", "Edition", "load_edition"]

_BRACKETS = {"apa": ("(", "; ", ")"), "gbt7714": ("[", ",", "]")}
_LONG_REPORT = 9000  # bytes of text; about three pages


@dataclass
class Edition:
    record: Record
    title: str
    language: str
    style: str
    share: bool
    label: str
    notices: list[Notice]
    body: str = ""  # Markdown with marks, from below the title to the heading of the references
    checked: list[Checked] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)  # the cited sources, as the style lists them
    citations: list[Citation] = field(default_factory=list)
    figures: list[CheckedFigure] = field(default_factory=list)
    formulas: list[Formula] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    chart_lines: list[int] = field(default_factory=list)  # where each was asked for
    chart_faults: list[str] = field(default_factory=list)  # for the author
    workings: list[Working] = field(default_factory=list)
    appendix: str = ""  # Markdown with marks, for after the references
    language_tag: str = ""  # of the text; `language` is that of the wording
    copies: dict[str, str] = field(default_factory=dict)  # by source id, the way from the export to its PDF
    reader: str = ""
    author: str = ""
    data_date: str = ""

    @property
    def has_wording(self) -> bool:
        return self.language_tag.partition("-")[0] in ("", self.language)

    @property
    def page_language(self) -> str:
        return self.language_tag if self.language_tag not in ("", self.language) else str(self.words["language_tag"])

    @property
    def is_right_to_left(self) -> bool:
        return self.language_tag.partition("-")[0] in RIGHT_TO_LEFT

    @property
    def is_long(self) -> bool:
        """Whether a printed copy needs a contents list."""
        return sum(len(one.statement.text.encode()) for one in self.checked) > _LONG_REPORT

    @property
    def opening_notices(self) -> list[Notice]:
        """What the reader must know first. An audit's label is one of its findings."""
        is_audit = traits_of(self.record).checks_other_report
        return [notice for notice in self.notices if is_audit or not notice.is_routine]

    @property
    def closing_notices(self) -> list[Notice]:
        opening = self.opening_notices
        return [notice for notice in self.notices if notice not in opening]

    def is_printed(self, notice: Notice) -> bool:
        """On paper, an author's closing note says all that the label of a complete draft would."""
        return not (notice.kind == self.label == "complete_draft" and is_authors_own(self.record))

    @property
    def byline(self) -> str:
        given = {"reader": self.reader, "author": self.author, "data_date": self.data_date}
        patterns = self.words["byline" if self.has_wording else "signs"]
        return " · ".join(patterns[key].format(self.public(value)) for key, value in given.items() if value)

    def heading(self, name: str) -> str:
        return str(self.words[name] if self.has_wording else self.words["signs"][name])

    @property
    def words(self) -> Words:
        return words(self.language)

    @property
    def kicker(self) -> str:
        kind = self.words["kind"].get(self.record["profile"], self.words["kind"]["research"])
        day = re.match(r"\d{4}-\d\d(?:-\d\d)?", self.record["research_as_of"])
        if not self.has_wording:
            return day[0] if day else ""
        if day and self.record["frame"].get("fixed_sources"):  # the files may be years older than the report
            return f"{kind} · {day[0]}"
        return f"{kind} · {self.words['as_of'].format(day=day[0])}" if day else str(kind)

    def citation_pieces(self, indexes: list[int]) -> list[tuple[str, Reference | None]]:
        return [(text, citation and citation.reference) for text, citation in self.citation_parts(indexes)]

    def citation_parts(self, indexes: list[int]) -> list[tuple[str, Citation | None]]:
        """Citations that stand together, as the style writes them: [1, 2], [1, p. 4; 2] or (Li, 2024; Acme, n.d.)."""
        cited = [self.citations[index] for index in indexes]
        opening, between, closing = _BRACKETS.get(self.style, ("[", ", ", "]"))
        between = "; " if any(citation.place for citation in cited) else between
        parts: list[tuple[str, Citation | None]] = []
        for citation in cited:
            label = in_text(citation.reference, self.style) if citation.reference else f"{citation.source_id}?"
            text = ", ".join(filter(None, (label, citation.place)))
            parts += [(between if parts else opening, None), (text, citation)]
        return [*parts, (closing, None)]

    def citation_text(self, indexes: list[int]) -> str:
        return "".join(text for text, _ in self.citation_pieces(indexes))

    def public(self, text: str) -> str:
        """In a shareable edition, `text` without local paths, private addresses or the names of private files."""
        return shareable_text(text, self.record["sources"], self.words["private_place"]) if self.share else text


@remembered_verdicts()  # the gate and the marks ask about the same figures
def load_edition(
    bundle: Bundle, style: str, *, share: bool = False, passages: bool = False, folder: Path | None = None
) -> Edition:
    """Finding each citation's passage takes the most time, so formats that show none leave `passages` off.

    An export whose `folder` is inside the bundle links to the bundle's copies of local PDFs.
    """
    if style not in STYLES:
        raise InputError(f"There is no citation style {style[:40]!r}. Set export.citation_style to {'/'.join(STYLES)}.")
    manuscript, receipt = read_manuscript(bundle, with_appendix=True), validate_bundle(bundle.folder)
    record, edition = manuscript.record, _unmarked(manuscript, style, share, label_of(receipt))
    private = {source["source_id"] for source in record["sources"] if share and is_private(source)}
    # An audit says whether figures are on their pages, not how far the pages can be trusted.
    is_graded = passages and not traits_of(record).checks_other_report
    checker = Checker(bundle, record, Grader(record).of_sources if is_graded else None)
    if folder and not share and folder.resolve().is_relative_to(bundle.folder):
        way = in_address(Path(os.path.relpath(bundle.folder / "files", folder.resolve())).as_posix())
        edition.copies = {copy.stem: f"{way}/{in_address(copy.name)}" for copy in bundle.folder.glob("files/*.pdf")}
    edition.checked = _checked(manuscript, checker)
    supported = supported_claims(bundle) if passages and edition.label != "invalid" else set()
    for one in edition.checked:
        for evidence in one.evidence.values():
            evidence.is_reviewed = (one.statement.line, one.statement.raw) in supported
    if private:
        edition.checked = _without_private_quotes(edition, private, checker)
    faults = [(fault["line"], fault["message"]) for fault in receipt.get("findings", []) if fault["file"] == REPORT]
    Marker(edition, manuscript, checker, faults).mark()
    edition.notices = _notices(bundle, manuscript, receipt, edition, private)
    withheld = {reference.source_id for reference in edition.references if reference.withheld}
    for evidence in edition.evidence if passages else ():
        if evidence.source_id not in withheld:
            checker.locate(evidence)
    if share:
        _withhold(edition, withheld)
    return edition


def _unmarked(manuscript: Manuscript, style: str, share: bool, label: str) -> Edition:
    edition = Edition(manuscript.record, manuscript.title, manuscript.language, style, share, label, [])
    frame, front = manuscript.record["frame"], manuscript.front
    edition.language_tag = manuscript.language_tag
    edition.reader = printable_line(frame.get("reader") or front.get("reader", ""))
    edition.author = printable_line(frame.get("author") or front.get("author", ""))
    edition.data_date = printable_line(frame.get("data_date") or front.get("data_date", ""))
    return edition


def _checked(manuscript: Manuscript, checker: Checker) -> list[Checked]:
    """The gate does not read the appendix, so no figure there is marked."""
    report = [one for one in manuscript.statements if not 0 < manuscript.appendix_line <= one.line]
    return [*checker.check_all(report), *(checker.cited(one, one.text) for one in manuscript.statements[len(report) :])]


def _notices(
    bundle: Bundle, manuscript: Manuscript, receipt: Receipt, edition: Edition, private: set[str]
) -> list[Notice]:
    own_words = edition.words
    notices = [label_notice(receipt, edition.record, own_words, edition.share)]
    if edition.label != "invalid":
        notices += rejected_claims(bundle, own_words, private)
    if refreshed := latest_result(bundle):
        notices.append(refresh_notice(refreshed, own_words, private))
    notices += open_questions(manuscript, receipt, own_words)
    # An audit's doubts are its findings.
    is_audit = traits_of(edition.record).checks_other_report
    return notices if is_audit else notices + warnings_notice(receipt, edition.checked, edition.figures, own_words)


def _without_private_quotes(edition: Edition, private: set[str], checker: Checker) -> list[Checked]:
    said = [checked.statement for checked in edition.checked]
    hidden = {statement for statement in said if _is_private_quote(statement, private, checker)}
    if traits_of(edition.record).checks_other_report:
        rows = {statement.line for statement in said if private.intersection(statement.citations)}
        # Only a row's last cell holds a page's words.
        hidden |= set({one.line: one for one in said if one.line in rows and one.kind == "cell"}.values())
    # A neighbour's claim may repeat the quote: a bare citation speaks for its row, and a cell names its row.
    quotes = sorted({statement.text for statement in hidden if statement.text}, key=len, reverse=True)
    for checked, quote in product(edition.checked, quotes):
        checked.claim = checked.claim.replace(quote, WITHHELD) if checked.claim != quote else quote
        for evidence in checked.evidence.values():
            evidence.claim = evidence.claim.replace(quote, WITHHELD)
    return [Checked(one.statement, WITHHELD, [], {}) if one.statement in hidden else one for one in edition.checked]


def _is_private_quote(statement: Statement, private: set[str], checker: Checker) -> bool:
    cited = private.intersection(statement.citations)
    said = letters_and_digits(statement.text) if cited else ""
    is_copied = len(said.encode()) >= 20 and any(said in checker.snapshot(name).letters for name in cited)
    return is_copied or bool(said and statement.quoted and private.issuperset(statement.citations))


def _withhold_in(excerpt: Excerpt, edition: Edition) -> None:
    """A saved page may repeat the token that opened it, in a link of its own."""
    excerpt.header, excerpt.caption = edition.public(excerpt.header), list(map(edition.public, excerpt.caption))
    for line in excerpt.lines:
        if (text := edition.public(line.text)) != line.text:
            figures = [line.text[start:end] for start, end in line.marks]
            line.text, line.marks = (
                text,
                [(text.find(one), text.find(one) + len(one)) for one in figures if one in text],
            )


def _withhold(edition: Edition, withheld: set[str]) -> None:
    edition.title, edition.body = edition.public(edition.title), edition.public(edition.body)
    edition.body = re.sub(r"\(…\)(?:[\s>]+\(…\))+", WITHHELD, edition.body)
    edition.appendix = edition.public(edition.appendix)
    for evidence in edition.evidence:
        evidence.claim = edition.public(evidence.claim)
        for excerpt in evidence.excerpts:
            _withhold_in(excerpt, edition)
        for figure in evidence.figures if evidence.source_id in withheld else ():
            figure.nearest = figure.readback = ""
    for notice in edition.notices:
        notice.items = [edition.public(item) for item in notice.items]
    if withheld:
        title, text = edition.words["shared"]
        edition.notices.append(Notice("plain", title, text.format(count=len(withheld))))
