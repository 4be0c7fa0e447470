"""What is under review: a bundle's report, or in an audit the other tool's, as claims with their saved pages."""

import re
from collections.abc import Sequence
from functools import cached_property

from deep_research.bundle.record import is_authors_own, is_opened, sources_by_id
from deep_research.bundle.store import REPORT, Bundle
from deep_research.bundle.traits import traits_of
from deep_research.core.files import sha256
from deep_research.evidence.claims import Claim, claims_of, is_background, states_a_fact
from deep_research.research.authored.pin_links import as_written
from deep_research.research.authored.stored import generated_lines
from deep_research.research.hooks import hooks_of
from deep_research.text.citations import Pin
from deep_research.text.plain import letters_and_digits
from deep_research.text.statements import BACKGROUND_MARK, Statement, statements
from deep_research.text.terms import terms

_POINTS_BACK = re.compile(r"(?:It|Its|They|Their|This|That|These|Those|He|She|His|Her|Both)\b|[它其该这此他她]")
_GENERATED_IN_FORMAT_1 = re.compile(r"^<!-- deep:auto \w+ -->.*?(?=^##? |\Z)", re.M | re.S)


class Subject:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.hashes = bundle.candidate_hashes()
        self.record = bundle.record()
        self.profile = self.record.get("profile", "research")
        self.traits, self.hooks = traits_of(self.record), hooks_of(self.record)
        self.sources = sources_by_id(self.record)
        self._pages: dict[str, str] = {}
        self._previous: dict[str, str] = {}

    @property
    def can_pass(self) -> bool:
        """Only complete research gets the checklist and a label. An audit's claims are somebody else's."""
        return self.record.get("research_status") == "complete" and not self.traits.checks_other_report

    @cached_property
    def report(self) -> str:
        other = self.hooks.text_under_review(self.bundle)
        return self.bundle.read(REPORT) if other is None else other

    @cached_property
    def said(self) -> dict[str, Claim]:
        """Every sentence and cell, by fingerprint, in order. A verdict holds for as long as the fingerprint does."""
        said: dict[str, Claim] = {}
        previous = ""
        others = self.hooks.claims_under_review(self.bundle, self.record)
        for claim in self._own_claims() if others is None else others:
            key = self._fingerprint(claim, previous)
            said.setdefault(key, claim)
            self._previous[key], previous = previous, claim.text
        return said

    @cached_property
    def claims(self) -> dict[str, Claim]:
        """Those that a reviewer judges."""
        return {key: claim for key, claim in self.said.items() if claim.source_ids and not is_background(claim)}

    def fingerprint_citing(self, key: str, source_ids: Sequence[str], pins: Sequence[Pin]) -> str:
        """What a claim's fingerprint would be with another citation."""
        claim = self.said[key]
        unmarked = claim._replace(text=claim.text.replace(BACKGROUND_MARK, ""))
        return self._fingerprint(unmarked._replace(source_ids=tuple(source_ids), pins=tuple(pins)), self._previous[key])

    def as_written(self, markdown: str) -> str:
        """With each stored pin as its author wrote it: the link means nothing to a reviewer."""
        return as_written(markdown, self.sources)

    def page(self, source_id: str) -> str:
        if source_id not in self._pages:
            source = self.sources.get(source_id)
            self._pages[source_id] = self.bundle.snapshot(source) if source and is_opened(source) else ""
        return self._pages[source_id]

    def pages(self, claim: Claim) -> dict[str, str]:
        return {source_id: page for source_id in claim.source_ids if (page := self.page(source_id)).strip()}

    def parts_of(self, key_claim: str) -> list[str]:
        """The fingerprints of the claims that make up a key claim."""
        wanted = self._compact(key_claim)
        texts = {key: letters_and_digits(claim.text) for key, claim in self.claims.items()}
        return [key for key, text in texts.items() if wanted and wanted in text] or _spanning(wanted, texts)

    def _compact(self, markdown: str) -> str:
        return letters_and_digits("".join(found.text for found in statements(markdown, self.sources)))

    def _fingerprint(self, claim: Claim, previous: str) -> str:
        snapshots = sorted(str(self.sources.get(name, {}).get("snapshot_sha256", name)) for name in claim.source_ids)
        context = [claim.heading, previous if _POINTS_BACK.match(claim.text) else ""]
        parts = [claim.wording, *context, *snapshots, *map(str, claim.pins)]
        return sha256("\n".join(parts).encode("utf-8", "replace"))[:16]

    def _own_claims(self) -> list[Claim]:
        sections = self.record.get("report_sections", {})
        body = [s for s in statements(self.report, self.sources) if sections.get("sources") not in s.headings]
        body = self._without_bookkeeping(body)
        claims = [
            claim._replace(
                source_ids=tuple(name for name in claim.source_ids if name in self.sources),
                pins=tuple(pin for pin in claim.pins if pin.source_id in self.sources),
                raw=self.as_written(claim.raw),
            )
            for claim in claims_of(body, sections.get("executive_summary", ""))
        ]
        cited = [(claim, set(terms(claim.wording))) for claim in claims if claim.source_ids]
        # In format 1 every sentence of the summary was judged, and those verdicts still hold.
        whole_summary = not is_authors_own(self.record)
        claims = [
            _with_body_sources(claim, cited)
            if not claim.source_ids and (states_a_fact(claim) or (whole_summary and claim.in_summary))
            else claim
            for claim in claims
        ]
        return claims + self._uncovered_key_claims([claim for claim in claims if claim.source_ids])

    def _without_bookkeeping(self, body: list[Statement]) -> list[Statement]:
        """Of the text that the script generated, only what repeats the model's notes is a claim about a page."""
        generated = generated_lines(self.report) if is_authors_own(self.record) else set()
        for part in () if is_authors_own(self.record) else _GENERATED_IN_FORMAT_1.finditer(self.report):
            first = self.report.count("\n", 0, part.start()) + 1
            generated.update(range(first, first + part[0].rstrip().count("\n") + 1))
        notes = [finding.get("summary", "") for finding in self.record.get("findings", [])]
        notes += [conflict.get("explanation", "") for conflict in self.record.get("conflicts", [])]
        notes = [note for note in map(letters_and_digits, notes) if note]

        def is_claim(found: Statement) -> bool:
            if found.line not in generated:
                return True
            text = letters_and_digits(found.text)
            repeats = (note in text or (len(text) > 20 and text in note) for note in notes)
            return bool(found.citations) and not found.quoted and any(repeats)

        return list(filter(is_claim, body))

    def _uncovered_key_claims(self, claims: list[Claim]) -> list[Claim]:
        """The format lets a key claim be any part of a paragraph, even one that no marker follows."""
        covered = "".join(letters_and_digits(claim.text) for claim in claims)
        extra = []
        for key in self.record["key_claims"]:
            written = str(key.get("claim", "")).strip()
            if self._compact(written) not in covered:
                line = self.report.count("\n", 0, max(0, self.report.find(written))) + 1
                text = " ".join(found.text for found in statements(written, self.sources))
                extra.append(Claim(line, line, text, tuple(key.get("source_ids", ()))))
        return extra


def _with_body_sources(claim: Claim, cited: list[tuple[Claim, set[str]]]) -> Claim:
    """An uncited statement is judged by what stands behind the claims most like it, or else the nearest."""
    own = set(terms(claim.text))
    ranked = sorted(cited, key=lambda other: -len(own & other[1]))[:3]
    alike = [other for other, words in ranked if len(own & words) >= 2]
    if not alike and states_a_fact(claim):
        alike = sorted((other for other, _ in cited), key=lambda other: abs(other.line - claim.line))[:1]
    names = tuple(dict.fromkeys(name for other in alike for name in other.source_ids))
    return claim._replace(
        source_ids=names, pins=tuple(dict.fromkeys(p for one in alike for p in one.pins)), uncited=True
    )


def _spanning(wanted: str, texts: dict[str, str]) -> list[str]:
    start = "".join(texts.values()).find(wanted) if wanted else -1
    if start < 0:
        # A sentence that the report repeats is listed once, which breaks the run.
        return [key for key, text in texts.items() if text and text in wanted]
    parts, position = [], 0
    for key, text in texts.items():
        if position < start + len(wanted) and start < position + len(text):
            parts.append(key)
        position += len(text)
    return parts
