"""The † as a reader meets it: left out where words already say so, and else explained beside its first use."""

from deep_research.research.phrases import Phrases
from deep_research.text.markdown import scan
from deep_research.text.plain import mask_verbatim
from deep_research.text.recalled import LEGEND, said_to_be_recalled
from deep_research.text.statements import BACKGROUND_MARK, UNVERIFIED, statements


def with_marks_explained(text: str, say: Phrases) -> str:
    text = text.replace(say("gap") + say("checked_background"), "", 1)
    lines = text.split("\n")
    said = statements(text, ())
    has_legend = any(LEGEND.search(one.raw) for one in said)
    for one in (said[number] for number in said_to_be_recalled(said)):
        # An author's legend promises a mark on every such claim, which one on a table's lead-in still gives.
        if "`" not in one.raw and not (has_legend and (one.kind != "cell" or BACKGROUND_MARK in one.raw)):
            bare = one.raw.replace(BACKGROUND_MARK, "")
            for words in UNVERIFIED if one.row_label or one.column_label else ():
                bare = bare.replace(words, "")
            lines[one.line - 1] = lines[one.line - 1].replace(one.raw, bare, 1)
    blocks = scan("\n".join(lines))
    prose = (block for block in blocks if block.kind in ("paragraph", "row", "heading"))
    first = next((block for block in prose if BACKGROUND_MARK in mask_verbatim(block.text)), None)
    if first and not has_legend:
        later = (block for block in blocks if block.line > first.end_line and not block.parents)
        at = next((block.line - 1 for block in later if not first.table or block.table != first.table), len(lines))
        lines[at:at] = [""] * bool(lines[at - 1]) + [f"*{say('mark_explained')}*"] + [""] * (at < len(lines))
    return "\n".join(lines)
