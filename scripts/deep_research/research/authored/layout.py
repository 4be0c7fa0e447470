"""Putting the author's report together, and deriving from it what the record says about it."""

from bisect import bisect_right
from functools import cache
from itertools import accumulate

from deep_research.bundle.record import (
    Record,
    findings_by_question,
    is_opened,
    language_of,
    question_ids,
    sources_by_id,
    title_of,
)
from deep_research.bundle.store import Bundle
from deep_research.bundle.traits import traits_of
from deep_research.core.files import sha256
from deep_research.core.wording import languages
from deep_research.evidence.input_tables import input_tables
from deep_research.evidence.proof import ReportProof
from deep_research.evidence.source_pages import SourcePages
from deep_research.evidence.voices import values_in_code
from deep_research.research.authored import closing, workings_appendix
from deep_research.research.authored.body import Body, Section, parse_body
from deep_research.research.authored.pin_links import Linker
from deep_research.research.authored.pin_mending import PinMoves
from deep_research.research.authored.pinned_claims import PinnedClaims, options_covered
from deep_research.research.authored.section_index import SectionIndex
from deep_research.research.authored.stored import region
from deep_research.research.coverage.landscape import map_landscape
from deep_research.research.hooks import hooks_of
from deep_research.research.noting.rounds import derive_rounds
from deep_research.research.phrases import Phrases
from deep_research.research.writing import answers, general
from deep_research.research.writing.completion import derive_status
from deep_research.research.writing.draft import SOURCES, SUMMARY
from deep_research.text.citations import find_citations
from deep_research.text.statements import Statement, statements

_SIGNS = {"open": "…?", "workings": "∑", "checked": "✓", "search_limits": "∅", "sources": "[S]", "summary": "…"}
_FEWEST_LINKED_RESULTS = 5  # a reader redoes a few sums sooner than open another file


