"""A claim: one sentence or table cell of a report, with the sources that it rests on."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from deep_research.evidence import voices
from deep_research.text.citations import Pin
from deep_research.text.plain import counted_characters, plain_text
from deep_research.text.statements import BACKGROUND_MARK, Statement

# As in "**Memory.** Each worker may use…".
_RUN_IN_LABEL = re.compile(r"\*\*(?:[A-Za-z]+(?: [A-Za-z]+)?|[\u4e00-\u9fff]{1,4})(?:[.。]\*\*|\*\*[.。])")
_OF_ITSELF = re.compile(
    r"(?:I|We|Our|My|Assum\w+|Suppose|This (?:report|section|analysis|table|review)|The (?:table|following))\b"
    r"|本(?:文|报告|节|研究)|我们|笔者|下[表文]|以下|假设"
)
_SHORTEST_FACT = 15  # bytes: a Chinese character says about as much as three letters


class Claim(NamedTuple):
    line: int
    end_line: int
    text: str
    source_ids: tuple[str, ...]
    label: str = ""  # for a cell, its row and column
    heading: str = ""
    raw: str = ""  # as written, so that it can be found in its line
    in_summary: bool = False
    borrowed: bool = False  # it has no marker of its own
    pins: tuple[Pin, ...] = ()
    uncited: bool = False  # its sources and pins are only those of the claims most like it
    sums: tuple[str, ...] = ()  # in another tool's report, arithmetic that seems to give one of its figures

    @property
    def wording(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text

    @property
    def sentence(self) -> str:
        """The same whatever the claim cites, wherever it stands and however it is marked."""
        return "".join(self.wording.replace(BACKGROUND_MARK, "").split()).rstrip(".。")

    @property
    def cell_labels(self) -> dict[str, str]:
        """As the figure check takes them."""
        row, _, column = self.label.rpartition(" / ")
        return {"row_label": row, "column_label": column}


def claims_of(found: Iterable[Statement], summary_heading: str = "") -> list[Claim]:
    """Every statement that may assert something. Headings and labels do so only when they cite."""
    claims: list[Claim] = []
    said = list(found)
    recalled = voices.covered_by_a_mark(said)
    for number, statement in enumerate(said):
        if number in recalled:
            statement = statement._replace(text=statement.text + BACKGROUND_MARK)
        is_label = statement.kind == "heading" or (statement.kind == "cell" and _is_table_label(statement))
        is_label = is_label or _RUN_IN_LABEL.fullmatch(statement.raw) is not None
        if counted_characters(statement.text) == 0:
            _lend_to_last(claims, statement)
        elif statement.own_citations or not is_label:
            claims.append(claim_of(statement, summary_heading))
    return claims


def is_background(claim: Claim) -> bool:
    return claim.borrowed and BACKGROUND_MARK in claim.wording


def states_a_fact(claim: Claim) -> bool:
    """Unlike advice, marked background, a question, a lead-in, a label or what a report says of itself."""
    text = claim.text
    if is_background(claim) or text.endswith(("?", "？", ":", "：")) or _OF_ITSELF.match(text):
        return False
    if voices.opens_as_advice(text) or voices.advises(claim.cell_labels["column_label"]):
        return False
    return len(text.encode("utf-8", "replace")) >= _SHORTEST_FACT or bool(claim.label and re.search(r"\d", text))


def _is_table_label(cell: Statement) -> bool:
    return cell.line == cell.block or (not cell.row_label and counted_characters(cell.text) < 25)


def _lend_to_last(claims: list[Claim], marker: Statement) -> None:
    """A marker that stands alone, in a cell or on a line, speaks for what came before it."""
    if claims and marker.own_citations:
        cited = tuple(dict.fromkeys((*claims[-1].source_ids, *marker.own_citations)))
        claims[-1] = claims[-1]._replace(
            source_ids=cited, pins=tuple(dict.fromkeys((*claims[-1].pins, *marker.own_pins)))
        )


def claim_of(statement: Statement, summary_heading: str = "") -> Claim:
    return Claim(
        statement.line,
        statement.end_line,
        statement.text,
        statement.citations,
        " / ".join(filter(None, (statement.row_label, statement.column_label))),
        plain_text(statement.headings[-1].lstrip("# ")) if statement.headings else "",
        statement.raw,
        summary_heading in statement.headings,
        not statement.own_citations,
        statement.pins,
    )
