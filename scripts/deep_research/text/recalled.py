"""What an author says in words is from memory, and so needs no † of its own."""

import re
from collections.abc import Sequence
from itertools import groupby

from deep_research.text.statements import BACKGROUND_MARK, Statement

# Not "served from memory", which is about computers.
_IN_WORDS = re.compile(
    r"(?i)(?:^\W*|[,;:(] ?|\b(?:are|is|comes?|recalled|but|and) )from (?:my )?memory\b|(?<!不)凭记忆"
)
# As a mark it clings to a word. Where it stands apart, it is being talked about.
LEGEND = re.compile(
    rf"(?:^|[\s(（；，*]){BACKGROUND_MARK} ?\w|[A-Za-z\u3400-\u9fff] {BACKGROUND_MARK}"
    rf"|\({BACKGROUND_MARK}\)|[“「]（?待核"
)
_MARKED_LEAD_IN = (f"{BACKGROUND_MARK}:", f"{BACKGROUND_MARK}：")


def names_memory(text: str) -> bool:
    return bool(_IN_WORDS.search(text))


def said_to_be_recalled(said: Sequence[Statement]) -> set[int]:
    """The words cover the rest of their paragraph, and the list or table that it opens; in a heading, its section.

    By their place in `said`. A cited statement is never among them.
    """
    covered, reach, sections = set[int](), "", set[tuple[str, ...]]()
    for _, group in groupby(enumerate(said), lambda entry: entry[1].block):
        numbered = list(group)
        first, last = numbered[0][1], numbered[-1][1]
        shape = "table" if first.kind == "cell" else "list" if first.listed else ""
        is_covered = bool(shape and reach in (shape, "either")) or first.headings in sections
        reach = shape if is_covered and shape == "list" else ""
        for number, one in numbered:
            is_named = names_memory(one.text)
            is_declared = is_named and not LEGEND.search(one.text) and not one.row_label
            is_covered |= is_declared and not (shape == "table" and one.line > first.line)
            if (is_covered or (shape == "table" and is_named)) and not one.own_citations:
                covered.add(number)
        # In the opening such words speak of the whole report, and not of what follows them.
        if len(first.headings) > 1 and first.kind == "heading" and is_covered:
            sections.add(first.headings)
        elif len(first.headings) > 1 and not shape and (is_covered or last.text.endswith(_MARKED_LEAD_IN)):
            reach = "either"
    return covered
