"""Taking text that failed the check out of the report, so that what is delivered is valid and nothing is lost."""

from collections.abc import Collection

from deep_research.bundle.record import Record
from deep_research.bundle.store import REPORT, Bundle
from deep_research.research.report import settle
from deep_research.research.writing.draft import Draft, Part, parse_draft
from deep_research.text.markdown import scan

SET_ASIDE = "set_aside.md"


def set_aside(bundle: Bundle, record: Record, faulty_lines: Collection[int], *, whole_sections: bool = False) -> bool:
    """Removes the paragraphs, items and rows on these lines. Returns whether any text that the model wrote went."""
    text = bundle.read(REPORT)
    draft = parse_draft(text, record)
    touched = {_section_at(draft, line) for line in faulty_lines}
    touched = {key for key in touched if draft.authored(key)}
    kept = parse_draft(_without_blocks(text, faulty_lines), record)
    saved = parse_draft(bundle.read(SET_ASIDE), record)
    for key in sorted(touched):
        part = draft.parts[key]
        if key not in record.setdefault("set_aside", []):
            record["set_aside"].append(key)
            saved.parts[key] = Part(part.heading, draft.authored(key))
        if whole_sections or part.first_line in faulty_lines:
            kept.parts.pop(key, None)
    if touched:
        bundle.write(SET_ASIDE, Draft(parts={k: part for k, part in saved.parts.items() if part.authored}).text())
    if title_is_faulty := 1 in faulty_lines and bool(kept.title):
        kept.title = ""
    settle(bundle, record, kept)
    return bool(touched) or title_is_faulty


def _section_at(draft: Draft, line: int) -> str:
    started = [(part.first_line, key) for key, part in draft.parts.items() if part.first_line <= line]
    return max(started)[1] if started else ""


def _without_blocks(text: str, faulty_lines: Collection[int]) -> str:
    blocks, doomed, generated = scan(text), set[int](), False
    for block in blocks:
        if block.kind == "heading" and block.level < 3:
            generated = False
        elif block.kind == "comment" and "deep:auto" in block.text:
            generated = True
        elif not generated and any(block.line <= line <= block.end_line for line in faulty_lines):
            # A table cannot stand without its header.
            rows = [row for row in blocks if row.table == block.line] if block.table == block.line else [block]
            doomed.update(range(block.line, max(rows[-1].end_line, block.line + (block.table == block.line)) + 1))
    return "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number not in doomed)
