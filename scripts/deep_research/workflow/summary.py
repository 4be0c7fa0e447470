"""What is said in the chat: the author's reply or a generated summary, then the caveats, the label and the path."""

import re
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from deep_research.bundle.privacy import is_private, shareable_link, shareable_text
from deep_research.bundle.record import Record, findings_by_question, language_of, sources_by_id, title_of
from deep_research.bundle.store import CLAIM_REVIEW, REPORT, Bundle
from deep_research.bundle.traits import traits_of
from deep_research.evidence.input_tables import input_cells
from deep_research.evidence.proof import Mark, ReportProof
from deep_research.evidence.source_pages import SourcePages
from deep_research.research.authored import closing
from deep_research.research.authored.body import Body
from deep_research.research.authored.memory_marks import with_marks_explained
from deep_research.research.authored.pin_links import after_plain_words, rewritten
from deep_research.research.authored.stored import read_body
from deep_research.research.coverage.outline import sources_read
from deep_research.research.hooks import hooks_of
from deep_research.research.phrases import Phrases
from deep_research.research.writing.answers import cite, spread
from deep_research.research.writing.draft import SUMMARY
from deep_research.research.writing.general import unsourced_note
from deep_research.review.reviewer.progress import is_untested, standing_faults
from deep_research.text.markdown import scan
from deep_research.text.material import visible
from deep_research.text.plain import one_line, plain_text
from deep_research.text.recalled import names_memory
from deep_research.text.statements import is_source_note, statements

_FEWEST_FINDINGS, _FINDINGS = 3, 5
_LINES = 13  # delivery may add a line or two
_LINKS = 12
_LINE_LENGTH, _SHORTEST_NAME = 280, 70
_CONCLUSION_LENGTH = 600
_DOUBTED = ("quotation_not_on_page", "figure_not_on_page", "confidence_not_earned", "source_independence")


def summary_lines(
    bundle: Bundle, label: str, receipt: Mapping[str, Any] | None = None, reply: str = "", path: Path | None = None
) -> list[str]:
    """`reply` is the author's checked text, which takes the place of the generated summary. `path` is the report's."""
    record = bundle.record()
    say, body, traits = Phrases(language_of(record)), read_body(bundle, record), traits_of(record)
    title = plain_text(body.title) or bundle.folder.name
    marks, cited = _marks(bundle, record) if traits.searches else ([], set())
    notes = _doubts(bundle, record, receipt or {}, marks, cited, reply)
    brief = _brief_status(bundle, record, label, marks) if reply and traits.searches else ""
    # The author has owned up to it, so the status need only name it.
    is_owned = bool(brief and unsourced_note(record, say) and names_memory(reply))
    brief = "chat_path_unsourced" if is_owned else brief
    status = [] if brief else [_status(bundle, label, marks, say)]
    room = _LINES - len(notes) - 2
    lines = [with_marks_explained(reply, say)] if reply else hooks_of(record).chat_summary(bundle, record, title, room)
    if lines is None:
        lines = _research_summary(record, body, title, say, room - len(_caveats(record, say)))
    lines += [""] * bool(reply)
    if traits.searches:
        lines += [
            *([] if is_owned else _caveats(record, say, is_brief=bool(reply))),
            *notes,
            *sources_line(record, " ".join(lines + notes), say),
            *status,
        ]
    elif not traits.checks_other_report:  # an audit's label is not that of the audited report
        lines += [*notes, *status]
    safe = [shareable_text(line, record["sources"]) for line in lines]
    return [visible(line) for line in [*safe, say(brief or "chat_path", path=path or bundle.path(REPORT))]]


def sources_line(record: Record, text: str, say: Phrases) -> list[str]:
    """The user's private files are not named in a chat."""
    cited = [source for source in record["sources"] if f"[{source['source_id']}]" in text and not is_private(source)]
    places = [f"[{s['source_id']}] {shareable_link(s['url']) or one_line(s['title'], 60)}" for s in cited[:_LINKS]]
    return [say("chat_sources", items=one_line(" ".join(places)))] if places else []


def _doubts(
    bundle: Bundle, record: Record, receipt: Mapping[str, Any], marks: list[Mark], cited: set[str], reply: str
) -> list[str]:
    say = Phrases(language_of(record))
    doubted = [one["message"] for one in receipt.get("findings", []) if one["code"].startswith(_DOUBTED)]
    notes = [
        *closing.doubts(marks, say),
        *closing.source_caveats(record, cited, say, as_counts=bool(reply), said=reply),
        *doubted[:2],
    ]
    notes += hooks_of(record).alarms(record) if reply else hooks_of(record).caveats(record)
    lines = [one_line(say.joined(notes), 3 * _LINE_LENGTH)] if notes else []
    if rejected := standing_faults(bundle):
        lines.append(say("chat_rejected", text=one_line(" ".join(rejected), _LINE_LENGTH)))
    return lines


def _status(bundle: Bundle, label: str, marks: list[Mark], say: Phrases) -> str:
    is_reviewed = bundle.path(CLAIM_REVIEW).exists() or "reviewed" in label
    review = say("review_untested") * is_untested(bundle) if is_reviewed else say("unreviewed")
    return say(
        "chat_status", label=label, meaning=say.joined([say(label), closing.what_was_checked(marks, say), review])
    )


