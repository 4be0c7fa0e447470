"""Which questions are answered, what each of the others needs, and so whether the research is complete."""

from collections.abc import Collection

from deep_research.bundle.coverage import (
    QuestionCoverage,
    completion_gaps,
    question_coverage,
    stop_gaps,
)
from deep_research.bundle.record import Question, Record, findings_by_question, frozen_ids, language_of
from deep_research.bundle.traits import traits_of
from deep_research.research.coverage.landscape import landscape_steps
from deep_research.research.hooks import hooks_of
from deep_research.research.intake.labels import short_kind
from deep_research.research.noting.conflicts import disputed_questions
from deep_research.research.noting.rounds import is_counter_searched
from deep_research.research.phrases import Phrases

_PREMATURE_STOPS = ("tool_result_limit_used", "preset_source_count_used", "time_limit_used", "fixed_round_count_used")


def derive_status(record: Record, cited: dict[str, set[str]], written: Collection[str]) -> None:
    """`cited` holds the sources that each answer section cites; `written`, the questions that the model answered."""
    say, evidence = Phrases(language_of(record)), findings_by_question(record)
    disputed = disputed_questions(record)
    coverages, lenses = [], hooks_of(record).lenses_undone(record)
    for question in record["questions"]:
        name = question["question_id"]
        coverages.append(question_coverage(record, question, cited[name]))
        has_evidence = bool(evidence[name] or (name in written and cited[name]))
        question.pop("unsourced", None)
        if name in written and not cited[name] and _is_searched_out(record, name):
            question["unsourced"], steps = True, [say("step_confirm")]
        else:
            steps = _steps(record, question, coverages[-1], has_evidence, name in written, say)
        steps += [say("step_conflict")] if name in disputed else []
        steps += [say("step_lenses", items=say.listed(lenses))] if lenses and has_evidence else []
        steps += landscape_steps(record, name) if has_evidence else []
        if name in frozen_ids(record) or not steps:
            question["status"] = "answered"
            question.pop("current_evidence", None)
            question.pop("next_step", None)
        else:
            question["status"] = "partially_answered" if has_evidence else "unanswered"
            question["current_evidence"] = say("evidence_so_far", count=len(evidence[name]))
            question["next_step"] = _one_sentence(steps, say)
    _derive_stop(record, coverages, say)


def _is_searched_out(record: Record, name: str) -> bool:
    return traits_of(record).searches and not traits_of(record).quotes_only and is_counter_searched(record, name)


def _steps(
    record: Record, question: Question, coverage: QuestionCoverage, has_evidence: bool, written: bool, say: Phrases
) -> list[str]:
    name, gaps = question["question_id"], completion_gaps(record, question, coverage)
    if not traits_of(record).searches:
        return [say("step_fetch")] if gaps else [] if written else [say("step_write")]
    if traits_of(record).quotes_only:
        return [say("step_judge" if has_evidence else "step_unanswered_ask")]
    if not has_evidence and not (written and any(u["question_id"] == name for u in record.get("unknowns", []))):
        return [say("step_evidence")]
    unsettled = any("round" in code or "satur" in code or "checks" in code for code, _ in gaps)
    aims = map(say, coverage["missing_checks"] or coverage["required_checks"] or ["counterevidence"])
    steps = [
        (coverage["missing_source_kinds"], "step_kinds", map(short_kind, coverage["missing_source_kinds"])),
        (coverage["independent_evidence_missing"], "step_independent", ()),
        (coverage["missing_objects"], "step_objects", coverage["missing_objects"]),
        (unsettled or not is_counter_searched(record, name), "step_counter", aims),
        (name in record.get("set_aside", []), "step_mend", ()),
        (not written, "step_write", ()),
        (written and not record["key_claims"], "step_cite", ()),
    ]
    return [say(key, items=say.listed(items)) for needed, key, items in steps if needed]


def _one_sentence(steps: list[str], say: Phrases) -> str:
    return say.sentence(say("semicolon").join(step.rstrip(".。") for step in steps))


def _derive_stop(record: Record, coverages: list[QuestionCoverage], say: Phrases) -> None:
    complete = all(question["status"] == "answered" for question in record["questions"])
    status = "complete" if complete else "blocked" if record.get("blocked") else "partial"
    record["research_status"] = status
    stop = record.setdefault("stop_decision", {})
    stop.update(
        status=status,
        **stop_gaps(coverages),
        unresolved_high_priority_conflicts=[],
        premature_stop_checks=dict.fromkeys(_PREMATURE_STOPS, False),
        remaining_high_priority_gaps=[],
    )
    fetched = say("adequacy_fetched") if not traits_of(record).searches else ""
    blocked = record.get("blocked", {}) if status == "blocked" else {}
    reasons = {
        "adequacy_rationale": complete and (fetched or say("adequacy")),
        "why_more_search_unlikely_to_change_conclusions": complete and (fetched or say("stability")),
        "blocking_conditions": blocked.get("why"),
        "unblock_requirements": blocked.get("needs"),
    }
    for key, reason in reasons.items():
        if reason:
            stop[key] = reason
        else:
            stop.pop(key, None)
