"""research_record.json as typed values. They are plain dicts, so keys that other tools added survive a rewrite."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from deep_research.bundle.survey_record import Survey

SCHEMA_VERSION = 2
# The version of the keys that deep adds to the shared format.
DEEP_FORMAT = 2
# In format 1 the script lays the report out, a section for each question. Digests, audits and `ask` still use it.
SECTIONED_FORMAT = 1

OPENED = ("full_text", "substantive_sections")
MAIN_ROUND = "main_research"
GAP_ROUND = "coverage_gap_check"
COUNTER_ROUND = "adversarial_saturation_check"

Supplier = Literal["user", "author", "unknown"]


class Requirements(TypedDict):
    required_source_kinds: list[str]
    independent_evidence_required: bool
    required_checks: list[str]
    required_objects: list[str]
    required_dimensions: list[str]


class Subsection(TypedDict):
    section_id: str  # Q1.2
    title: str


class Question(TypedDict, total=False):
    """A question is also a top-level section of the outline."""

    question_id: str
    question: str
    status: str
    answer_section: str
    current_evidence: str
    next_step: str
    coverage_requirements: Requirements
    title: str
    single_fact: bool
    answered_in: list[str]  # the heading lines of the sections that answer it
    unsourced: bool  # searched for and answered, and no source was found
    lacks_wanted_kind: bool  # of source, which the author searched for in vain
    reopened: str  # why a gap-fill run takes it up again
    terms: list[str]
    subsections: list[Subsection]


class Source(TypedDict, total=False):
    source_id: str
    title: str
    url: str
    publisher: str
    accessed_at: str
    published_at: str | None
    access_status: str
    content_origin: str
    source_kind: str
    stakeholder_relation: str
    question_ids: list[str]
    snapshot_path: str | None
    snapshot_sha256: str
    captured_by: str  # script, host, user or measurement
    supplied_by: Supplier  # of a local file; bundle/provenance.py says what follows from it
    public: bool  # a local file that a shared export may show
    public_url: str  # where the user says that it is published; never fetched
    short_name: str  # what the report calls it beside a page number
    renamed: bool  # the title is the author's, and a later capture leaves it
    authors: list[str]
    final_url: str
    access_note: str  # why the source is not full text, and what to try
    main_lines: list[list[int]]  # first and last line of each run of main text
    anchors: dict[str, str]  # the id in the web page of each heading, by the heading's line
    details: dict[str, str]  # arxiv_id, version, doi, original_sha256, command
    query: str
    fingerprint: str
    copy_of: str  # the source that this one copies or echoes
    orders_line: int  # the first line that seems to give a model orders
    paper_role: str  # milestone, improvement or application


class Finding(TypedDict, total=False):
    """A piece of evidence: snapshot lines, and what the model took from them."""

    finding_id: str
    source_id: str
    lines: list[int]  # first and last, counted from 1
    quote: str
    summary: str
    section_ids: list[str]  # Q1 or Q1.2
    query: str
    confidence: str
    scope: dict[str, str]
    triples: list[list[str]]
    options: list[str]  # the compared options that it is about
    key: bool  # the conclusion rests on its figure
    agrees_with: list[str]  # findings of other sources that give the same value
    result: dict[str, str]  # method, benchmark, value, model_size
    lineage: list[str]  # the earlier work that the paper builds on
    pinned: bool  # taken from a pin in the report, and gone when that goes
    round: int  # how many rounds had ended when it was noted


class KeyClaim(TypedDict, total=False):
    claim_id: str
    claim_type: str
    claim: str
    question_ids: list[str]
    source_ids: list[str]
    evidence_locator: str
    evidence_quote: str


class Query(TypedDict, total=False):
    query: str
    facet: str  # one of the shared format's eight, set when the round closes
    lookup: str  # method, author or citation, when `deep papers` ran it
    dead_end: bool
    in_sources: bool  # run by `deep find`; it spends no budget


class Round(TypedDict, total=False):
    round_id: str
    round_type: str
    focus: str
    target_question_ids: list[str]
    strategy_types: dict[str, list[str]]
    checks_completed: dict[str, list[str]]
    objects_checked: dict[str, list[str]]
    dimensions_checked: dict[str, list[str]]
    conclusion_impact: dict[str, str]
    material_findings: list[str]
    queries: list[Query]
    new_source_ids: list[str]
    new_material_findings_count: int
    digest: str  # of the hand-in that closed it, so that a repeat adds no round


class LedgerEntry(TypedDict, total=False):
    """One thing that a scan (a source's day) or an audit (a cited page) had to fetch."""

    item: str
    status: str  # ok, failed or untried
    note: str


class Conflict(TypedDict, total=False):
    """Two findings that differ on one thing, or that agree so closely that one may echo the other."""

    conflict_id: str
    finding_ids: list[str]
    values: list[str]
    suspected_echo: bool
    kind: str  # the model's ruling; absent while the conflict is open
    explanation: str


class Unknown(TypedDict, total=False):
    """A figure that was looked for and not found."""

    question_id: str
    what: str
    checked: list[str]
    measure: str
    option: str


class Segment(TypedDict):
    segment: str
    question_ids: list[str]


class Entity(TypedDict):
    name: str
    segment: str
    source_ids: list[str]


class Landscape(TypedDict, total=False):
    """The parts of a field, and who or what is in each."""

    coverage_table_section: str
    segments: list[Segment]
    entities: list[Entity]
    thin_question_ids: list[str]  # their answers cite too few sources


class Budget(TypedDict):
    searches: int
    reserved: int  # of those, kept for the counter-search
    rounds: int
    subagents: int


class Frame(TypedDict, total=False):
    request: str
    title: str
    language: str  # en or zh
    depth: str
    shape: str
    scope: str
    dates: str
    exclusions: list[str]
    options: list[str]
    planned_sources: list[str]
    stale_before: str
    expected: list[str]  # what the author thought before searching: leads to confirm or overturn
    kinds_not_found: list[str]  # of source, which the author searched for in vain
    cite: str  # numbers, ids, links or names
    fixed_sources: bool  # only the given files may be used
    words: int  # the length asked for; characters in Chinese
    reader: str
    author: str
    data_date: str
    budget: Budget
    created_at: str


class Continuation(TypedDict, total=False):
    mode: str
    frozen_question_ids: list[str]
    open_question_ids: list[str]
    to_rewrite: list[str]
    earlier: str  # the hash of the earlier record
    inherited_rounds: int
    inherited_sources: int
    aims: list[str]


class TakenOut(TypedDict):
    """Text that failed the check at delivery. It stands until its section is changed."""

    question_ids: list[str]
    section: str  # a digest of what was left of the section


class Record(TypedDict, total=False):
    schema_version: int
    deep_format: int
    profile: str  # a kind in traits.py, or the name of a custom profile
    profile_extends: str  # the kind of a custom profile
    research_status: str
    research_as_of: str
    report_sections: dict[str, str]
    questions: list[Question]
    sources: list[Source]
    key_claims: list[KeyClaim]
    research_rounds: list[Round]
    stop_decision: dict[str, Any]
    task_type: str
    landscape: Landscape
    decision_task: bool
    decision_assumptions: list[str]
    continuation: Continuation
    frame: Frame
    findings: list[Finding]
    dropped_findings: list[str]  # their ids are not used again
    pending_queries: list[Query]  # searches of the round under way
    aliases: dict[str, list[str]]
    conflicts: list[Conflict]
    unknowns: list[Unknown]
    plan_changes: list[str]
    values_in_code: list[str]  # the numbers in the report's code blocks, which its prose may name as advice
    reread: list[str]  # the line and digits of each doubted figure that the author has read again, and stands by
    workings: str  # the author's tables of inputs, and formulas
    search_limits: str  # that section of the report
    closing_note: str  # as the script last wrote it
    taken_out: list[TakenOut]
    set_aside: list[str]  # sections that lost text which failed the check
    withheld_lines: list[str]  # generated lines that failed the check, and are left out of the report
    blocked: dict[str, str]  # why, needs
    fetch_ledger: list[LedgerEntry]
    # Owned by the profile of the same name.
    survey: Survey
    scan: dict[str, Any]
    audit: dict[str, Any]


def is_users_own(source: Source) -> bool:
    """The user's material or a measurement, as against a page from the web."""
    return (
        source.get("captured_by") in ("user", "measurement")
        or source.get("content_origin") == "user_provided_material"
        or source.get("stakeholder_relation") == "user_provided"
    )


def is_abstract(source: Source) -> bool:
    return source.get("details", {}).get("format") in ("abstract", "listing")


def is_opened(source: Source) -> bool:
    return source.get("access_status") in OPENED


def is_authors_own(record: Mapping[str, object]) -> bool:
    """Whether the author owns the report's headings and order, and is held to the check at pins."""
    return record.get("deep_format") == DEEP_FORMAT


def sources_by_id(record: Record) -> dict[str, Source]:
    return {source["source_id"]: source for source in record["sources"]}


def question_ids(record: Record) -> list[str]:
    return [question["question_id"] for question in record["questions"]]


def language_of(record: Record) -> str:
    return record.get("frame", {}).get("language", "en")


def question_of(section_id: str) -> str:
    return section_id.partition(".")[0]


def title_of(question: Question) -> str:
    return question.get("title") or question["question"]


def frozen_ids(record: Record) -> list[str]:
    """The questions that a gap-fill run leaves as they were."""
    return list(record.get("continuation", {}).get("frozen_question_ids", []))


def findings_by_question(record: Record) -> dict[str, list[Finding]]:
    grouped: dict[str, list[Finding]] = {question_id: [] for question_id in question_ids(record)}
    for finding in record.get("findings", []):
        for question_id in dict.fromkeys(map(question_of, finding["section_ids"])):
            grouped.setdefault(question_id, []).append(finding)
    return grouped


def locator(finding: Finding) -> str:
    first, last = finding["lines"]
    return f"{finding['source_id']}:{first}" + (f"-{last}" if last > first else "")
