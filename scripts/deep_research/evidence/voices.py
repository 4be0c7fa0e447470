"""Figures that are the author's own: advice, and background knowledge. Neither is shown as checked."""

import re
from collections.abc import Collection, Sequence

from deep_research.figures.figure import Figure
from deep_research.figures.reading.units import UNITS
from deep_research.text.markdown import scan
from deep_research.text.recalled import said_to_be_recalled
from deep_research.text.statements import BACKGROUND_MARK, Statement

_ADVICE_COLUMN = re.compile(
    r"(?i)\b(?:set(?: it)? to|change to|raise to|use|recommend\w*|suggest\w*|advi[cs]e\w*|propos\w+|fix(?:es)?|remedy"
    r"|mitigation|action|what to do|new value)\b|建议|推荐|[设改调]为|改成|设置为|做法|对策|修复|处理|应对"
)
_ADVISING = re.compile(
    r"(?i)\b(?:I|we)(?:'d| would)? (?:recommend|suggest|advise|propose)|\b(?:I|we)(?:'d| would)\b|\b(?:my|our) advice"
    r"|\byou (?:should|could|can|might|need|must)\b|^\W*(?:recommend\w+|advice|fix)\W*:"
    r"|(?<![方档商者司])建议|应[该当]?(?:把|将|设|调|保持)|[可宜]以?(?:设|调|先)|(?:^|[，；：])(?:[先再请则就]|然后)?[把将]"
    r"|(?:^|[，；：,;:] ?|\b(?:so|then|and) )(?:set|use|keep|raise|lower|cap|limit|alert|stop|start|give|allow"
    r"|retry|aim|budget|reserve|split|run|try|leave|pick|choose|plan|wait"
    r"|renew|schedule|size|revisit|switch|move|add|treat) (?!of )"
    r"|(?:^|[，；：])(?:[先再请则就]|然后)?(?:设置|设为|调到|每批|预留|分批|保持|控制在)"
)
# In "raise it from the default of 30 to 60", the first figure is still the source's.
_REPORTED = re.compile(r"(?i)(?:\bfrom|default\w*|默认|从)[^\d,，]{0,16}$")
_MARKED = re.compile(r"(?i)[^\d,;，。]{0,24}[(（](?:my |our )?(?:advice|advised|suggested|recommended|建议值?)[)）]")


def is_advice_column(statement: Statement) -> bool:
    return statement.kind == "cell" and bool(statement.row_label and advises(statement.column_label))


def advises(column_label: str) -> bool:
    return bool(_ADVICE_COLUMN.search(column_label))


def is_advice(statement: Statement, text: str, figure: Figure) -> bool:
    if is_advice_column(statement) or _MARKED.match(text, figure.end):
        return True
    is_reported = _REPORTED.search(text[: figure.start])
    return not (is_reported and statement.own_citations) and bool(_ADVISING.search(text[: figure.start]))


def values_in_code(markdown: str) -> list[str]:
    """The numbers of the settings that the report gives to paste. A comment may quote a default, so it is left out."""
    code = "\n".join(block.text for block in scan(markdown) if block.kind == "code")
    return sorted(set(re.findall(r"(?<![\w.])\d+(?:\.\d+)?(?![\d.])", re.sub(r"(?m)(?:#|//|-- ).*$", "", code))))


def is_own_setting(statement: Statement, text: str, figure: Figure, in_code: Collection[str]) -> bool:
    is_plain = figure.kind in ("number", "quantity") and not _REPORTED.search(text[: figure.start])
    # A setting takes bytes, seconds or milliseconds where the prose says "10 MiB" or "30 minutes".
    in_base_unit = figure.value * UNITS[figure.unit][1] if figure.unit in UNITS else figure.value
    values = (figure.value, in_base_unit, *[in_base_unit * 1000] * (figure.unit in UNITS))
    is_there = any(f"{value:.15g}" in in_code for value in values)
    return is_plain and not statement.own_citations and not statement.row_label and is_there


def opens_as_advice(text: str) -> bool:
    """In "It is slow, so use a cache", the first clause still states a fact."""
    return bool(_ADVISING.search(re.split(r"[，；;]|,(?!\d)", text)[0]))


def background_rows(said: Sequence[Statement]) -> set[int]:
    """The lines of table rows that bear a † and cite nothing, whatever other rows cite."""
    marked = {one.line for one in said if one.kind == "cell" and BACKGROUND_MARK in one.text}
    return marked and marked - {one.line for one in said if one.own_citations}


def covered_by_a_mark(said: Sequence[Statement]) -> set[int]:
    """Like a pin, a † covers the uncited sentences before it in its paragraph; in a heading, those of its section.

    By their place in `said`.
    """
    marked = {one.headings for one in said if one.kind == "heading" and BACKGROUND_MARK in one.text}
    marked = {headings for headings in marked if not headings[-1].startswith("# ")}
    covered, block = {n for n, one in enumerate(said) if one.headings in marked and not one.own_citations}, 0
    for number, statement in reversed(list(enumerate(said))):
        if statement.kind != "sentence" or statement.own_citations:
            block = 0
        elif re.search(rf"[^\s(（]{BACKGROUND_MARK}", statement.text):  # one that stands apart is its own legend
            block = statement.block
        elif statement.block == block:
            covered.add(number)
    return covered | said_to_be_recalled(said)


def is_background(statement: Statement, text: str, figure: Figure) -> bool:
    """The mark covers its sentence or cell; beside a citation, only its own clause."""
    if not statement.own_citations:
        return BACKGROUND_MARK in text + statement.row_label + statement.column_label
    return BACKGROUND_MARK in re.split(r"[，；;]|,(?!\d)", text[figure.end :])[0]
