"""Each rule of the record and the review, by breaking one thing and expecting one error."""

import json

import pytest

from deep_research.bundle.store import CLAIM_REVIEW, PLAN, RECORD, REPORT
from gate.gate_kit import ABSENT, CHINESE, ENGLISH, Draft, a_round, put

NEEDS = "questions.0.coverage_requirements"
LAST = "research_rounds.2"
CONFLICT = {"question_id": "Q1", "conflict": "Two prices.", "current_evidence": "Both pages.", "next_step": "Ask."}


@pytest.fixture(params=[ENGLISH, CHINESE], ids=["en", "zh"])
def either(request, tmp_path):
    return Draft(tmp_path, request.param)


def test_a_sound_bundle_has_no_findings(either):
    receipt = either.receipt()
    assert (receipt["delivery_status"], receipt["findings"]) == ("complete_draft", [])
    assert either.reviewed().receipt()["delivery_status"] == "reviewed_pass"


@pytest.mark.parametrize(
    ("path", "value", "error"),
    [
        ("schema_version", "2", "schema_version_invalid:expected_2"),
        ("research_status", "Complete", "research_status_invalid"),
        ("research_as_of", "2026-02-30", "research_as_of_invalid"),
        ("report_sections", None, "report_sections_missing"),
        ("report_sections.limitations", "## Caveats", "report_section_missing:limitations"),
        ("questions", [], "questions_missing"),
        ("questions.0", "Q1", "question_not_object:0"),
        ("questions.0.question_id", 1, "question_id_missing:0"),
        ("questions.0.question", None, "question_text_missing:Q1"),
        ("questions.0.status", "done", "question_status_invalid:Q1:field=status:allowed=answered|"),
        ("questions.0.status", "partially_answered", "complete_question_not_answered:Q1"),
        ("questions.0.answer_section", "## Elsewhere", "question_answer_section_missing:Q1"),
        ("questions.0.answer_section", "# Tern", "question_answer_section_invalid:Q1"),
        (NEEDS, ABSENT, "question_coverage_requirements_missing:Q1"),
        (f"{NEEDS}.required_checks", [], "question_required_checks:Q1_empty"),
        (f"{NEEDS}.required_checks", ["omission_scan"], "question_required_checks:Q1_empty"),
        (f"{NEEDS}.required_checks", ["freshness"] * 2, "question_required_checks:Q1_duplicate"),
        (f"{NEEDS}.required_checks", ["taste"], "question_required_checks:Q1_invalid:taste:allowed="),
        (f"{NEEDS}.required_checks", ["counterevidence"], "question_checks_not_completed:Q1:counterevidence"),
        (f"{NEEDS}.independent_evidence_required", "true", "question_independent_requirement_invalid:Q1"),
        (f"{NEEDS}.required_source_kinds", ["journalism"], "question_source_kinds_not_covered:Q1:journalism"),
        (f"{NEEDS}.required_objects", ["Gull"], "question_objects_not_checked:Q1:Gull"),
        (f"{NEEDS}.required_dimensions", ["noise"], "question_dimensions_not_checked:Q1:noise"),
        ("sources", {}, "sources_missing"),
        ("sources.1", None, "source_not_object"),
        ("sources.1.source_id", "S1", "duplicate_source_id:S1"),
        ("sources.1.source_id", "s2", "source_id_invalid:s2"),
        ("sources.0.title", None, "source_field_missing:S1:title"),
        ("sources.0.url", "https://tern.example:99999/", "source_url_invalid:S1"),
        ("sources.0.url", "file:///prices.txt", "source_url_invalid:S1"),
        ("sources.1.url", "HTTPS://me@Tern.example:443/kettle/?utm_source=x#top", "duplicate_source_url:S1:S2"),
        ("sources.0.accessed_at", "2026/03/02", "source_accessed_at_invalid:S1"),
        ("sources.0.published_at", "2026", "source_published_at_invalid:S1"),
        ("sources.0.access_status", "skimmed", "source_access_status_invalid:S1"),
        ("sources.0.content_origin", "search_result", "source_origin_invalid:S1"),
        ("sources.0.source_kind", "benchmark", "source_kind_invalid:S1"),
        ("sources.1.stakeholder_relation", "neutral", "source_stakeholder_relation_invalid:S2"),
        ("sources.1.stakeholder_relation", "unknown", "question_independent_evidence_missing:Q1"),
        ("sources.0.question_ids", "Q1", "source_question_ids_missing:S1"),
        ("sources.0.question_ids", [1], "source_question_id_invalid:S1"),
        ("sources.0.question_ids", ["Q7"], "source_unknown_question:S1:Q7"),
        ("sources.0.snapshot_path", "../S1.md", "source_snapshot_outside_bundle:S1"),
        ("sources.0.snapshot_path", "C:\\pages\\S1.md", "source_snapshot_outside_bundle:S1"),
        ("sources.0.snapshot_path", "snapshots", "source_snapshot_missing:S1:snapshots"),
        ("sources.0.snapshot_path", "a\0b", "source_snapshot_missing:S1"),
        ("sources.0.snapshot_path", REPORT, "researcher_authored_snapshot:S1"),
        ("sources.0.snapshot_sha256", "0" * 64, "source_snapshot_sha_mismatch:S1"),
        ("key_claims", [], "complete_key_claims_missing"),
        ("key_claims.0.claim_id", "S2", "id_namespace_collision:source_claim:S2"),
        ("key_claims.0.claim_type", "opinion", "key_claim_type_invalid:K1"),
        ("key_claims.0.claim_type", "risk", "key_claim_independent_evidence_missing:K1"),
        ("key_claims.0.claim", "The kettle whistles sweetly", "key_claim_not_in_report:K1"),
        ("key_claims.0.question_ids", [], "key_claim_question_ids_missing:K1"),
        ("key_claims.0.source_ids", ["S1", "S8"], "key_claim_unknown_source:K1:S8"),
        ("key_claims.0.source_ids", ["S1", "S2"], "key_claim_source_not_cited_with_claim:K1:S2"),
        ("key_claims.0.evidence_quote", ["a"], "quantitative_evidence_quote_missing:K1"),
        ("research_rounds.1.round_id", "R1", "duplicate_research_round_id:R1"),
        ("research_rounds.1.round_type", "survey", "research_round_type_invalid:R2"),
        ("research_rounds.1", ABSENT, "research_round_question_not_covered:Q1:coverage_gap_check"),
        (LAST, ABSENT, "research_round_type_missing:adversarial_saturation_check"),
        (f"{LAST}.target_question_ids", ["Q1", "Q7"], "research_round_unknown_question:R3:Q7"),
        (f"{LAST}.objects_checked", [], "research_round_objects_checked_invalid:R3"),
        (f"{LAST}.objects_checked", {}, "research_round_objects_checked_missing_question:R3:Q1"),
        (f"{LAST}.strategy_types.Q1", [], "research_round_strategy_types:R3:Q1_empty"),
        (f"{LAST}.strategy_types.Q1", ["user_material"], "question_saturation_strategy_not_adversarial:Q1"),
        ("research_rounds.0.strategy_types.Q1", ["counterevidence"], "question_saturation_strategy_not_distinct:Q1"),
        (f"{LAST}.conclusion_impact.Q1", "narrowed", "question_not_saturated:Q1:narrowed"),
        (f"{LAST}.conclusion_impact.Q1", ["none"], "research_round_conclusion_impact_invalid:R3:Q1"),
        ("stop_decision", ABSENT, "stop_decision_missing"),
        ("stop_decision.status", "partial", "stop_decision_status_mismatch"),
        ("stop_decision.coverage_complete", False, "stop_coverage_complete_mismatch"),
        ("stop_decision.unchecked_objects", {"Q1": ["Gull"]}, "stop_unchecked_objects_mismatch"),
        ("stop_decision.unchecked_objects", {"Q1": []}, "stop_unchecked_objects:Q1_empty"),
        ("stop_decision.missing_independent_evidence", ["Q1"], "stop_missing_independent_evidence_mismatch"),
        ("stop_decision.unresolved_high_priority_conflicts", [CONFLICT], "complete_coverage_not_closed"),
        ("stop_decision.remaining_high_priority_gaps", ["x"], "complete_high_priority_gaps_not_closed"),
        ("stop_decision.premature_stop_checks.time_limit_used", True, "complete_premature_stop:time_limit_used"),
        ("stop_decision.premature_stop_checks.tired", False, "premature_stop_checks_keys_invalid"),
        ("stop_decision.adequacy_rationale", None, "stop_adequacy_rationale_missing"),
        ("decision_task", "true", "decision_task_invalid"),
        ("decision_task", True, "decision_assumptions_missing"),
        ("continuation", [], "continuation_not_object"),
        ("continuation", {"mode": "gap_fill"}, "continuation_section_missing"),
        ("profile", "ask", "profile_never_complete"),
        ("profile", "scan", "fetch_ledger_missing"),
    ],
)
def test_one_fault_gives_one_error(either, path, value, error):
    receipt = either.set(path, value).receipt()
    assert [found[: len(error)] for found in receipt["errors"]] == [error]
    assert receipt["delivery_status"] == "invalid"


