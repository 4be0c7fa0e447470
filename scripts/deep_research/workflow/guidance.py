"""Where the work stands and what to do next, across the loop, the review and the profiles."""

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from deep_research.bundle.record import Record, is_authors_own
from deep_research.bundle.store import Bundle
from deep_research.bundle.traits import traits_of
from deep_research.research.authored.length import length_of
from deep_research.research.authored.stored import read_body
from deep_research.research.coverage.gaps import Gap, ranked_gaps
from deep_research.research.coverage.landscape import landscape_work
from deep_research.research.hooks import hooks_of
from deep_research.research.intake.labels import is_unlabelled
from deep_research.research.noting.conflicts import open_conflicts, open_echoes
from deep_research.research.roles.writer import answers_of
from deep_research.research.tasks import Task, list_tasks, task_path
from deep_research.research.writing.report import is_ours
from deep_research.text.plain import one_line
from deep_research.workflow.steps import SEARCHING, Step, research_step, writing_step

if TYPE_CHECKING:
    from deep_research.gate.validate import Receipt

_SHOWN_FAULTS = 8
_SHOWN_GAPS = 4
_SHOWN_AIMS = 5
_FIRST_DRAFT = "work/first-sound-draft.md"
_RULING = '{"conflicts":[{"id":"C1","kind":"version|metric|scope|disagreement|unrelated","why":"..."}]}'
_UNKNOWN = '{"unknowns":[{"for":"Q1","what":"OPTION ...","checked":["S1"],"measure":"..."}]}'
_CRITIC = (
    "This draft is correct, and only as good as what you would write unaided. Now better it: run "
    "`deep task critic BUNDLE`, for a subagent or else for yourself."
)
_WANTED_SOURCES = ("missing_independent", "missing_source_kind")


@dataclass
class Guidance:
    step: Step
    gaps: list[Gap] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        sections: dict[str, list[str]] = {}
        for gap in self.gaps:
            name = gap.type if gap.is_blocking() else f"{gap.type} (optional)"
            sections.setdefault(f"{name}: {gap.text}", []).append(gap.section)
        gaps = [f"- {','.join(names)} {text}" for text, names in list(sections.items())[:_SHOWN_GAPS]]
        title = ["Top gaps:" if len(sections) > len(gaps) else "Gaps:"] if gaps else []
        first, *rest = self.step.lines or [""]
        return [*title, *gaps, *self.advice, f"Next, {self.step.name}: {first}", *rest]


def guidance_for(bundle: Bundle, record: Record, receipt: "Receipt | None" = None) -> Guidance:
    """`receipt` spares a second validation when the caller has just made one."""
    if not is_ours(record):
        lines = [
            "Another tool wrote this bundle. `deep check BUNDLE` validates it; `deep new --from BUNDLE` continues it."
        ]
        return Guidance(Step("check", lines))
    tasks = [task for task in list_tasks(bundle.folder) if task.status != "done" and task.role != "reviewer"]
    if not traits_of(record).searches:
        return Guidance(_finishing_step(bundle, record, receipt), tasks=tasks)
    gaps = ranked_gaps(record)
    if record.get("blocked"):
        lines = [
            f"Blocked: {record['blocked']['why']}",
            'Run `deep deliver BUNDLE`. Once access is back, note {"blocked":false}.',
        ]
        return Guidance(Step("deliver", lines), gaps, tasks)
    step = _working_step(bundle, record, gaps) or _finishing_step(bundle, record, receipt)
    if step.name not in SEARCHING:
        gaps = [gap for gap in gaps if gap.is_blocking() and gap.section not in _answered(record)]
    if not record["findings"] and not any("answered_in" in question for question in record["questions"]):
        gaps = [gap for gap in gaps if step.name == "gap_check"]  # the report's pins will bring the findings
    return Guidance(step, gaps, tasks, _advice(record, gaps))


def _answered(record: Record) -> list[str]:
    return [question["question_id"] for question in record["questions"] if question["status"] == "answered"]


def _polishing(bundle: Bundle, record: Record) -> list[str]:
    """What is left for the author once the report is sound."""
    if not is_authors_own(record):
        return []
    body = read_body(bundle, record)
    length, asked = length_of(body, record), record["frame"].get("words")
    lines = [f"It has {length} words, and {asked} were asked for. Cut it first."] if asked and length > asked else []
    stuck: dict[str, list[str]] = {}
    for question in (one for one in record["questions"] if one["status"] != "answered"):
        stuck.setdefault(question.get("next_step", ""), []).append(question["question_id"])
    lines += [f"The report will open by listing {','.join(ids)} as unfinished: {step}" for step, ids in stuck.items()]
    if not task_path(bundle.folder, "critic").exists() and _is_first_sound_draft(bundle, body.markdown()):
        lines.append(_CRITIC)
    return lines