def _brief_status(bundle: Bundle, record: Record, label: str, marks: list[Mark]) -> str:
    """The wording that gives a routine status with the path, under the author's reply. Empty for any other status."""
    if bundle.path(CLAIM_REVIEW).exists():
        return "chat_path_reviewed" if label == "reviewed_pass" and not is_untested(bundle) else ""
    is_said_open = label == "partial" and any(one["status"] != "answered" for one in record["questions"])
    if label != "complete_draft" and not is_said_open:
        return ""
    states = {mark.state for mark in marks}
    checked = {"found": "chat_path_checked", "calculated": "chat_path_calculated"}
    return next((key for state, key in checked.items() if state in states), "chat_path_unchecked")


def _marks(bundle: Bundle, record: Record) -> tuple[list[Mark], set[str]]:
    sources = sources_by_id(record)
    said = statements(bundle.read(REPORT), sources.keys())
    pages = SourcePages(record, lambda name: bundle.snapshot(sources[name]) or None)
    proof, listing = ReportProof([*said, *input_cells(record, said)], record, pages), record["report_sections"]
    proofs = [
        one
        for one in proof.proofs
        if one.checked.number < len(said) and listing.get("sources") not in one.checked.statement.headings
    ]
    return closing.counted_marks(proofs), {name for one in said for name in one.own_citations}


def _research_summary(record: Record, body: Body, title: str, say: Phrases, room: int) -> list[str]:
    lines = [say("chat_scope", title=title, date=record["research_as_of"][:10], sources=sources_read(record))]
    lines.append(say("chat_conclusion", text=_conclusion(record, _opening(body), say)))
    return lines + [f"- {finding}" for finding in _findings(record, body)[: min(_FINDINGS, room - len(lines) - 1)]]


def _caveats(record: Record, say: Phrases, *, is_brief: bool = False) -> list[str]:
    """Under the author's own reply they are brief: what was not found is in the report."""
    if is_brief and (unsourced := unsourced_note(record, say)):
        return [unsourced]
    unknown = say("semicolon").join(dict.fromkeys(entry["what"] for entry in record.get("unknowns", [])))
    lines = [say("chat_unknown", items=one_line(unknown, _LINE_LENGTH))] if unknown and not is_brief else []
    if unanswered := [question for question in record["questions"] if question["status"] != "answered"]:
        steps = {question.get("next_step", "") for question in unanswered}
        names = say("semicolon").join(
            one_line(title_of(question), max(_SHORTEST_NAME, _LINE_LENGTH // len(unanswered))).rstrip("?？")
            for question in unanswered
        )
        step = f" ({say('next_step', step=steps.pop())})" if len(steps) == 1 else ""
        lines.append(say("chat_open", items=one_line(names, 2 * _LINE_LENGTH) + step))
    return lines


def _opening(body: Body) -> str:
    """The summary under any name: the first section, or a short report's only text."""
    written = [section for section in body.sections if section.text and section.level]
    named = [section for section in written if section.usual == SUMMARY]
    return next((one.text for one in [*named, *(one for one in written if one.level > 1), *written]), "")


def _findings(record: Record, body: Body) -> list[str]:
    """The summary's own list, which the writer chose for this. Else each question in turn."""
    known = frozenset(source["source_id"] for source in record["sources"])
    items = (block.text for block in scan(_opening(body)) if block.kind == "paragraph" and block.parents)
    unpinned = (rewritten(item, known, lambda _, ids, pins: cite(ids), after_plain_words) for item in items)
    chosen = [one_line(plain_text(item), _LINE_LENGTH) for item in unpinned]
    if len(chosen) >= _FEWEST_FINDINGS:
        return chosen
    columns = []
    for name, findings in findings_by_question(record).items():
        texts = (body.sections[one].text for index in body.answering(name) for one in body.whole(index))
        said = statements("\n\n".join(texts), known)
        written = [
            (s.text, s.own_citations)
            for s in said
            if s.kind == "sentence" and s.own_citations and not is_source_note(s)
        ]
        noted = [(f.get("summary") or f"“{_prose(f['quote'])}”", (f["source_id"],)) for f in spread(findings)]
        columns.append([f"{one_line(text, _LINE_LENGTH)} {cite(cited)}" for text, cited in written or noted])
    return list(dict.fromkeys([*chosen, *(line for turn in zip_longest(*columns) for line in turn if line)]))


def _prose(quote: str) -> str:
    return one_line(re.sub(r"(?m)^(?:#+ |[-*] |[|:\- ]+$)", "", quote), _LINE_LENGTH - 2)


def _conclusion(record: Record, opening: str, say: Phrases) -> str:
    said = [s for s in statements(opening, [s["source_id"] for s in record["sources"]]) if s.kind == "sentence"]
    if not said:
        return say("chat_no_conclusion" if record.get("findings") or record["key_claims"] else "summary_empty")
    first: list[str] = []
    for sentence in said:
        text = f"{sentence.text} {cite(sentence.own_citations)}".rstrip()
        if first and (sentence.block != said[0].block or len(say.joined([*first, text])) > _CONCLUSION_LENGTH):
            break
        first.append(text)
    return say.joined(first)
