"""What `write` tells the author about the new text, besides its faults."""

import json
import re
from collections.abc import Iterator

from deep_research.evidence.workings import Result
from deep_research.research.authored.body import Body
from deep_research.research.authored.layout import Layout
from deep_research.research.authored.skimming import skimming_lines
from deep_research.research.authored.workings_appendix import shown_row
from deep_research.text.plain import one_line

_MOST_READ_BACK = 70
_MOST_MOVES = 12


def feedback_lines(layout: Layout, before: Body) -> list[str]:
    lines = []
    if layout.moved:
        lines.append(
            f"Pins corrected: {', '.join(layout.moved[:_MOST_MOVES])}" + "…" * (len(layout.moved) > _MOST_MOVES)
        )
    if unnamed := list(dict.fromkeys(re.findall(r"\[\[(\w+)\] (?:pp?\.|第 [\d、]+ 页)", layout.report))):
        note = json.dumps({"sources": dict.fromkeys(unnamed[:3], "as: NAME")}, separators=(",", ":"))
        lines += [f'For "(Acme p. 4)" in place of "[{unnamed[0]}] p. 4", note {note}.'] * (not before.is_written)
    if results := list(_results(layout, before)):
        lines += ["Workings give:", *results]
    if read_back := list(dict.fromkeys(_read_back(layout, before))):
        rest = [f"  and {len(read_back) - _MOST_READ_BACK} more"] * (len(read_back) > _MOST_READ_BACK)
        lines += [
            "The script cannot tell whether these are what you meant. Read them:",
            *read_back[:_MOST_READ_BACK],
            *rest,
        ]
    return [*lines, *skimming_lines(layout.body, layout.record)]


def _results(layout: Layout, before: Body) -> Iterator[str]:
    rows: dict[str, list[Result]] = {}
    earlier = set(before.workings.split("\n"))
    changed = [line for line in layout.body.workings.split("\n") if line and line not in earlier]
    for result in layout.proof.results:
        is_new = any(line.startswith(("|", result.name)) for line in changed)
        if is_new and (result.has_arithmetic or result.inputs[0].origin == "result"):
            rows.setdefault(result.name, []).append(result)
    said: list[str] = []
    for name, row in rows.items():
        if (columns := [one.column for one in row]) != said and columns[0]:
            yield f"  ({' | '.join(columns)})"
            said = columns
        yield f"  {name} = {' | '.join(shown_row(row, layout.say, layout.shown_as))}"


def _read_back(layout: Layout, before: Body) -> Iterator[str]:
    """New text only, and one figure for each line of a source."""
    earlier, seen = before.source(), set[object]()
    for checked, marks in [*layout.proof.proofs, *(proof for _, proof in layout.proof.inputs)]:
        statement = checked.statement
        for mark in marks if statement.raw not in earlier or statement.row_label not in earlier else ():
            verdict, place = mark.verdict, mark.result.label if mark.result else mark.pin
            is_amount = verdict.figure.kind not in ("year", "date", "version") and not verdict.figure.spelled
            if is_amount and not verdict.sure and verdict.readback and mark.state in ("found", "calculated"):
                if place not in seen:
                    clause = re.split(r"[，；、;:]|,(?!\d)", checked.text[: verdict.figure.start])[-1]
                    meant = one_line(statement.row_label or re.sub(r".*\d\S*", "", clause)[-20:], 24)
                    yield f"  {meant} {verdict.figure.text} = {one_line(verdict.readback, 90)}"
                seen.add(place)
