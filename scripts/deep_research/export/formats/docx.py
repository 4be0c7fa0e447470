"""The report as a Word document, with Word's own headings, lists, tables, footnotes, links, charts and equations."""

import io
import re
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_UNDERLINE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.shared import Cm, Pt
from markdown_it.token import Token

from deep_research.export.edition import Edition
from deep_research.export.formats.word_parts import TEXT_WIDTH_CM, Footnotes, add_chart, field_mark, new_document, xml
from deep_research.export.formulas import to_word_math
from deep_research.export.marking import Citation
from deep_research.export.notices import Notice
from deep_research.export.references import Reference, entry, remarks_on
from deep_research.export.table_widths import column_shares, least_width, narrowest
from deep_research.export.tree import parse, table_rows, text_of
from deep_research.text.plain import one_line
from deep_research.text.printable import printable_line

_ALIGNMENTS = {"text-align:center": WD_ALIGN_PARAGRAPH.CENTER, "text-align:right": WD_ALIGN_PARAGRAPH.RIGHT}
_TINTS = {"green": "E0F2E7", "amber": "FCEFD4", "red": "FDE8E5", "blue": "E3EDFA"}
_UNDERLINES = {"unlocated": WD_UNDERLINE.DOTTED, "doubtful": WD_UNDERLINE.WAVY, "unverified": WD_UNDERLINE.WAVY_HEAVY}
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdcf\ufe70-\ufefc]")
_TABLE_POINTS, _SMALLEST_POINTS = 9.5, 6.5
_DIGITS_ON_A_LINE = 86  # at the tables' usual size
_SHORT_TABLE = 12  # rows, kept on one page


def to_docx(edition: Edition) -> bytes:
    writer = _Writer(edition)
    document = writer.document
    document.add_paragraph(edition.title, "Title")
    for line in filter(None, (edition.byline, edition.kicker)):
        document.add_paragraph(line, "Subtitle")
    for notice in edition.opening_notices:
        writer.notice(notice)
    writer.body(parse(edition))
    for reference in edition.references:
        writer.reference(reference)
    writer.body(parse(edition, appendix=True))
    document.core_properties.content_status = edition.notices[0].title
    for notice in edition.closing_notices:
        if edition.is_printed(notice):
            writer.notice(notice)
    if edition.is_long:
        writer.contents()
    for run in document.element.xpath("//w:r[w:t]") if edition.is_right_to_left else ():
        if _RIGHT_TO_LEFT.search(run.text):
            run.get_or_add_rPr().get_or_add_rtl()
    saved = io.BytesIO()
    document.save(saved)
    return saved.getvalue()


def _shading(fill: str) -> Any:
    return xml("w:shd", f'w:val="clear" w:color="auto" w:fill="{fill}"')