def _is_first_sound_draft(bundle: Bundle, text: str) -> bool:
    if not bundle.path(_FIRST_DRAFT).exists():
        bundle.write(_FIRST_DRAFT, text)
    return bundle.read(_FIRST_DRAFT).split() == text.split()


def _working_step(bundle: Bundle, record: Record, gaps: list[Gap]) -> Step | None:
    hooks = hooks_of(record)
    wanted, more_to_find = hooks.work_left(bundle, record), hooks.has_more_to_find(record)
    width = landscape_work(record)
    if step := research_step(record, gaps, more_to_find):
        step.lines += wanted[:3] + width[:3]
        return step
    wanted += width
    writing = writing_step(record, answers_of(read_body(bundle, record), record))
    if not wanted or (not writing and record["research_status"] == "complete"):
        return writing
    then = writing.lines if writing else ["deep deliver BUNDLE"]
    return Step("analyse", [*wanted[:6], "What cannot be had stays open. Then:", *then])


def _finishing_step(bundle: Bundle, record: Record, receipt: "Receipt | None") -> Step:
    from deep_research.research.frame.shelf import is_writable
    from deep_research.review.reviewer.progress import review_step
    from deep_research.workflow.checking import settle_and_validate
    from deep_research.workflow.fault_lines import fault_lines
    from deep_research.workflow.lifecycle import status_of

    if not receipt and not is_writable(bundle.folder):
        return Step("deliver", ["This folder cannot be written to. `deep deliver BUNDLE` carries on in a copy."])
    receipt = receipt or settle_and_validate(bundle)
    if receipt["errors"]:
        return Step("mend", [*fault_lines(receipt)[:_SHOWN_FAULTS], "Patch with `deep write BUNDLE --patch`."])
    if record.get("set_aside"):
        return Step(
            "mend",
            ["Mend the text in BUNDLE/set_aside.md against its sources, and send its sections to `deep write BUNDLE`."],
        )
    if status_of(bundle)[0] in ("awaiting the user", "accepted", "rejected", "followed up"):
        return Step(
            "done", [f"Delivered as {receipt['delivery_status']}. `deep deliver BUNDLE` prints the summary again."]
        )
    if lines := hooks_of(record).last_step(bundle, record):
        return Step("read", lines)
    polishing = _polishing(bundle, record)
    review = review_step(bundle, receipt) if record["key_claims"] or traits_of(record).checks_other_report else None
    if review:
        return Step("review" if review[0] == "review" else "repair", [*polishing, *review[1]])
    reply = " --reply FILE" * is_authors_own(record)
    return Step("deliver", [*polishing, f"Run `deep deliver BUNDLE{reply}` and pass on what it prints."])


def _advice(record: Record, gaps: list[Gap]) -> list[str]:
    used = {finding["source_id"] for finding in record["findings"]}
    unlabelled = [s["source_id"] for s in record["sources"] if s["source_id"] in used and is_unlabelled(s)]
    types, advice = {gap.type for gap in gaps}, []
    if record.get("continuation", {}).get("to_rewrite"):
        aims = [f"{q['question_id']} {q['reopened']}" for q in record["questions"] if q.get("reopened")]
        aims += record["continuation"].get("aims", [])
        advice += [f"Aim: {one_line(aim, 300)}" for aim in aims[:_SHOWN_AIMS]]
    if unlabelled and not record["frame"].get("fixed_sources") and not record["frame"].get("kinds_not_found"):
        advice.append(f'Label {", ".join(unlabelled[:12])} in a note: {{"sources":{{"{unlabelled[0]}":"KIND"}}}}')
    if open_conflicts(record):
        advice.append(f"Explain each conflict, or dig further: {_RULING}")
    if echoes := open_echoes(record):
        names = ", ".join(f"{echo['conflict_id']} ({'/'.join(echo['finding_ids'])})" for echo in echoes[:5])
        advice.append(f"Suspected echoes count as one origin until ruled echo or independent: {names}")
    if "empty_cell" in types:
        advice.append(f"For a cell that cannot be filled, note: {_UNKNOWN}")
    if wanted := list(dict.fromkeys(gap.text.split()[-1] for gap in gaps if gap.type in _WANTED_SOURCES)):
        advice.append(
            f'If you searched and found none, note {{"none_found":{json.dumps(wanted)}}}. That is the honest course: '
            "the report then states it as a limit, and no answered question is called unfinished."
        )
    return advice
