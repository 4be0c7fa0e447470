"""final_report.md, read back into the author's text, whatever was done to it by hand."""

import hashlib
import re
from collections.abc import Collection

from deep_research.bundle.record import Record, is_authors_own, question_ids
from deep_research.bundle.store import REPORT, Bundle
from deep_research.research.authored.body import Body, Section, joined_workings, parse_body
from deep_research.research.authored.pin_links import as_written
from deep_research.research.authored.versions import latest_version
from deep_research.research.writing.draft import parse_draft
from deep_research.text.markdown import front_matter
from deep_research.text.plain import letters_and_digits

LAST_GENERATED = "work/generated.md"
END = "<!-- deep:end -->"
_REGION = re.compile(
    r"(?ms)^<!-- deep:auto (\w{8}) -->[ \t]*$(.*?)(?:^<!-- deep:end -->[ \t]*$|\Z|(?=^<!-- deep:auto ))"
)
_INDEX = re.compile(r"(?ms)^<!-- deep:index$.*?^-->[ \t]*$")
_INDEX_LINE = re.compile(r"(?m)^(?:<!-- deep:index|-->|### (?:Q\d+|[a-z_]+)|Answered in the sections .*)[ \t]*$\n?")


def region(text: str) -> str:
    """Generated text between marks. The hash tells whether someone has edited it since."""
    return f"<!-- deep:auto {_digest(text)} -->\n\n{text}\n\n{END}" if text else ""


def generated_lines(markdown: str) -> set[int]:
    spans = (found.span() for pattern in (_REGION, _INDEX) for found in pattern.finditer(markdown))
    return {n for a, b in spans for n in range(markdown.count("\n", 0, a) + 1, markdown.count("\n", 0, b) + 2)}


def without_comments(stored: str) -> str:
    """Without the script's own. Any others are the author's."""
    text = _INDEX.sub("", stored)
    return re.sub(r"(?m)^<!-- deep:(?:auto \w{8}|end) -->[ \t]*$\n{0,2}", "", text)


def read_body(bundle: Bundle, record: Record, stored: str = "") -> Body:
    stored = stored or bundle.read(REPORT)
    if not is_authors_own(record):
        return sectioned_body(stored, record)
    body = sent_body(bundle, record, stored)
    body = _with_questions(body, parse_body(latest_version(bundle), record), record)
    return body._replace(workings=joined_workings(record.get("workings", ""), body.workings))


def sent_body(bundle: Bundle, record: Record, markdown: str) -> Body:
    """Of text that may be a copy of the stored report: what the script wrote is left out, unless it was edited."""
    known = [source["source_id"] for source in record["sources"]]

    def edits(found: re.Match[str]) -> str:
        if _digest(found[2]) == found[1]:
            return ""
        return _edited_lines(as_written(found[2], known), as_written(bundle.read(LAST_GENERATED), known).split("\n"))

    text = _INDEX.sub(lambda index: _INDEX_LINE.sub("", index[0]), markdown)
    return parse_body(as_written(_REGION.sub(edits, text).replace(END, ""), known), record)


def sectioned_body(stored: str, record: Record) -> Body:
    """What the author wrote in a report of format 1."""
    front = front_matter(stored)
    draft = parse_draft(stored[len(front) :], record)
    pieces = [front, f"# {draft.title}" * bool(draft.title)]
    for key, part in draft.parts.items():
        if text := draft.authored(key):
            heading = (
                re.sub(rf"^{key}\b[:： ]*", "", part.heading) + f" {{{key}}}" if key in question_ids(record) else ""
            )
            pieces += [f"## {heading or part.heading}" * bool(part.heading), text]
    known = [source["source_id"] for source in record["sources"]]
    return parse_body(as_written("\n\n".join(filter(None, pieces)), known), record)


def _edited_lines(text: str, generated: Collection[str]) -> str:
    """They become the author's. A heading of the script's stays only above lines that do."""
    usual, kept, heading = set(map(letters_and_digits, generated)), [], ""
    for line in text.split("\n"):
        is_usual = letters_and_digits(line) in usual
        if is_usual and line.startswith("## "):
            heading = line
        elif not is_usual or not line.strip():
            kept += [heading, ""] if heading and line.strip() and not line.startswith("#") else []
            heading = "" if line.strip() else heading
            kept.append(line)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept))


def _with_questions(body: Body, earlier: Body, record: Record) -> Body:
    """The stored headings have no tags. One that was renamed is known by its text."""
    tags: dict[str, list[str]] = {}
    for question in record["questions"]:
        for line in question.get("answered_in", []):
            tags.setdefault(line, []).append(question["question_id"])
    tags |= {one.line: list(one.questions) for one in earlier.sections}
    present = {section.line for section in body.sections}
    unknown = [section for section in body.sections if section.level and section.line not in tags]
    for old in (one for one in earlier.sections if one.questions and one.line not in present and unknown):
        new = max(unknown, key=lambda section: _likeness(old, section))
        if _likeness(old, new) > 0.3:
            tags.setdefault(new.line, []).extend(old.questions)
    tagged = (one._replace(questions=one.questions or tuple(tags.get(one.line, ()))) for one in body.sections)
    return body._replace(sections=tuple(tagged))


def _likeness(old: Section, new: Section) -> float:
    if old.key == new.key or old.level == new.level == 1 or (old.level, old.text) == (new.level, new.text):
        return 1.0
    before, after = ({text[at : at + 8] for at in range(len(text) - 7)} for text in (old.text, new.text))
    return len(before & after) / max(1, min(len(before), len(after)))


def _digest(text: str) -> str:
    # Editors change spacing and escape brackets; neither is an edit.
    return hashlib.sha256(re.sub(r"[\s\\]+", "", text).encode("utf-8", "replace")).hexdigest()[:8]
