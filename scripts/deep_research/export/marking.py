"""Fills an edition's body with marks, and the lists that those marks point into."""

import re
from typing import TYPE_CHECKING, NamedTuple

from deep_research.bundle.provenance import independence_doubts
from deep_research.bundle.record import sources_by_id
from deep_research.bundle.traits import traits_of
from deep_research.core.wording import FALLBACK, Wording
from deep_research.evidence.places import place_label
from deep_research.evidence.shown import Checked, CheckedFigure, Checker, Evidence
from deep_research.evidence.workings import Result
from deep_research.export import marks
from deep_research.export.charts import REQUEST, ChartError, charts_of
from deep_research.export.manuscript import APPENDIX, Manuscript
from deep_research.export.marks import Edit, Places
from deep_research.export.references import Reference, in_list_order, reference_to
from deep_research.figures.figure import FACT
from deep_research.text.citations import Pin, find_citations, linked_words
from deep_research.text.markdown import Block
from deep_research.text.plain import URL

if TYPE_CHECKING:
    from deep_research.export.edition import Edition

WITHHELD = "(…)"
# The snapshot lines that generated text gives after a citation. They mean nothing outside the bundle.
_LOCATOR = re.compile(r"(?<=\]) ?`[A-Z]\w*:\d+(?:-\d+)?`")
_TO_APPENDIX = re.compile(rf"\[([^\[\]\d]{{1,40}})\]\({APPENDIX}\)")  # which an export holds itself


class Citation(NamedTuple):
    source_id: str
    reference: Reference | None  # None when the record has no such source
    evidence: Evidence | None
    place: str = ""  # the page or section of its pins
    link: str = ""  # opens the original there


class Working(NamedTuple):
    result: Result
    inputs: list[CheckedFigure | None]  # for each input that a source gives, the figure as it was checked