class Layout:
    """Updates `record` in place. `report` is the text to store, and `body` the author's, with its pins put right."""

    def __init__(self, bundle: Bundle, record: Record, body: Body) -> None:
        self.record, self.say, self._sources = record, Phrases(language_of(record)), sources_by_id(record)
        self._known = frozenset(self._sources)
        self._text = cache(lambda name: bundle.snapshot(self._sources[name]))
        self._pages = SourcePages(record, lambda name: self._text(name) or None)
        self._linker = Linker(bundle, record, lambda source: self._text(source["source_id"]))
        self._claims = PinnedClaims(record, lambda source: self._text(source["source_id"]))
        self._evidence_only: dict[str, tuple[str, str]] = {}  # by question: a heading, and the quotes under it
        self._prove(self._titled(body))
        moves = PinMoves(self._said, self.proof)
        self.moved = moves.described()
        if self.moved:
            self._prove(self._mended(moves))
        self._index = SectionIndex(record, self.body)
        self._derive()
        inputs = workings_appendix.with_source_column(self._inputs, self._known, self.say)
        results = workings_appendix.result_blocks(self.proof, self._known, self.say)
        is_worked = inputs or any(one.has_arithmetic or one.inputs[0].pin for one in self.proof.results)
        self._workings = "\n\n".join(filter(None, [inputs, *results])) if is_worked else ""
        self._head = self._shown(self._opening())
        self._tail = self._shown(self._ending())
        self.generated = f"{self._head}\n{self._tail}\n"
        self.report = self._assembled()
        self.appendix = self._appendix()

    def _titled(self, body: Body) -> Body:
        sections = list(body.sections)
        if not body.title:
            front = sections and not sections[0].level and sections[0].text.startswith("---\n")
            preamble = sections.pop(0).text if sections and not sections[0].level and not front else ""
            sections.insert(bool(front), Section(answers.as_text(self.record["frame"]["title"]), 1, (), preamble))
        names = question_ids(self.record)
        sections = [one._replace(questions=tuple(q for q in one.questions if q in names)) for one in sections]
        if len(names) == 1 and body.is_written and not any(section.questions for section in sections):
            sections = [one._replace(questions=tuple(names)) if one.level == 1 else one for one in sections]
        return body._replace(sections=tuple(sections))

    def _prove(self, body: Body) -> None:
        self.body, self.record["workings"] = body, body.workings
        self.record["values_in_code"] = values_in_code(body.markdown())
        self._inputs = input_tables(body.workings)
        pieces = [Body((section,)).markdown() for section in body.sections]
        self._starts = list(accumulate((piece.count("\n") + 2 for piece in pieces), initial=1))
        self._proved_text = "\n\n".join([*pieces, self._heading("workings"), self._inputs])
        self._said = statements(self._proved_text, self._known)
        self.proof = ReportProof(self._said, self.record, self._pages)
        self.shown_as = workings_appendix.percentages(self.proof)
        self.marks = closing.counted_marks(p for p in self.proof.proofs if p.checked.statement.line < self._starts[-1])

    def _mended(self, moves: PinMoves) -> Body:
        lines = moves.applied(self._proved_text, self._known).split("\n")
        written = parse_body("\n".join(lines[: self._starts[-1] - 1]), self.record)
        rows = dict(zip(self._inputs.split("\n"), lines[self._starts[-1] + 1 :], strict=True))
        workings = "\n".join(rows.get(line, line) for line in self.body.workings.split("\n"))
        return self.body.with_texts(dict(enumerate(one.text for one in written.sections)))._replace(workings=workings)

    def _section_of(self, statement: Statement) -> int:
        return bisect_right(self._starts, statement.line) - 1

    def _derive(self) -> None:
        record, body = self.record, self.body
        record["research_as_of"] = max([record["research_as_of"], *(s["accessed_at"] for s in record["sources"])])
        questions = [*map(body.questions_of, range(len(body.sections))), []]
        self._claims.derive_findings((one, questions[self._section_of(one)]) for one in self._said)
        derive_rounds(record, options_covered(record, self._said))
        evidence, cited, claims = findings_by_question(record), dict[str, set[str]](), []
        for question in record["questions"]:
            name = question["question_id"]
            said = [one for one in self._said if name in questions[self._section_of(one)]]
            cited[name] = {source for one in said for source in one.own_citations} & self._known
            if body.answering(name):
                question["answered_in"] = list(dict.fromkeys(body.sections[one].line for one in body.answering(name)))
                own = self._index.place(question, [(self._section_of(one), one) for one in said])
                found = self._claims.key_claims(name, own or said, evidence[name])
                claims += found if own else self._index.anchor(question, sorted(cited[name]), found)
            else:
                cited[name] = self._quote_evidence(name)
            for source in map(self._sources.__getitem__, cited[name] | {f["source_id"] for f in evidence[name]}):
                source["question_ids"] += [name] * (name not in source["question_ids"])
            self._take_kinds_as_given(name, cited[name])
        record["key_claims"] = [{**claim, "claim_id": f"K{number}"} for number, claim in enumerate(claims, 1)]
        standing = {section_digest(section) for section in body.sections}
        record["taken_out"] = [entry for entry in record.get("taken_out", []) if entry["section"] in standing]
        record["set_aside"] = sorted({name for entry in record["taken_out"] for name in entry["question_ids"]})
        map_landscape(record, body.markdown(), cited)
        derive_status(record, cited, [name for name in cited if body.answering(name)])

    def _quote_evidence(self, name: str) -> set[str]:
        question = next(question for question in self.record["questions"] if question["question_id"] == name)
        question.pop("answered_in", None)
        findings = findings_by_question(self.record)[name]
        heading = self._unique(f"## {answers.as_text(title_of(question))}")
        question["answer_section"] = heading if findings else ""
        if findings:
            self._evidence_only[name] = heading, self._shown(answers.quoted_evidence(findings, self.say))
        return self._cited_in(self._evidence_only[name][1]) if findings else set()

    def _take_kinds_as_given(self, name: str, cited: set[str]) -> None:
        """Where the user chose the sources, or the author found none of a kind, no other kind can be asked for."""
        frame = self.record["frame"]
        question = next(question for question in self.record["questions"] if question["question_id"] == name)
        kinds = sorted({self._sources[one]["source_kind"] for one in cited if is_opened(self._sources[one])})
        needs, not_found = question["coverage_requirements"], set(frame.get("kinds_not_found", []))
        if kinds and frame.get("fixed_sources"):
            needs["required_source_kinds"] = kinds[:1]
        elif kinds and (question.get("lacks_wanted_kind") or not_found & set(needs["required_source_kinds"])):
            wanted = [kind for kind in kinds if kind in not_found]
            needs["required_source_kinds"], question["lacks_wanted_kind"] = (wanted or kinds)[:1], not wanted

    def _heading(self, key: str) -> str:
        has_words = self.say.language in languages("research")
        return self._unique(f"## {self.say(key) if has_words else _SIGNS.get(key) or self.say(key)}")

    def _unique(self, line: str) -> str:
        taken = {section.line for section in self.body.sections}
        taken.update(heading for heading, _ in self._evidence_only.values())
        while line in taken:
            line += " ·"
        return line

    def _opening(self) -> list[str]:
        still_open = general.open_questions(self.record, self.say)
        blocks = [self._heading("open"), *still_open] if still_open else []
        if self.record["taken_out"]:
            blocks.insert(1, self.say("limit_set_aside"))
        if not self.body.is_written:
            return [*blocks, self._heading(SUMMARY), *general.summary_so_far(self.record, self.say)]
        has_preamble = any(section.text for section in self.body.sections if section.level == 1)
        return blocks + ["---"] * bool(blocks and has_preamble)

    def _ending(self) -> list[str]:
        record, say = self.record, self.say
        blocks = [piece for section in self._evidence_only.values() for piece in section]
        if gaps := general.gaps_to_fill(record, say):
            blocks += [self._heading("gaps_to_fill"), *gaps]
        text = "\n\n".join([self.body.markdown(), self._head, *blocks])
        cited = self._cited_in(f"{text}\n{self._workings}")
        if limits := closing.search_limits(record, cited, say):
            blocks += [self._heading("search_limits"), limits]
        record["search_limits"] = "\n\n".join(blocks[-2:]) * bool(limits)
        # Sums on assumed figures alone prove nothing that the text does not show.
        sourced = (one for one in self.proof.results if any(given.origin == "source" for given in one.inputs))
        is_worth_a_link = sum(one.has_arithmetic for one in sourced) >= _FEWEST_LINKED_RESULTS
        note = record["closing_note"] = closing.closing_note(
            record, self.marks, text, cited, say, has_workings=is_worth_a_link, is_written=self.body.is_written
        )
        # With no caveat it is one line, which needs no section of its own.
        is_one_line = "\n" not in note and not self._own_sources()
        blocks += [] if is_one_line else [self._heading("checked"), note]
        listed = self._source_list(f"{text}\n\n{note}")
        if self._own_sources():
            return [listed, *blocks]
        return [*blocks, self._heading(SOURCES), note * is_one_line, listed]

    def _source_list(self, text: str) -> str:
        """Where the text shows no id, one in the list would lead nowhere."""
        markers = (find_citations(line, self._known) for line in f"{text}\n{self._workings}".split("\n"))
        cited = list(dict.fromkeys(name for line in markers for one in line for name in one.ids if name in self._known))
        usual = "numbers" if traits_of(self.record).reads_papers else "ids"

        def shows_ids() -> bool:
            shown = self._linker.linked(text)
            return any(f"[{name}]" in shown for name in cited)

        style = self.record["frame"].get("cite", usual)
        self._linker.by_name = style in ("links", "names") or self._linker.is_mostly_on_words(text)
        if style == "numbers" and not self._linker.by_name and shows_ids():
            self._linker.numbers = {name: number for number, name in enumerate(cited, 1)}
        if not cited or shows_ids():
            self._linker.numbers, self._linker.by_name = {}, False
            return closing.source_list(self.record, cited, self._linker.address, self.say)
        return closing.list_without_ids(
            self.record, cited, self._linker.address, self.say, self._linker.numbers, self.body.markdown()
        )

    def _own_sources(self) -> str:
        last = self.body.sections[-1]
        return last.line if last.level > 1 and last.usual == SOURCES and not last.questions else ""

    def _assembled(self) -> str:
        sections, generated = self.body.sections, self.generated.split("\n")
        named = {
            "unresolved": "open",
            "scope_and_method": "checked",
            "executive_summary": SUMMARY,
        }
        own = {key: self._heading(name) for key, name in named.items() if self._heading(name) in generated}
        self.record["report_sections"] = self._index.general(
            own | {"sources": self._own_sources() or self._heading(SOURCES)}
        )
        title = next(index for index, section in enumerate(sections) if section.level == 1)
        above = Body((*sections[:title], sections[title]._replace(text=""))).markdown()
        below = Body((sections[title]._replace(level=0), *sections[title + 1 :])).markdown()
        above, head, below, tail = map(self._linker.linked, (above, self._head, below, self._tail))
        pieces = [above, region(head), below, region(tail), self._linker.take_definitions(), self._index.comment()]
        return "\n\n".join(filter(None, pieces)) + "\n"

    def _appendix(self) -> str:
        parts = {self._heading("workings"): self._workings} if self._workings else {}
        parts |= {f"## {heading}": text for heading, text in hooks_of(self.record).appendix(self.record).items()}
        text = self._linker.linked("".join(f"{heading}\n\n{text.strip()}\n\n" for heading, text in parts.items()))
        return f"{text}{self._linker.take_definitions()}".strip() + "\n" * bool(text)

    def _shown(self, blocks: list[str]) -> str:
        if withheld := set(self.record.get("withheld_lines", [])):
            blocks = ["\n".join(line for line in block.split("\n") if line not in withheld) for block in blocks]
        return "\n\n".join(filter(None, blocks))

    def _cited_in(self, markdown: str) -> set[str]:
        markers = (marker for line in markdown.split("\n") for marker in find_citations(line, self._known))
        return {source_id for marker in markers for source_id in marker.ids} & self._known


def section_digest(section: Section) -> str:
    return sha256("".join(f"{section.heading}{section.text}".split()).encode("utf-8", "replace"))[:12]
