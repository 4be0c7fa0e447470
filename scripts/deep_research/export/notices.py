"""What an export says of itself: the delivery label, and what the reader must know before the report."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from deep_research.bundle.privacy import without_local_paths
from deep_research.bundle.store import CLAIM_REVIEW, REPORT, Bundle
from deep_research.bundle.traits import traits_of
from deep_research.core.errors import InputError
from deep_research.evidence.shown import UNSETTLED, Checked, CheckedFigure
from deep_research.export.export_words import Words
from deep_research.export.manuscript import Manuscript
from deep_research.text.plain import one_line
from deep_research.text.printable import printable_line

_MAX_ITEMS = 5
_ABOUT_FORM = ("report_", "bibliography_", "filler_", "complete_report_", "reference_", "citation_not_", "key_claim")
_COLOURS = {"reviewed_pass": "green", "complete_draft": "blue", "partial": "amber", "plain": "blue"}


@dataclass
class Notice:
    kind: str  # a delivery label, stale or plain
    title: str
    text: str = ""
    items: list[str] = field(default_factory=list)

    @property
    def is_routine(self) -> bool:
        """It warns of nothing, so it can stand at the end."""
        return self.colour in ("green", "blue") and not self.items

    @property
    def colour(self) -> str:
        return _COLOURS.get(self.kind, "red")


def label_of(receipt: Mapping[str, Any]) -> str:
    return "invalid" if receipt["errors"] else str(receipt.get("delivery_status", "invalid"))


def label_notice(receipt: Mapping[str, Any], record: Mapping[str, Any], words: Words, share: bool) -> Notice:
    label = label_of(receipt)
    notice = Notice(label, *words["label"][label])
    if label == "complete_draft":
        notice.text = words["complete"].get(record["profile"], notice.text)
        if traits_of(record).checks_other_report:
            notice.title = words["audit"][_audit_stage(record.get("audit", {}))]
    if label == "reviewed_pass":
        planted = receipt.get("planted_errors", {}).get("planted", 0)
        notice.text += words["space"] + words["tested" if planted else "untested"].format(count=planted)
    if label == "invalid":
        faults = [fault for fault in receipt.get("findings", []) if fault["severity"] == "error"]
        notice.text += words["space"] + words["fault_count"].format(count=len(receipt["errors"]))
        # A message may quote a private page.
        notice.items = [] if share else _first_few([_described(fault, words) for fault in faults], words)
    return notice


def _audit_stage(audit: Mapping[str, Any]) -> str:
    is_unread = isinstance(counts := audit.get("counts"), dict) and not counts.get("pages_read")
    return "reviewed" if audit.get("review") else "unread" if is_unread else "unreviewed"


def rejected_claims(bundle: Bundle, words: Words, private: Collection[str]) -> list[Notice]:
    """An edit ends a failed review's label, but not the verdicts on the claims that it left as they were."""
    if not bundle.path(CLAIM_REVIEW).exists():
        return []
    from deep_research.review.reviewer.progress import standing_rejections

    try:
        rejected = standing_rejections(bundle)
    except InputError:
        return []  # the label's notice speaks of the damage
    claims = [
        words["private_source"] if set(private) & set(entry["source_ids"]) else printable_line(entry["text"])
        for entry in rejected
    ]
    return [Notice("reviewed_fail", words["rejected"], items=_first_few(claims, words))] if claims else []


def supported_claims(bundle: Bundle) -> set[tuple[int, str]]:
    """The line and words of each claim that a reviewer found supported, and that stands as it was judged."""
    if not bundle.path(CLAIM_REVIEW).exists():
        return set()
    from deep_research.review.reviewer import verdicts
    from deep_research.review.reviewer.subject import Subject

    try:
        subject, review = Subject(bundle), verdicts.load_claim_review(bundle)
    except InputError:
        return set()
    if review["void"] or subject.traits.checks_other_report:
        return set()
    verdicts.enter_verdicts(subject, review, {})
    upheld = (subject.said[entry["fingerprint"]] for entry in review["claims"] if entry["verdict"] == "supported")
    return {(claim.line, claim.raw) for claim in upheld}


def warnings_notice(
    receipt: Mapping[str, Any], checked: Sequence[Checked], marked: Sequence[CheckedFigure], words: Words
) -> list[Notice]:
    """Each figure that is `marked` as in doubt, and the gate's other doubts about what the report says.

    Warnings about its form are for the author alone.
    """
    in_doubt = {id(figure) for figure in marked if figure.state in UNSETTLED}
    doubts = [
        (one, words["pair"].format(name=figure.figure.text, value=words["figure"][figure.state][1]))
        for one in checked
        for figure in one.figures
        if id(figure) in in_doubt
    ]
    said = {one.statement.line for one, _ in doubts}
    for fault in receipt.get("findings", []):
        code, line = fault["code"], fault["line"]
        is_said = code.startswith("figure_") and line in said
        if fault["severity"] == "error" or fault["file"] != REPORT or code.startswith(_ABOUT_FORM) or is_said:
            continue
        there = [one for one in checked if one.statement.line <= line <= one.statement.end_line]
        there = [one for one in there if one.evidence or one.statement.kind != "heading"]  # else it is about coverage
        named = [one for one in there if one.statement.text[:20] in fault["message"]] or there
        doubts += [(one, words["warning"].get(code, words["warning"]["other"])) for one in named[:1]]
    items = [words["doubt"].format(why=why, claim=one_line(one.claim, 140)) for one, why in doubts]
    return [Notice("partial", words["warnings"], items=_first_few(list(dict.fromkeys(items)), words))] if items else []


def open_questions(manuscript: Manuscript, receipt: Mapping[str, Any], words: Words) -> list[Notice]:
    """A valid partial report opens with its open questions. Any other with some gets them from the record."""
    still_open = [
        printable_line(question.get("question", "")) or question["question_id"]
        for question in manuscript.record["questions"]
        if question.get("status") != "answered"
    ]
    are_listed = label_of(receipt) == "partial"
    return [Notice("partial", words["still_open"], items=still_open)] if still_open and not are_listed else []


def refresh_notice(result: Mapping[str, Any], words: Words, withheld: Collection[str]) -> Notice:
    def shown(entry: Mapping[str, Any], key: str) -> str:
        return str(words["private_source"]) if entry["source_id"] in withheld else printable_line(entry[key])

    changed = list(dict.fromkeys(shown(change, "sentence") for change in result["changes"]))
    changed += [
        f"{shown(flag, 'title')}: {words['refresh']['flag'][flag['kind']]}"
        for flag in result["flags"]
        if flag["kind"] in ("withdrawn", "retracted")
    ]
    day = printable_line(result["checked_at"])[:10]
    if changed:
        return Notice("stale", words["stale"][0], words["stale"][1].format(day=day), _first_few(changed, words))
    checked = sum(source["status"] != "not_checked" for source in result["sources"])
    text = words["fresh"][1].format(day=day, checked=checked, total=len(result["sources"]))
    return Notice("plain", words["fresh"][0], text)


def _described(fault: Mapping[str, Any], words: Words) -> str:
    place = words["at_line"].format(line=fault["line"]) if fault["file"] == REPORT and fault["line"] else ""
    return place + without_local_paths(printable_line(fault["message"]), "…")


def _first_few(items: list[str], words: Words) -> list[str]:
    rest = len(items) - _MAX_ITEMS
    return items if rest <= 1 else [*items[:_MAX_ITEMS], words["and_more"].format(count=rest)]