def test_a_finding_points_at_the_line_of_the_value(tmp_path):
    (finding,) = Draft(tmp_path).set("sources.1.source_kind", "blog").receipt()["findings"]
    assert '"blog"' in (tmp_path / RECORD).read_text().split("\n")[finding["line"] - 1]
    assert '"blog"' in finding["message"]
    assert "journalism" in finding["fix"]


def test_rounds_must_come_in_order_and_end_quietly(tmp_path):
    draft = Draft(tmp_path)
    rounds = draft.record["research_rounds"]
    rounds.append(a_round("R4", "main_research", "primary_sources", "changed"))
    assert draft.codes() == ["question_changed_after_saturation"]
    rounds[:] = [rounds[1], rounds[0], rounds[2]]
    assert draft.codes() == ["research_round_order_invalid"]


def test_synonyms_are_read_and_listed(tmp_path):
    draft = (
        Draft(tmp_path).set("key_claims.0.claim_type", "calculation").set(f"{LAST}.conclusion_impact.Q1", "unchanged")
    )
    draft.set(f"{NEEDS}.required_checks", ["freshness", "omission_scan"]).set("sources.0.source_kind", "official")
    receipt = draft.receipt()
    assert receipt["errors"] == []
    assert receipt["checks"]["normalizations"] == [
        "Q1.required_checks:removed_non_check:omission_scan",
        "sources[0].source_kind:official->official_document",
        "key_claims[0].claim_type:calculation->quantitative",
        "R3.conclusion_impact.Q1:unchanged->none",
    ]


