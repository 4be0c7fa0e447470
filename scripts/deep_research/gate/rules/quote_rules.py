"""Quoted words are on their page: the evidence quotes of key claims, block quotes, and quotations in prose."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from deep_research.bundle.record import KeyClaim, Record, is_authors_own
from deep_research.bundle.store import RECORD, REPORT
from deep_research.evidence.source_pages import SourcePages
from deep_research.figures.check import Page, check_claim
from deep_research.figures.figure import FACT
from deep_research.figures.reading.units import is_chinese
from deep_research.gate.faults import ERROR, WARNING, Fault, excerpt
from deep_research.text.citations import find_citations, without_citations
from deep_research.text.plain import letters_and_digits, plain_text
from deep_research.text.quotes import QuotedPage
from deep_research.text.statements import Statement

if TYPE_CHECKING:
    from deep_research.gate.proof.figure_givens import Givens

_QUOTATION = re.compile(r'(?<![0-9A-Za-z])"([^"]{6,600})"|“([^“”]{6,600})”|「([^「」]{6,600})」')
# Shorter ones are mostly terms and names. A Chinese character counts as half a word.
_SHORTEST_QUOTATION = 5


def quotation_faults(
    statements: Sequence[Statement], record: Record, sources: SourcePages, faulty_lines: Collection[int]
) -> list[Fault]:
    faults = []
    bibliography = record.get("report_sections", {}).get("sources")
    for statement in statements:
        if not statement.citations or statement.line in faulty_lines or bibliography in statement.headings:
            continue
        for quotation in _misquoted(statement, sources):
            cited = ", ".join(sources.pages(statement.citations))
            message = f'"{excerpt(quotation)}" is quoted, but is not in {cited}.'
            fix = "Copy the page's own words, or give the point in yours without quoting."
            faults.append(Fault("quotation_not_on_page", WARNING, REPORT, statement.line, message, fix, cited))
    return faults


def _misquoted(statement: Statement, sources: SourcePages) -> Iterator[str]:
    is_block = statement.quoted and statement.kind == "sentence" and not statement.raw.startswith(("—", "–", "-", "**"))
    quotations = [match[match.lastindex or 0] for match in _QUOTATION.finditer(statement.prose or statement.text)]
    pages = sources.pages(statement.citations) if is_block or quotations else {}
    if not pages or (statement.quoted and sources.holds_statement(statement)):
        return
    for quotation in quotations or [statement.text]:
        if quotation.endswith(("?", "？")) and not statement.own_citations and not statement.quoted:
            continue  # a question for the reader to put
        chinese = sum(map(is_chinese, quotation))
        if len(quotation.split()) + chinese / 2 < _SHORTEST_QUOTATION or sources.holds_quote(quotation, pages):
            continue
        titles = (letters_and_digits(sources.sources[name].get("title", "")) for name in pages)
        is_translated = all(_is_chinese_page(page) != (chinese > len(quotation) / 4) for page in pages.values())
        if not is_translated and not any(letters_and_digits(quotation) in title for title in titles):
            yield quotation


def _is_chinese_page(page: Page) -> bool:
    sample = page.text[:: max(1, len(page.text) // 500)]
    return sum(map(is_chinese, sample)) > len(sample) / 10


def evidence_quote_faults(record: Record, sources: SourcePages, reported: Collection[str]) -> list[Fault]:
    """`reported` are the figures already found missing from their pages; no quote could hold those."""
    faults, givens = [], cache(lambda: _givens_of(record))
    for claim in record["key_claims"]:
        if sources.opened(claim.get("source_ids", [])):
            for code, detail, message, fix in _evidence_problems(
                claim, sources, reported, givens, is_authors_own(record)
            ):
                faults.append(Fault(f"quantitative_{code}", ERROR, RECORD, 0, message, fix, claim["claim_id"] + detail))
    return faults


def _givens_of(record: Record) -> "Givens":
    from deep_research.gate.proof.figure_givens import Givens

    return Givens(record, "")


def _evidence_problems(
    claim: KeyClaim, sources: SourcePages, reported: Collection[str], givens: Callable[[], "Givens"], is_pinned: bool
) -> Iterator[tuple[str, str, str, str]]:
    name, quote = claim["claim_id"], claim.get("evidence_quote")
    quote = quote.strip() if isinstance(quote, str) else ""
    raw = claim.get("claim", "")
    text = plain_text(without_citations(raw, find_citations(raw, frozenset(claim["source_ids"]))), keep_code=False)
    pages = sources.pages(claim["source_ids"])
    # In an author's own report the figures were checked at their pins, with the header and scale that a quote lacks.
    verdicts = [] if is_pinned else check_claim(text, [Page(quote)], lenient=True)
    lacking = [v for v in verdicts if v.status == "missing" and v.figure.role == FACT and v.reason in ("", "input")]
    lacking = [verdict for verdict in lacking if not givens().hold_even_if_cited(text, verdict.figure)]
    is_reported = any(verdict.figure.text in reported for verdict in verdicts)
    is_exempt = any(verdict.status == "assumed" or verdict.reason == "absent" for verdict in verdicts)
    is_quantitative = claim.get("claim_type") == "quantitative" and not is_exempt
    if not quote:
        if lacking or is_quantitative:
            fix = "Add evidence_quote: the sentence or table row of the page that gives the figure, word for word."
            yield "evidence_quote_missing", "", f"{name} states a figure but has no evidence_quote.", fix
    elif not sources.holds_quote(quote, pages):
        if pages or (is_quantitative and not is_reported):
            message = f'The evidence_quote of {name} is not in {", ".join(claim["source_ids"])}: "{excerpt(quote)}"'
            yield "evidence_quote_not_in_snapshot", "", message, "Copy the quote from the snapshot, word for word."
    else:
        lacking = [verdict for verdict in lacking if verdict.reason == "" and verdict.figure.text not in reported]
        in_row = _quoted_without_header(text, quote, list(pages.values())) if lacking else set()
        for figure in dict.fromkeys(verdict.figure.text for verdict in lacking if verdict.figure.start not in in_row):
            message = f'{figure}, a figure of {name}, is not in its evidence_quote: "{excerpt(quote)}"'
            yield "token_not_in_quote", f":{figure}", message, "Quote the passage that gives this figure."


def _quoted_without_header(claim: str, quote: str, pages: list[Page]) -> set[int]:
    """The starts of figures whose digits a quoted table row has, while their scale or unit stands elsewhere."""
    quoted = QuotedPage(quote)
    return {
        verdict.figure.start
        for verdict in check_claim(claim, pages, lenient=True)
        if verdict.status != "missing"
        and verdict.span
        and quoted.holds(pages[verdict.page or 0].text[slice(*verdict.span)])
    }
