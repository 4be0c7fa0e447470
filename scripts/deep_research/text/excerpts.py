"""Which lines of a snapshot to put before a reader who has room for only so many characters."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from deep_research.text.passage_index import is_table_rule

# Main text this short may be the wrong part of the page, so sentences, table rows and prices from the rest follow it.
DOUBTFUL_MAIN = 1200
LINE_ID_COST = 8
MAX_OUTLINE = 24

_HEADING = re.compile(r"(#{1,6}) \S")
_SAYS_SOMETHING = re.compile(r"^\||[$€£¥￥]\d|.{50}[.!?]$|.{15}。$")

Line = tuple[int, str]


@dataclass
class Excerpt:
    lines: list[Line] = field(default_factory=list)  # numbered from 1
    rest: list[Line] = field(default_factory=list)  # from outside the main text
    outline: list[Line] = field(default_factory=list)  # headings of what did not fit
    unshown: list[tuple[int, int]] = field(default_factory=list)  # runs that were asked for and did not fit
    outside: list[tuple[int, int]] = field(default_factory=list)  # runs left out as no main text


def main_runs(source: Mapping[str, object]) -> list[tuple[int, int]]:
    """A source's `main_lines`, less whatever a hand or another tool spoiled."""
    runs = source.get("main_lines")
    return [
        (run[0], run[1])
        for run in (runs if isinstance(runs, list) else [])
        if isinstance(run, list) and len(run) == 2 and all(isinstance(end, int) for end in run)
    ]


def readable(line: str) -> bool:
    """Blank lines and the rules of tables cost a reader and say nothing."""
    return bool(line.strip()) and not is_table_rule(line) and bool(line.strip("| "))


def range_excerpt(page: list[str], first: int, last: int, budget: int) -> Excerpt:
    """Lines `first` to `last`, after the header row if they start inside a table."""
    wanted = _numbered(page, range(first, min(last, len(page)) + 1))
    excerpt = _fitted(wanted, budget)
    top = first
    while top > 1 and page[top - 1].startswith("|") and page[top - 2].startswith("|"):
        top -= 1
    if top < first and is_table_rule(page[top]):
        excerpt.lines[:0] = [(number, text[:budget]) for number, text in _numbered(page, [top])]
    return excerpt


def page_excerpt(page: list[str], main: list[tuple[int, int]], budget: int) -> Excerpt:
    """The main text; and the rest of the page too, when that is little or the main text is."""
    everything = _numbered(page, range(1, len(page) + 1))
    numbers = {number for first, last in main for number in range(max(first, 1), min(last, len(page)) + 1)}
    inside = [line for line in everything if line[0] in numbers]
    others = [line for line in everything if line[0] not in numbers]
    if not inside or _cost(others) < DOUBTFUL_MAIN / 4:
        return _fitted(everything, budget)
    excerpt = _fitted(inside, budget)
    if excerpt.unshown:
        return excerpt
    if _cost(inside) < DOUBTFUL_MAIN and (room := min(budget - _cost(inside), 2 * DOUBTFUL_MAIN)) > 200:
        excerpt.rest = _fitted([line for line in others if _SAYS_SOMETHING.search(line[1])], room).lines
    excerpt.outside = _runs(others, everything)
    return excerpt


def _numbered(page: list[str], numbers: Iterable[int]) -> list[Line]:
    return [(number, page[number - 1].rstrip()) for number in numbers if readable(page[number - 1])]


def _cost(lines: list[Line]) -> int:
    return sum(len(text) + LINE_ID_COST for _, text in lines)


def _fitted(lines: list[Line], budget: int) -> Excerpt:
    shown: list[Line] = []
    room = budget
    for number, text in lines:
        if len(text) > room:
            if not shown:
                cut = f"{text[:budget]}… (cut: the line has {len(text):,} characters; `deep find` reaches into it)"
                shown.append((number, cut))
            break
        room -= len(text) + LINE_ID_COST
        shown.append((number, text))
    left = lines[len(shown) :]
    if not left:
        return Excerpt(shown)
    return Excerpt(shown, outline=_outline(lines, left[0][0]), unshown=[(left[0][0], left[-1][0])])


def _outline(lines: list[Line], start: int) -> list[Line]:
    """The headings from line `start` on, down to the deepest level at which they are still few."""
    headings, in_code = [], False
    for number, text in lines:
        in_code ^= text.startswith("```")
        if number >= start and not in_code and (mark := _HEADING.match(text)):
            headings.append((len(mark[1]), number, text[:80]))
    while len(headings) > MAX_OUTLINE and len(levels := {level for level, _, _ in headings}) > 1:
        higher = [heading for heading in headings if heading[0] < max(levels)]
        if len(higher) < 3:
            break
        headings = higher
    step = -(-len(headings) // MAX_OUTLINE) or 1
    return [(number, text) for _, number, text in headings[::step]]


def _runs(chosen: list[Line], everything: list[Line]) -> list[tuple[int, int]]:
    numbers = {number for number, _ in chosen}
    runs: list[tuple[int, int]] = []
    is_open = False
    for number, _ in everything:
        if number in numbers:
            runs.append((runs.pop()[0] if is_open else number, number))
        is_open = number in numbers
    return runs