def test_an_object_of_the_wrong_kind_is_one_fault(tmp_path):
    draft = Draft(tmp_path)
    draft.record = {"title": "Something else"}
    (finding,) = draft.receipt()["findings"]
    assert "lacks the keys schema_version, research_status" in finding["message"]


def test_blocked_research_must_list_its_computed_gaps(tmp_path):
    draft = Draft(tmp_path).set("research_status", "blocked").set("research_rounds", [])
    stop = draft.record["stop_decision"]
    stop.update(status="blocked", blocking_conditions="No network.", unblock_requirements="Allow it.")
    fixes = {finding["code"]: finding["fix"] for finding in draft.receipt()["findings"]}
    assert '{"Q1": ["freshness"]}' in fixes["stop_unchecked_required_checks_mismatch"]
    stop.update(unchecked_required_checks={"Q1": ["freshness"]}, coverage_complete=False)
    assert draft.receipt()["delivery_status"] == "blocked"
    stop["remaining_high_priority_gaps"] = [{**CONFLICT, "gap": "No search.", "gap_type": "x", "missing_items": ["a"]}]
    assert draft.codes() == ["blocked_gap_type_invalid"]


@pytest.mark.parametrize(
    ("profile", "status", "label"),
    [
        ("scan", "ok", "complete_draft"),
        ("scan", "failed", "invalid"),
        ("audit", "failed", "complete_draft"),
        ("audit", "untried", "invalid"),
    ],
)
def test_scans_and_audits_are_complete_when_their_fetches_are(tmp_path, profile, status, label):
    draft = Draft(tmp_path).set("profile", profile).set("fetch_ledger", [{"item": "Monday", "status": status}])
    receipt = draft.set("research_rounds", []).set("key_claims", []).receipt()
    assert (receipt["delivery_status"], receipt["profile"]) == (label, profile)


