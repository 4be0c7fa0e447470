"""What a report says, piece by piece, and which sources each piece rests on."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from deep_research.text.citations import Citation, Pin, find_citations, without_citations
from deep_research.text.markdown import Block, scan
from deep_research.text.plain import URL, plain_text
from deep_research.text.sentences import sentence_spans

__all__ = ["Citation", "Statement", "find_citations", "statements", "statements_in"]

# The most citations that a statement takes from its neighbours, which bounds the work on each.
MAX_LENT = 50
_POINTS_AT_TABLE = r"(?i)\b(?:table|below|following|follows?)\b|下表|如下|表中"
_SOURCE_NOTE = r"(?i)\W{0,3}(?:(?:data )?sources?|(?:数据|资料)?来源)(?:\W{0,3}$|[:：])"
_FREE_DIGIT = r"(?<![A-Za-z0-9.@-])\d"
_Group = tuple[Block, list["Statement"]]
Item = TypeVar("Item")
BACKGROUND_MARK = "†"
# The same in words, for a formal text.
UNVERIFIED = ("（待核）", "(待核)", "（凭记忆）", " (unverified)", " (from memory)")


class _Loan(NamedTuple):
    ids: tuple[str, ...]
    pins: tuple[Pin, ...]


class Statement(NamedTuple):
    kind: str  # sentence, heading or cell
    raw: str  # as written, without the marks of quotes, lists and headings
    text: str  # plain, without citation markers or URLs
    line: int
    end_line: int
    headings: tuple[str, ...]  # the enclosing heading lines, outermost first; a heading's own comes last
    own_citations: tuple[str, ...]  # ids as written, so some may be unknown
    citations: tuple[str, ...]  # those that it is checked against
    quoted: bool = False
    row_label: str = ""
    column_label: str = ""
    prose: str = ""  # `text` with each code span replaced by "…"
    block: int = 0  # the first line of its paragraph, or of its table
    introduced: bool = False  # it borrows from the lead-in of its table or list or, as a header, from its column
    own_pins: tuple[Pin, ...] = ()
    pins: tuple[Pin, ...] = ()  # the places that it is checked at; they come along with `citations`
    listed: bool = False  # it stands in a list or a quote


def statements(markdown: str, known_ids: Collection[str]) -> list[Statement]:
    """Each sentence, heading and table cell, in order. Code blocks and comments give none.

    A sentence rests on its own citations, else on the next ones in its paragraph, list item or quote.
    A cell rests on its own, else on those of its row and its column's header, else on those of its column.
    Failing those, both rest on the sentence that introduces their table or list, or on a table's "Source:" line.
    """
    return statements_in(scan(markdown), known_ids)


def statements_in(blocks: Sequence[Block], known_ids: Collection[str]) -> list[Statement]:
    known = frozenset(known_ids)
    groups: list[tuple[Block, list[Statement]]] = []
    open_headings: list[Block] = []
    headings: tuple[str, ...] = ()
    for table, run in groupby(blocks, key=lambda block: block.table):
        if table:
            rows = list(run)
            groups.append((rows[0], _cells(rows, headings, known)))
            continue
        for block in run:
            if block.kind == "heading":
                if not block.quoted:
                    open_headings = [*(outer for outer in open_headings if outer.level < block.level), block]
                    headings = tuple(heading.heading_line for heading in open_headings)
                heading = _statement("heading", block.text, block.line, block, headings, known)
                groups.append((block, [heading]))
            elif block.kind == "paragraph":
                groups.append((block, _sentences(block, headings, known)))
    _lend_citations(groups)
    _lend_introductions(groups)
    return [statement for _, group in groups for statement in group]


def is_source_note(statement: Statement) -> bool:
    """A "Source:" line, which only lends its citations."""
    return bool(re.match(_SOURCE_NOTE, statement.text))


def _statement(
    kind: str, raw: str, line: int, block: Block, headings: tuple[str, ...], known: frozenset[str]
) -> Statement:
    markers = find_citations(raw, known)
    bare = without_citations(raw, markers)
    for words in UNVERIFIED:
        bare = bare.replace(words, BACKGROUND_MARK)
    text = _without_urls(plain_text(bare))
    prose = _without_urls(plain_text(bare, keep_code=False)) if "`" in bare else text
    own = _joined(marker.ids for marker in markers)
    end_line, first = line + raw.count("\n"), block.table or block.line
    pins = _joined(marker.pins for marker in markers)
    return Statement(
        kind,
        raw,
        text,
        line,
        end_line,
        headings,
        own,
        own,
        block.quoted,
        prose=prose,
        block=first,
        own_pins=pins,
        pins=pins,
        listed=bool(block.parents),
    )


def _without_urls(text: str) -> str:
    return " ".join(URL.sub(" ", text).split()) if "://" in text else text


def _joined(lists: Iterable[tuple[Item, ...]]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(item for items in lists for item in items))


def _lent(lenders: Iterable[Statement]) -> _Loan | None:
    cited = [lender for lender in lenders if lender.own_citations]
    ids, pins = _joined(one.own_citations for one in cited), _joined(one.own_pins for one in cited)
    return _Loan(ids[:MAX_LENT], pins[:MAX_LENT]) if cited else None


def _resting_on(statement: Statement, loan: _Loan | None, *, introduced: bool = False) -> Statement:
    if statement.citations or not loan:
        return statement
    return statement._replace(citations=loan.ids, pins=loan.pins, introduced=introduced)


def _sentences(block: Block, headings: tuple[str, ...], known: frozenset[str]) -> list[Statement]:
    found: list[Statement] = []
    line, position = block.line, 0
    for start, end in sentence_spans(block.text):
        line += block.text.count("\n", position, start)
        position = start
        sentence = _statement("sentence", block.text[start:end], line, block, headings, known)
        if found or end < len(block.text):
            sentence = _without_stray_emphasis(sentence)
        found.append(sentence)
    return found


def _without_stray_emphasis(sentence: Statement) -> Statement:
    """Bold that spans two sentences leaves half of its marks in each."""
    if "**" not in sentence.text or "\\*" in sentence.raw or "`" in sentence.raw:
        return sentence
    text = sentence.text.replace("**", "")
    return sentence._replace(text=text, prose=text)


def _lend_citations(groups: list[tuple[Block, list[Statement]]]) -> None:
    next_in_parent: dict[int, _Loan] = {}
    for block, group in reversed(groups):
        if block.kind != "paragraph":
            continue
        following = next_in_parent.get(block.parents[-1]) if block.parents else None
        for index in reversed(range(len(group))):
            if group[index].own_citations:
                following = _lent([group[index]]) if index or block.parents else None
            else:
                group[index] = _resting_on(group[index], following)
        if following:
            next_in_parent.update(dict.fromkeys(block.parents, following))


def _lend_introductions(groups: list[tuple[Block, list[Statement]]]) -> None:
    opening: list[tuple[Block, Statement]] = []  # the cited sentences that end in a colon and are still in force
    for index, (block, group) in enumerate(groups):
        while opening and not _is_within(block, opening[-1][0]):
            opening.pop()
        lent = _lent([opening[-1][1]]) if opening else None
        if block.table:
            lent = _of_table(groups[max(0, index - 1) : index], groups[index + 1 : index + 2]) or lent
        if block.table and lent and lent.pins:
            group[:] = _with_tables_pins(group, lent)
        if lent and block.kind != "heading":
            group[:] = [_resting_on(one, lent, introduced=True) for one in group]
        if block.kind == "paragraph" and group and group[-1].own_citations and group[-1].text.endswith((":", "：")):
            opening.append((block, group[-1]))


def _with_tables_pins(cells: list[Statement], loan: _Loan) -> list[Statement]:
    """A pin in one cell does not take the table's own pins from the other rows."""
    cited_rows = {cell.line for cell in cells if cell.own_citations}
    return [
        cell._replace(
            citations=_joined([cell.citations, loan.ids]), pins=_joined([cell.pins, loan.pins]), introduced=True
        )
        if cell.citations and cell.line not in cited_rows and cells[0].line not in cited_rows
        else cell
        for cell in cells
    ]