class _Writer:
    def __init__(self, edition: Edition) -> None:
        self.edition, self.document = edition, new_document(edition)
        self._lists: list[int] = []  # of each open list, its numbering; 0 for bullets
        self._item_begins = False
        self._quotes = 0
        self._headings: list[tuple[int, str]] = []
        self._footnotes = Footnotes(self.document)

    def notice(self, notice: Notice) -> None:
        if notice.is_routine:
            self.document.add_paragraph(f"{notice.title} {notice.text}", "Subtitle").runs[0].font.size = Pt(8.5)
            return
        for index, text in enumerate([notice.text, *notice.items]):
            paragraph = self.document.add_paragraph(style="Notice")
            paragraph._p.get_or_add_pPr().append(_shading(_TINTS[notice.colour]))
            if index == 0:
                paragraph.add_run(f"{notice.title} ").bold = True
            paragraph.add_run(f"• {text}" if index else text)
        paragraph.paragraph_format.space_after = Pt(8)

    def contents(self) -> None:
        """A field with the headings, after the opening answer. Word adds their pages when it updates its fields."""
        listed = [(number, level, text) for number, (level, text) in enumerate(self._headings) if level < 3]
        if len(listed) < 4:
            return
        lines = [self.document.add_paragraph(self.edition.heading("contents"), "TOC Heading")]
        for number, level, text in listed:
            lines.append(line := self.document.add_paragraph(style=f"toc {level}"))
            line._p.append(link := xml("w:hyperlink", f'w:anchor="_Toc{number}"'))
            link.append(line.add_run(text)._r)
        lines[1]._p.pPr.addnext(field_mark("begin", 'TOC \\o "1-2" \\h \\z'))
        lines[-1]._p.append(field_mark("end"))
        first = next(one for one in self.document.paragraphs if one.style.name.startswith("Heading"))
        for line in lines:
            first._p.addprevious(line._p)

    def body(self, tokens: list[Token]) -> None:
        table_start = None
        for index, token in enumerate(tokens):
            if token.type == "table_open":
                table_start = index
            elif table_start is None:
                self._block(token, tokens[index - 1])
            elif token.type == "table_close":
                self._table(tokens[table_start:index])
                table_start = None

    def reference(self, reference: Reference) -> None:
        paragraph, is_apa = self.document.add_paragraph(style="Reference"), self.edition.style == "apa"
        formatted = entry(reference, self.edition.style, self.edition.words)
        paragraph._p.append(xml("w:bookmarkStart", f'w:id="{reference.number}" w:name="ref{reference.number}"'))
        paragraph.add_run(("" if is_apa else f"[{reference.number}]\t") + formatted.before)
        paragraph.add_run(formatted.title).italic = is_apa
        paragraph._p.append(xml("w:bookmarkEnd", f'w:id="{reference.number}"'))
        paragraph.add_run(f"{formatted.after}{remarks_on(reference, self.edition.words)} ")
        if reference.link:
            self._link(paragraph, reference.link).append(paragraph.add_run(reference.link, "Hyperlink")._r)

    def _block(self, token: Token, previous: Token) -> None:
        if token.type == "inline" and previous.type == "heading_open":
            self._heading(int(previous.tag[1]) - 1, token)
        elif token.type == "inline":
            self._inline(self._paragraph(), token)
        elif token.type == "chart":
            add_chart(self.document, self.edition.charts[token.meta["index"]], token.meta["index"] + 1)
        elif token.type in ("fence", "code_block"):
            paragraph = self.document.add_paragraph(style="Code")
            if token.info.strip() == "math":
                self._formula(paragraph, token.content, display=True)
            else:
                paragraph.add_run(token.content.rstrip("\n"))
        elif token.type.endswith("_list_open"):
            self._lists.append(self._numbering(int(token.attrs.get("start", 1))) if token.tag == "ol" else 0)
        elif token.type.endswith("_list_close"):
            self._lists.pop()
        elif token.type == "list_item_open":
            self._item_begins = True
        elif token.tag == "blockquote":
            self._quotes += token.nesting

    def _heading(self, level: int, inline: Token) -> None:
        paragraph, number = self.document.add_paragraph(style=f"Heading {level}"), len(self._headings)
        self._headings.append((level, text_of(inline)))
        self._footnotes.forget()
        paragraph._p.append(xml("w:bookmarkStart", f'w:id="{100_000 + number}" w:name="_Toc{number}"'))
        self._inline(paragraph, inline)
        paragraph._p.append(xml("w:bookmarkEnd", f'w:id="{100_000 + number}"'))

    def _list_style(self, kind: str, depth: int) -> str:
        return f"List {kind}" + ("", " 2", " 3")[min(depth, 3) - 1]

    def _numbering(self, start: int) -> int:
        """Each numbered list needs a counter of its own, or it goes on where the last one ended."""
        numbering = self.document.part.numbering_part.element
        style = self.document.styles[self._list_style("Number", len(self._lists) + 1)]
        counter = numbering.add_num(numbering.num_having_numId(style.element.pPr.numPr.numId.val).abstractNumId.val)
        counter.add_lvlOverride(ilvl=0).add_startOverride(start)
        return int(counter.numId)

    def _paragraph(self) -> Any:
        if not self._lists:
            return self.document.add_paragraph(style="Quote" if self._quotes else None)
        kind = "Continue" if not self._item_begins else "Number" if self._lists[-1] else "Bullet"
        paragraph = self.document.add_paragraph(style=self._list_style(kind, len(self._lists)))
        if kind == "Number":
            paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = self._lists[-1]
        self._item_begins = False
        return paragraph

    def _table(self, tokens: list[Token]) -> None:
        rows = table_rows(tokens)
        columns = [[_measured(cell) for _, cell in column] for column in zip(*rows, strict=True)]
        for column in columns:  # the header is bold
            column.append("0" * round(1.2 * narrowest(column[:1])))
        shrunk = _TABLE_POINTS * min(1, _DIGITS_ON_A_LINE / least_width(columns))
        points = max(int(2 * shrunk) / 2, _SMALLEST_POINTS)
        shares = column_shares(columns, _DIGITS_ON_A_LINE * _TABLE_POINTS / points)
        table = self.document.add_table(len(rows), len(columns), "Table Grid")
        table.autofit, table.table_direction = False, self.edition.is_right_to_left or None
        for column, share in zip(table.columns, shares, strict=True):
            column.width = Cm(TEXT_WIDTH_CM * share)
        for row, drawn in zip(rows, table.rows, strict=True):
            drawn._tr.get_or_add_trPr().extend(map(xml, ["w:cantSplit", *["w:tblHeader"] * (row is rows[0])]))
            for (opening, inline), cell, share in zip(row, drawn.cells, shares, strict=True):
                cell.width, paragraph = Cm(TEXT_WIDTH_CM * share), cell.paragraphs[0]
                paragraph._p.style = "TableText"  # by id: a look-up by name for each cell is slow
                paragraph.alignment = _ALIGNMENTS.get(str(opening.attrs.get("style")))
                if row is rows[0] or (len(rows) <= _SHORT_TABLE and row is not rows[-1]):
                    paragraph.paragraph_format.keep_with_next = True
                if opening.tag == "th":
                    cell._tc.get_or_add_tcPr().append(_shading("F4F2ED"))
                self._inline(paragraph, inline, bold=opening.tag == "th")
        if points < _TABLE_POINTS:
            _shrink(table, points)
        gap = self.document.add_paragraph().paragraph_format
        gap.space_after, gap.line_spacing = Pt(0), Pt(8)

    def _inline(self, paragraph: Any, inline: Token, bold: bool = False) -> None:
        inside, link = dict.fromkeys(("strong", "em", "s", "sup", "sub"), 0), None
        for token in inline.children or []:
            if token.tag in inside:
                inside[token.tag] += token.nesting
            elif token.tag == "a":
                link = self._link(paragraph, str(token.attrs["href"])) if token.nesting > 0 else None
            elif token.type == "citations":
                self._citations(paragraph, token.meta["indexes"])
            elif token.type == "formula":
                self._formula(paragraph, *self.edition.formulas[token.meta["index"]])
            else:
                run = paragraph.add_run("\n" if token.type == "hardbreak" else token.content)
                looks = {"bold": bold or inside["strong"], "italic": inside["em"], "strike": inside["s"]}
                for look, is_on in (looks | {"superscript": inside["sup"], "subscript": inside["sub"]}).items():
                    if is_on:
                        setattr(run.font, look, True)
                if token.type == "figure":
                    run.underline = _UNDERLINES.get(self.edition.figures[token.meta["index"]].state)
                if token.type == "code_inline":
                    run.font.name = "Consolas"
                if link is not None:
                    run._r.style, run.underline = "Hyperlink", True
                    link.append(run._r)

    def _link(self, paragraph: Any, url: str) -> Any:
        relation = self.document.part.relate_to(url, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
        paragraph._p.append(link := xml("w:hyperlink", f'r:id="{relation}"'))
        return link

    def _citations(self, paragraph: Any, indexes: list[int]) -> None:
        """APA and GB/T 7714 prescribe a citation in the text; otherwise it is a footnote."""
        style = self.edition.style
        if style == "numbered":
            is_cell = paragraph._p.style == "TableText"
            cited = (self._noted(self.edition.citations[index]) for index in indexes)
            pieces = [piece for pieces in cited for piece in (("; ", ""), *pieces)]
            # After "Source:", a footnote's bare number would say nothing.
            if paragraph.text.rstrip().endswith((":", "：")) and not is_cell:
                self._spelled_out(paragraph, [(" " * paragraph.text.endswith(":"), ""), *pieces[1:]])
            else:
                self._footnotes.add(paragraph, tuple(pieces[1:]))
            return
        for text, citation in [(" ", None)] * (style == "apa") + self.edition.citation_parts(indexes):
            run = paragraph.add_run(text)
            run.font.superscript = style != "apa" or None
            if citation and citation.link:
                self._link(paragraph, citation.link).append(run._r)
            elif citation and citation.reference:
                paragraph._p.append(link := xml("w:hyperlink", f'w:anchor="ref{citation.reference.number}"'))
                link.append(run._r)

    def _spelled_out(self, paragraph: Any, pieces: list[tuple[str, str]]) -> None:
        for text, target in pieces:
            run = paragraph.add_run(text)
            run.font.size = Pt(9)
            if target[:1] not in "#":
                run._r.style = "Hyperlink"
                self._link(paragraph, target).append(run._r)

    def _noted(self, citation: Citation) -> list[tuple[str, str]]:
        if not (reference := citation.reference):
            return [(f"{citation.source_id}?", "")]
        short_name = "" if reference.withheld else printable_line(str(reference.source.get("short_name", "")))
        title, link = one_line(short_name or reference.title, 80), citation.link or reference.link
        number = (f" [{reference.number}]", f"#ref{reference.number}")
        return [(title, ""), number, (", ", ""), (citation.place, link)] if citation.place else [(title, link), number]

    def _formula(self, paragraph: Any, tex: str, display: bool) -> None:
        if not (math := to_word_math(tex)):
            paragraph.add_run(tex).font.name = "Consolas"
        elif display:
            paragraph._p.append(xml("m:oMathPara", content=f"<m:oMath>{math}</m:oMath>"))
        else:
            paragraph._p.append(xml("m:oMath", content=math))


def _shrink(table: Any, points: float) -> None:
    for run in table._tbl.xpath(".//w:r"):
        run.get_or_add_rPr().sz_val = Pt(points)
    margins = '<w:left w:w="40" w:type="dxa"/><w:right w:w="40" w:type="dxa"/>'
    table._tbl.xpath("w:tblPr/w:tblLook")[0].addprevious(xml("w:tblCellMar", content=margins))


def _measured(cell: Token) -> str:
    """A cell's text, with room for its footnote's number and for the wider letters of code."""
    kinds = {child.type for child in cell.children or []}
    text = text_of(cell)
    return "0" * (len(text.partition(" ")[0]) // 5) * ("code_inline" in kinds) + text + "0" * ("citations" in kinds)