def test_a_decision_writes_its_assumptions_down(tmp_path):
    draft = Draft(tmp_path).set("decision_task", True).set("decision_assumptions", ["The water is soft"])
    assert draft.codes() == ["decision_assumptions_section_missing"]
    assert draft.say("## Assumptions\n\n- None at all.").codes() == ["decision_assumption_not_written"]
    assert draft.replace("None at all", "The water is **soft**").codes() == []


def test_a_follow_up_may_close_its_gaps(tmp_path):
    draft = Draft(tmp_path).set(
        "continuation", {"mode": "gap_fill", "frozen_question_ids": [], "open_question_ids": ["Q1"]}
    )
    assert draft.say("## Gaps to fill\n\n- Something else.").codes() == ["continuation_open_question_not_listed"]
    assert draft.replace("Something else.", ENGLISH["question"]).codes() == []


@pytest.mark.parametrize(
    ("path", "value", "error"),
    [
        ("verdict", "PASS", "review_verdict_invalid"),
        ("verdict", "fail", "review_fail_without_blocker_or_major"),
        ("independence_basis", "self", "review_independence_basis_invalid"),
        ("reviewed_at", "today", "reviewed_at_invalid"),
        ("candidate_files_modified", 0, "review_candidate_files_modified_not_false"),
        ("candidate_file_sha256", {}, "review_candidate_hash_mismatch:request_snapshot.md"),
        ("counts.minor", True, "review_count_invalid:minor"),
        ("counts.minor", 3, "review_count_mismatch:minor"),
        ("findings.0.severity", "nit", "review_finding_severity_invalid:0"),
        ("question_coverage", [], "review_question_not_covered:Q1"),
        ("question_coverage.0.question_id", "Q4", "review_unknown_question:Q4"),
        ("question_coverage.0.status", "partial", "review_pass_question_not_complete"),
        ("critical_claim_checks.0.notes", None, "review_claim_notes_missing:K1"),
        ("critical_claim_checks.0.status", "uncertain", "review_pass_claim_not_verified"),
        ("sampled_fact_checks", [], "review_sampled_fact_checks_or_reason_missing"),
        ("sampled_fact_checks.0.status", "failed", "review_pass_sampled_fact_not_verified"),
        ("depth_assessment", "insufficient", "review_pass_depth_insufficient"),
        ("premature_stop", True, "review_pass_premature_stop"),
        ("saturation_check_credible", "yes", "review_saturation_check_credible_invalid"),
        ("omitted_objects", ["Gull"], "review_pass_omitted_objects"),
        ("planted_errors", {"planted": 2, "caught": 1}, "review_pass_missed_planted_error"),
    ],
)
def test_one_fault_in_a_review_gives_one_error(tmp_path, path, value, error):
    draft = Draft(tmp_path).reviewed()
    put(draft.review, path, value)
    assert draft.receipt()["errors"] == [error]


def test_a_review_holds_only_for_the_files_that_it_judged(tmp_path):
    draft = Draft(tmp_path).reviewed()
    draft.files[PLAN] += "\nAn afterthought.\n"
    assert draft.receipt()["errors"] == [f"review_candidate_hash_mismatch:{PLAN}"]


def test_a_failed_review_is_a_label_and_a_partial_cannot_pass(tmp_path):
    draft = Draft(tmp_path / "complete").reviewed()
    draft.review.update(verdict="fail", counts={"blocker": 0, "major": 1, "minor": 0})
    put(draft.review, "findings.0.severity", "major")
    assert draft.receipt()["delivery_status"] == "reviewed_fail"
    assert "incomplete_research_cannot_review_pass" in Draft(tmp_path / "partial").partial().reviewed().codes()


def test_the_claim_review_shows_while_it_is_current(tmp_path):
    draft = Draft(tmp_path).partial()
    hashes = draft.receipt()["checks"]["candidate_file_sha256"]
    draft.files[CLAIM_REVIEW] = json.dumps(
        {"candidate_file_sha256": hashes, "summary": {"claims": 2}, "finished": True}
    )
    receipt = draft.receipt()
    assert (receipt["delivery_status"], receipt["claim_review"]["summary"]) == ("partial", {"claims": 2})
    receipt = draft.say("It is blue.").receipt()
    assert (receipt["delivery_status"], receipt["claim_review"]) == ("partial", {"status": "stale"})