def _is_within(block: Block, outer: Block) -> bool:
    return len(block.parents) > len(outer.parents) and block.parents[: len(outer.parents)] == outer.parents


def _of_table(before: list[_Group], after: list[_Group]) -> _Loan | None:
    """The citations of the paragraph just after a table or just before it. Each list holds one group at most."""
    for block, group in after:
        if block.kind == "paragraph" and group and group[0].citations and is_source_note(group[0]):
            return _Loan(group[0].citations, group[0].pins)
    for block, group in before:
        if block.kind == "paragraph" and group and group[-1].own_citations:
            text = group[-1].text
            # A sentence with figures of its own is a claim, unless it points at the table.
            if text.endswith((":", "：")) or re.search(_POINTS_AT_TABLE, text) or not re.search(_FREE_DIGIT, text):
                return _lent(group[-1:])
    return None


def _cells(rows: list[Block], headings: tuple[str, ...], known: frozenset[str]) -> list[Statement]:
    grid = [[_statement("cell", cell, row.line, row, headings, known) for cell in row.cells] for row in rows]
    header = dict(enumerate(grid[0]))
    in_column: dict[int, list[Statement]] = {}
    for row in grid:
        for index, cell in enumerate(row):
            in_column.setdefault(index, []).append(cell)
    of_column = {index: _lent(cells) for index, cells in in_column.items()}
    found = [_resting_on(cell, of_column[index], introduced=True) for index, cell in header.items() if cell.raw]
    first_cells = Counter(row[0].text for row in grid[1:] if row)
    for row in grid[1:]:
        # A first cell that several rows share names a group, and the second names the row.
        names = [cell.text for cell in row[: 2 if row and first_cells[row[0].text] > 1 else 1]]
        cited, of_row = [cell for cell in row if cell.own_citations], _lent(row)
        for index, cell in enumerate(row):
            if not cell.raw:
                continue
            top = header.get(index)
            nearest = _lent([*cited[:MAX_LENT], top]) if top and top.own_citations else of_row
            found.append(
                _resting_on(cell, nearest or of_column[index])._replace(
                    row_label=" ".join(names[:index]).strip(), column_label=top.text if top else ""
                )
            )
    return found
