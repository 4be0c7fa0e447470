"""The author's own words for the chat, checked as the report is: a closing reply, or the answer to a follow-up."""

import os
from typing import NamedTuple

from deep_research.bundle.privacy import shareable_text
from deep_research.bundle.record import DEEP_FORMAT, Record, language_of, sources_by_id
from deep_research.bundle.store import REPORT, REQUEST, Bundle
from deep_research.core.errors import InputError
from deep_research.evidence.input_tables import input_cells
from deep_research.evidence.places import Places, place_label
from deep_research.evidence.proof import Mark, Proof, ReportProof
from deep_research.evidence.source_pages import SourcePages
from deep_research.figures.figure import FACT, Figure
from deep_research.gate.faults import ERROR, Fault
from deep_research.gate.proof.figure_rules import figure_faults
from deep_research.gate.proof.voice_rules import WORKINGS
from deep_research.research.authored import closing
from deep_research.research.authored.body import joined_workings
from deep_research.research.authored.pin_links import after_plain_words, rewritten
from deep_research.research.authored.stored import sent_body
from deep_research.research.phrases import Phrases
from deep_research.text.citations import Pin
from deep_research.text.material import visible
from deep_research.text.statements import statements
from deep_research.workflow.summary import sources_line


class Reply(NamedTuple):
    text: str  # fit for a chat channel
    marks: list[Mark]
    faults: list[Fault]

    @property
    def errors(self) -> list[Fault]:
        return [fault for fault in self.faults if fault.severity == ERROR]


def checked_reply(bundle: Bundle, markdown: str) -> Reply:
    """It may repeat any figure of the report, pin new ones and bring workings of its own. No file changes."""
    record = bundle.record()
    sources, sent = sources_by_id(record), sent_body(bundle, record, markdown)
    if not sent.is_written:
        raise InputError("The reply is empty. Write it to a file, and name that.")
    workings = joined_workings(record.get("workings", ""), sent.workings)
    held: Record = {**record, "deep_format": DEEP_FORMAT, "workings": workings, "key_claims": []}
    report = bundle.read(REPORT).rstrip("\n") + "\n\n# .\n\n"
    start = report.count("\n")
    said = statements(report + sent.markdown(), sources.keys())

    def snapshot(name: str) -> str | None:
        return bundle.snapshot(sources[name]) or None

    proofs = ReportProof([*said, *input_cells(held, said)], held, SourcePages(held, snapshot)).proofs
    own = [one for one in proofs if one.checked.statement.line > start and one.checked.number < len(said)]
    unexcused = _lines_with_new_figures(own, [one for one in proofs if one.checked.statement.line <= start], record)
    faults = [
        fault._replace(file="reply", line=fault.line - start) if fault.file == REPORT else fault
        for fault in figure_faults(said, held, bundle.read(REQUEST), snapshot)
        if fault.line > start or (fault.file == WORKINGS and sent.workings)
        if fault.code != "quantitative_uncited" or fault.file != REPORT or fault.line in unexcused
    ]
    faults += [
        Fault("unknown_report_citation", ERROR, "reply", one.line - start, f"[{name}] is no source.", "Cite one.")
        for one in said
        for name in one.own_citations
        if one.line > start and name not in sources
    ]
    marks = closing.counted_marks(own, with_repeats=True)
    # An export's path is said from the bundle on, since no whole path is fit for a channel.
    text = _with_places(bundle, record, sent.markdown()).replace(f"{bundle.folder}{os.sep}", "")
    return Reply(visible(shareable_text(text, record["sources"])), marks, faults)


def _lines_with_new_figures(reply: list[Proof], report: list[Proof], record: Record) -> set[int]:
    """The reply may word as it likes the report's advice and settings, and an amount exactly as the report has it."""
    marks = (mark for one in report for mark in one.marks if mark.state in ("advice", "assumed", "background"))
    figures = [mark.verdict.figure for mark in marks]
    advised = {*(one.text for one in figures), *record.get("values_in_code", [])}
    proved = (mark.verdict.figure for one in report for mark in one.marks if mark.state in ("found", "calculated"))
    amounts = set(map(_amount, [*figures, *(one for one in proved if not one.is_bare())]))
    return {
        one.checked.statement.line
        for one in reply
        for mark in one.marks
        if mark.state == "unproved" and (figure := mark.verdict.figure).text not in advised
        if figure.role == FACT and _amount(figure) not in amounts
    }


def _amount(figure: Figure) -> tuple[str, float, str]:
    return figure.kind, figure.value, figure.unit or figure.currency


def follow_up_lines(record: Record, reply: Reply) -> list[str]:
    say = Phrases(language_of(record))
    note = say.joined([closing.in_plain_words(reply.marks, say), *closing.doubts(reply.marks, say)])
    return [reply.text, "", *sources_line(record, reply.text, say), note]


def _with_places(bundle: Bundle, record: Record, markdown: str) -> str:
    sources, say = sources_by_id(record), Phrases(language_of(record))

    def shown(name: str, pins: list[Pin]) -> str:
        own = [pin for pin in pins if pin.source_id == name]
        if not own or name not in sources:
            return f"[{name}]"
        places = Places(sources[name], bundle.snapshot(sources[name]))
        return f"[{name}] {place_label([places.at(pin.first) for pin in own], say)}"

    def all_shown(_: int, ids: list[str], pins: list[Pin]) -> str:
        return f"({'; '.join(shown(name, pins) for name in ids)})"

    return rewritten(markdown, sources, all_shown, after_plain_words)
