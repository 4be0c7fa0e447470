"""Which step of the loop comes next, from the record and the report alone, and how to take it."""

import json
from dataclasses import dataclass, field
from typing import Literal

from deep_research.bundle.record import (
    GAP_ROUND,
    MAIN_ROUND,
    Record,
    frozen_ids,
    is_opened,
    language_of,
    question_ids,
)
from deep_research.bundle.traits import traits_of
from deep_research.core import wording
from deep_research.research.coverage.gaps import Gap, missing_checks
from deep_research.research.frame.budget import QUERIES_PER_ROUND, is_spent, searches_left, tried_queries
from deep_research.research.noting.rounds import ended_rounds, has_round, query_key
from deep_research.research.phrases import Phrases
from deep_research.research.writing.draft import Draft

StepName = Literal[
    "search",
    "note",
    "gap_check",
    "counter_search",
    "analyse",
    "write",
    "mend",
    "read",
    "review",
    "repair",
    "check",
    "deliver",
    "done",
]
SEARCHING: tuple[StepName, ...] = ("search", "note", "gap_check", "counter_search")
_FINDING = '{"findings":["S1:12-13 Q1 what it says"]'
_COUNTER = '"counter":{"queries":["those searches"],"changed":[]}'


@dataclass
class Step:
    name: StepName
    lines: list[str]
    queries: list[str] = field(default_factory=list)


def research_step(record: Record, gaps: list[Gap], more_to_find: bool = False) -> Step | None:
    """None once the searching is over. `more_to_find` says that the profile wants more searches than were run."""
    if not has_round(record, MAIN_ROUND):
        return _broad_search(record)
    if is_spent(record):
        return None
    open_questions = [question for question in record["questions"] if question["question_id"] not in frozen_ids(record)]
    due = missing_checks(record, open_questions)
    if not has_round(record, MAIN_ROUND, GAP_ROUND) or (due and _worth_another_round(record, gaps, more_to_find)):
        return _gap_check(record, gaps, more_to_find)
    return _counter_search(record, gaps, due) if due else None


def writing_step(record: Record, draft: Draft) -> Step | None:
    """`draft` has the text that answers each question."""
    outdated, frozen = record.get("continuation", {}).get("to_rewrite", []), frozen_ids(record)
    missing = [name for name in question_ids(record) if not draft.authored(name) or name in outdated]
    missing = [name for name in missing if name not in frozen]
    if not missing or not any(map(is_opened, record["sources"])):
        return None
    if len(missing) < len(record["questions"]) or outdated:
        lines = [
            f"No section answers {', '.join(missing)} yet. Write one, or end its heading with {{{missing[0]}}}.",
            "What the sources cannot answer stays open: `deep deliver BUNDLE` says so.",
        ]
        return Step("write", lines)
    is_short = is_spent(record) and _is_unsettled(record)
    guide = wording.template(language_of(record), "report.md")
    lines = [f"Think on paper first. Then write the report as {guide} says, and run `deep write BUNDLE FILE`."]
    lines += ["End each heading with the questions that its section answers, as {Q1,Q2}."] * (len(missing) > 1)
    return Step("write", ["The budget is spent, so the report will be partial."] * is_short + lines)


def _is_unsettled(record: Record) -> bool:
    return bool(missing_checks(record, record["questions"]))


def _worth_another_round(record: Record, gaps: list[Gap], more_to_find: bool) -> bool:
    """A gap round that found nothing ends the gap rounds: the budget is better spent on the counter-search."""
    last = ended_rounds(record)[-1]
    wanting = more_to_find or any(gap.is_blocking() and gap.type != "missing_check" for gap in gaps)
    fruitful = last["round_type"] != GAP_ROUND or bool(last["material_findings"])
    return wanting and fruitful and searches_left(record, for_counter=False) > 0


def _broad_search(record: Record) -> Step:
    aims = "; ".join(map(Phrases("en"), sorted(set().union(*missing_checks(record, record["questions"]).values()))))
    if any(map(is_opened, record["sources"])):
        is_fixed = record["frame"].get("fixed_sources")
        labels = "" if is_fixed or traits_of(record).reads_papers else '"sources":{"S1,S2":"official"},'
        return Step(
            "note",
            [
                'Read with `deep find BUNDLE "words" "other words"` and `deep show BUNDLE S1:10-30`.',
                f"Then try to be wrong: {'`deep find`' if is_fixed else 'search'} for {aims}.",
                f"Then: deep note BUNDLE with {{{labels}{_COUNTER}}}",
            ],
        )
    count = max(1, min(QUERIES_PER_ROUND, searches_left(record, for_counter=False) - 1))
    directions = f"3 to {count}" if count > 3 else count
    return Step(
        "search",
        [
            f"Search in {directions} directions{_english_too(record)}, primary sources first.",
            'Capture each search\'s best results: deep add BUNDLE URL... --query "the search"',
        ],
    )


def _gap_check(record: Record, gaps: list[Gap], more_to_find: bool) -> Step:
    count = min(QUERIES_PER_ROUND, searches_left(record, for_counter=False))
    queries = _untried(record, [gap for gap in gaps if gap.type != "missing_check"])[:count]
    close = f'deep note BUNDLE with {_FINDING},"round":{{"type":"gap"}}}}'
    if not count or not (queries or any(gap.type != "missing_check" for gap in gaps)):
        look = "Look for the gaps in the saved sources (`deep find`), with no new search."
        return Step("gap_check", [f"{'Run the searches below.' if more_to_find else look} Then: {close}"])
    aim = f"Run up to {count} searches aimed at the gaps{_english_too(record)}; skip a gap that cannot matter."
    return Step("gap_check", [aim, f"Add what they find, then: {close}"], queries)


def _counter_search(record: Record, gaps: list[Gap], due: dict[str, list[str]]) -> Step:
    checks = sorted({check for required in due.values() for check in required})
    aims = "; ".join(map(Phrases("en"), checks))
    count = min(QUERIES_PER_ROUND, searches_left(record, for_counter=True))
    close = {"round": {"type": "counter", "queries": ["..."], "checks": checks, "changed": []}}
    lines = [
        f"Counter-search with up to {count} new searches{_english_too(record)}, in other words and places than before, "
        f"for {aims}. One search may serve several.",
        "Note what you find. List in `changed` each question whose conclusion moved; an added detail is no change:",
        f"deep note BUNDLE with {_compact(close)}",
    ]
    return Step("counter_search", lines, _untried(record, [gap for gap in gaps if gap.type == "missing_check"]))


def _untried(record: Record, gaps: list[Gap]) -> list[str]:
    tried = {query_key(query["query"]) for query in tried_queries(record)}
    return list(dict.fromkeys(gap.query for gap in gaps if gap.query and query_key(gap.query) not in tried))


def _english_too(record: Record) -> str:
    return ", with an English variant" if language_of(record) != "en" else ""


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