class Marker:
    def __init__(
        self, edition: "Edition", manuscript: Manuscript, checker: Checker, faults: list[tuple[int, str]]
    ) -> None:
        self._edition, self._manuscript, self._checker, self._faults = edition, manuscript, checker, faults
        self._places, self._sources = Places(manuscript.markdown), sources_by_id(edition.record)
        self._references: dict[str, Reference] = {}
        self._doubted = independence_doubts(edition.record)

    def mark(self) -> None:
        edition, manuscript, markdown = self._edition, self._manuscript, self._manuscript.markdown
        edits = []
        spans = self._places.of_statements([checked.statement for checked in edition.checked])
        for checked, (start, end) in zip(edition.checked, spans, strict=True):
            found = self._statement_edits(checked, markdown[start:end])
            edits += [Edit(start + edit.start, start + edit.end, edit.text) for edit in found]
        edition.workings = [self._working(result) for result in self._checker.results]
        for evidence in edition.evidence:  # a formula may be alone in citing a source
            self._reference(evidence.source_id)
        edits += self._block_edits() + [Edit(*found.span(), "") for found in _LOCATOR.finditer(markdown)]
        edits += [Edit(*found.span(), found[1]) for found in _TO_APPENDIX.finditer(markdown)]
        edition.references = in_list_order(list(self._references.values()), edition.style)
        cut = self._places.of_lines(line, line)[0] if (line := manuscript.appendix_line) else len(markdown)
        body = _tidy(marks.edited(markdown[:cut], (edit for edit in edits if edit.start < cut)))
        if any(block.unclosed for block in manuscript.blocks[-1:]) and not line:
            body += "\n```"
        edition.body = "\n\n".join([body, *self._sources_opening()])
        edition.appendix = _tidy(marks.edited(markdown, [Edit(0, cut, ""), *edits])) if line else ""

    def _working(self, result: Result) -> Working:
        inputs = [self._checker.behind(given) for given in result.inputs]
        for figure in filter(None, inputs):
            self._use(figure.evidence)
        return Working(result, inputs)

    def _block_edits(self) -> list[Edit]:
        manuscript, places, edits = self._manuscript, self._places, []
        # With no reference of ours to put in its place, the report's own list stays.
        for run in (
            manuscript.source_blocks if self._references else [],
            [manuscript.title_block] if manuscript.title_block else [],
        ):
            if run:
                edits.append(Edit(*places.of_lines(run[0].line, run[-1].end_line), ""))
        for index, block in enumerate(manuscript.blocks):
            if block.kind == "comment" and not block.parents:
                start, end = places.of_lines(block.line, block.end_line)
                if not manuscript.markdown.startswith("---", start):  # else it is front matter
                    end = manuscript.markdown.find("-->", start) + 3
                charts = self._charts(manuscript.markdown[start:end], index)
                edits.append(Edit(start, end + 2 * manuscript.markdown.startswith("\n\n", end), charts))
            elif block.kind == "heading" and (sign := self._sign_for(block)):
                edits.append(Edit(*places.of_lines(block.line, block.end_line), f"## {sign}"))
            elif block.kind == "definition" and find_citations(block.text, manuscript.known_ids):
                edits.append(Edit(*places.of_lines(block.line, block.line), ""))
            elif block.kind != "code":
                edits += places.comments(block)
                edits += places.divider(block) if block.line == block.table else []
                for start, end, formula in places.formulas(block):
                    edits.append(Edit(start, end, marks.formula_mark(len(self._edition.formulas))))
                    self._edition.formulas.append(formula)
        return edits

    def _charts(self, comment: str, index: int) -> str:
        edition, blocks = self._edition, self._manuscript.blocks
        if not (request := REQUEST.search(comment)):
            return ""
        table = next((block.table for block in blocks[index + 1 : index + 2]), 0)
        # A figure that the report shows without a mark is the user's own, or a plain count.
        cells = [
            Checked(one.statement, one.claim, [fig for fig in one.figures if self._is_shown(fig, one)], {})
            for one in edition.checked
            if one.statement.block == table and one.claim != WITHHELD
        ]
        try:
            charts = charts_of(request, [block for block in blocks if table and block.table == table], cells)
        except ChartError as error:
            edition.chart_faults.append(f"No chart for line {blocks[index].line}: {error}.")
            return ""
        first = len(edition.charts)
        edition.charts += [chart.reworded(edition.public) for chart in charts]
        edition.chart_lines += [blocks[index].line] * len(charts)
        return "".join(map(marks.chart_mark, range(first, len(edition.charts))))

    def _sign_for(self, heading: Block) -> str:
        """In a language that has no wording, the script's English headings give way to signs."""
        if self._edition.has_wording or heading.text not in Wording(FALLBACK, "research").entries.values():
            return ""
        roles = (role for role, line in self._edition.record["report_sections"].items() if line == heading.heading_line)
        signs = self._edition.words["signs"]
        return str(signs.get(next(roles, ""), signs["other"]))

    def _sources_opening(self) -> list[str]:
        """The heading of the references, and any remarks that stood among the entries."""
        blocks, known = self._manuscript.source_blocks, self._manuscript.known_ids
        remarks = [
            _TO_APPENDIX.sub(r"\1", block.text)
            for block in blocks
            if block.kind == "paragraph" and not (block.parents or URL.search(block.text))
            if not known & set(re.findall(r"[A-Z][A-Z0-9_-]*", block.text)) and not block.text.endswith((":", "："))
        ]
        heading = self._edition.heading("sources")
        if blocks:
            heading = self._sign_for(blocks[0]) or " ".join(blocks[0].text.split())
        return [f"## {heading}", *remarks] if self._references else []

    def _statement_edits(self, checked: Checked, written: str) -> list[Edit]:
        groups: list[tuple[int, int, list[str], list[Pin]]] = []
        for marker in find_citations(written, self._manuscript.known_ids):
            if groups and not written[groups[-1][1] : marker.start].strip(" ,，、"):
                groups[-1] = (groups[-1][0], marker.end, [*groups[-1][2], *marker.ids], [*groups[-1][3], *marker.pins])
            else:
                groups.append((len(written[: marker.start].rstrip()), marker.end, list(marker.ids), list(marker.pins)))
        edits = [Edit(start, end, self._citation_mark(ids, pins, checked)) for start, end, ids, pins in groups]
        if checked.claim == WITHHELD:
            return [Edit(0, len(written), WITHHELD + "".join(edit.text for edit in edits))]
        for (start, _, _, pins), earlier in zip(groups, [0, *(group[1] for group in groups)], strict=False):
            if pins and (words := linked_words(written[earlier:start])):
                edits += [Edit(at, at + 1, "") for at in (earlier + words.start(), start - 1)]
        shown = [figure for figure in checked.figures if self._is_shown(figure, checked)]
        spans = marks.figure_spans(written, [one.figure.text for one in shown], [edit[:2] for edit in edits])
        for figure, span in zip(shown, spans, strict=True):
            if span:
                self._use(figure.evidence)
                edits.append(Edit(*span, marks.figure_mark(len(self._edition.figures), written[span[0] : span[1]])))
            self._edition.figures.append(figure)
        return edits

    def _is_shown(self, figure: CheckedFigure, checked: Checked) -> bool:
        """The gate knows which figures need no citation, such as those of the request; they get no mark."""
        is_cell_amount = checked.statement.kind == "cell" and figure.figure.text == checked.statement.text
        is_amount = figure.figure.role == FACT or (is_cell_amount and figure.figure.kind != "year")
        is_name = figure.state in ("assumed", "advice") and figure.figure.text in self._edition.title
        if figure.state not in ("doubtful", "unverified") and (is_name or not is_amount):
            return False  # a year, a small count or a name with a number: marking each would be noise
        gate_may_be_silent = self._edition.label == "invalid" or traits_of(self._edition.record).checks_other_report
        if figure.state not in ("doubtful", "unverified") or (checked.evidence and gate_may_be_silent):
            return True
        first, last = checked.statement.line, checked.statement.end_line
        return any(first <= line <= last and figure.figure.text in message for line, message in self._faults)

    def _citation_mark(self, ids: list[str], pins: list[Pin], checked: Checked) -> str:
        edition = self._edition
        citations = [self._citation(name, pins, checked.evidence.get(name)) for name in dict.fromkeys(ids)]
        first = len(edition.citations)
        edition.citations += sorted(
            citations, key=lambda citation: citation.reference.number if citation.reference else 0
        )
        return marks.citation_mark(range(first, len(edition.citations)))

    def _citation(self, source_id: str, pins: list[Pin], evidence: Evidence | None) -> Citation:
        self._use(evidence)
        reference = self._reference(source_id)
        lines = [pin.first for pin in pins if pin.source_id == source_id]
        if not reference or reference.withheld or not lines:
            return Citation(source_id, reference, evidence)
        places = [self._checker.snapshot(source_id).places.at(line) for line in lines]
        # A line of the saved copy is no place that a reader could look up in the original.
        is_a_place = places[0].unit != "line" and not places[0].is_whole
        label = place_label(places, Wording(self._edition.language, "export")) if is_a_place else ""
        link = self._edition.public(reference.link_to(places[0].fragment))
        return Citation(source_id, reference, evidence, label, link)

    def _reference(self, source_id: str) -> Reference | None:
        if source_id in self._sources and source_id not in self._references:
            reference = reference_to(self._sources[source_id], self._edition.share, self._edition.words)
            reference.number, reference.is_doubted = len(self._references) + 1, source_id in self._doubted
            reference.copy = self._edition.copies.get(source_id, "")
            self._references[source_id] = reference
        return self._references.get(source_id)

    def _use(self, evidence: Evidence | None) -> None:
        if evidence and not evidence.number:
            self._edition.evidence.append(evidence)
            evidence.number = len(self._edition.evidence)


def _tidy(markdown: str) -> str:
    return re.sub(r"\n{3,}(?=[#\ufdd8])|(?<=\ufdd9)\n{3,}", "\n\n", markdown).strip("\n").rstrip()
