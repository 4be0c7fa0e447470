"""Honest wording that must pass in silence, and look-alikes that must not."""

import pytest

from deep_research.bundle.store import PLAN, REQUEST
from gate.gate_kit import CHINESE, Draft

UNCITED, MISSING = "quantitative_uncited", "quantitative_not_in_opened_page"
PAGE = """# Tern kettle

The Tern kettle costs $64 and ships with a filter. The Gull costs $83.
Days from order to delivery, over all the shops that we supply: median 14.5, max 61
The panel has a 1.2GHzM7 chip. A household may order at most 35 filters.
Ratings were 71.48 and 52.10. Of the buyers, 91.5% kept a Tern and 88.2% a Gull.
We present the Tern Grand, a large Steel kettle that has sold 4,100 units and 3,300 filters.
Sales of the Tern Mini were 2,700 units. It is between 10 and 20 times quieter.

| Finder | Recall | Recall@20 |
| --- | --- | --- |
| Heron | 0.2113 | 0.1876 |
| Avocet | 0.6402 | 0.5597 |
"""
TABLE = "| Kettle | Price |\n|---|---|\n| Gull | {} |"


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path).page("S1", PAGE)


@pytest.mark.parametrize(
    "text",
    [
        "Delivery took a median of 14.5 days [S1].",
        "The chip runs at 1.2 GHz [S1].",
        "The gap is 19.38 percentage points (calculated: 71.48 − 52.10) [S1].",
        "The gap is 3.3 points (calculated: 91.5% − 88.2%) [S1].",
        "That is the whole gap (calculated: 71.48 − 52.10 = 19.38) [S1].",
        "The Gull is $19 dearer (calculated as $83 - $64) [S1].",
        "A dozen cost $768 ($64 × 12) [S1].",
        "A dozen cost $64 × 12 = $768 [S1].",
        "| Finder | Recall in top 100 |\n|---|---|\n| Heron | low |",
        "Support is 24/7 and the app runs on x86-64.",
        "No 95% confidence interval is given.",
        "It runs on Ubuntu 22.04 and IEEE 802.11, like the 2019 models.",
        "Its recall was 64.0% against Heron's 21.1% [S1].",
        "It found more papers than Heron: recall in the top 20 was 56.0% [S1].",
        "Recall in the top 20 went from 18.76% for Heron to 55.97% [S1].",
        "Avocet's recall rose from 21.1% to 64.0% [S1].",
        "| Finder | Avocet |\n|---|---|\n| Recall | 64.0% against 21.1% [S1] |",
        "| Kettle | Sold |\n|---|---|\n| Tern Grand | 4,100 / 3,300 [S1] |",
        "It is 10–20× quieter [S1].",
        "A household may order no more than 35 filters [S1].",
        f"The maker lists these prices [S1]:\n\n{TABLE.format('$83')}",
        f"These are list prices [S1].\n\n{TABLE.format('$83')}",
        f"{TABLE.format('$83')}\n\nSource: [S1]",
        "The maker lists two [S1]:\n\n- the Tern at $64\n- the Gull at $83",
    ],
)
def test_honest_wording_earns_no_finding(draft, text):
    assert draft.say(text).all_codes() == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Delivery took a median of 14.5 weeks [S1].", MISSING),
        ("The chip runs at 1.2 MHz [S1].", MISSING),
        ("The gap is 18.38 percentage points (calculated: 71.48 − 52.10) [S1].", "quantitative_calculation_wrong"),
        ("That is the whole gap (calculated: 71.48 − 52.10 = 18.38) [S1].", "quantitative_calculation_wrong"),
        ("A dozen cost $786 ($64 × 12) [S1].", MISSING),
        ("A dozen cost $65 × 12 = $780 [S1].", MISSING),
        ("It reached MMLU 79.5.", UNCITED),
        ("It reached Sharpe 2.41.", UNCITED),
        ("Tern has 2048 staff.", UNCITED),
        ("公司共有2000名员工。", UNCITED),
        ("Heron's recall was 64.0% [S1].", "figure_misplaced"),
        ("Avocet's recall in the top 20 was 64.0% [S1].", "figure_misplaced"),
        ("A household may order at least 35 filters [S1].", "figure_misplaced"),
        ("The Gull does not cost $83 [S1].", "figure_misplaced"),
        (f"The maker lists these prices [S1]:\n\n{TABLE.format('$38')}", MISSING),
        (f"The maker lists these prices [S1]:\n\n{TABLE.format('17')}", MISSING),
        (f"The Tern is $64 [S1].\n\n{TABLE.format('$83')}", UNCITED),
        (f"These are list prices [S1].\n\n### Others\n\n{TABLE.format('$83')}", UNCITED),
        ("The maker lists two [S1]:\n\n- the Tern\n\nThe Gull is $83.", UNCITED),
        ("blah " * 30, "report_padding"),
        ("a" * 80, "report_padding"),
        ("啊" * 40, "report_padding"),
        ("The kettle is a kettle for water. " * 5, "report_padding"),
        ("It is the safest [citation needed].", "report_dummy_text"),
    ],
)
def test_look_alikes_are_caught(draft, text, code):
    assert draft.say(text).all_codes() == [code]


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("The Gull costs $83, within your $90 budget [S1].", []),
        (f"These are list prices [S1].\n\n{TABLE.format('$83')}\n| Budget | $90 |", []),
        ("The Gull costs $90 [S1].", [MISSING]),
    ],
)
def test_the_users_figure_may_stand_beside_a_citation_if_named_as_theirs(draft, text, codes):
    draft.files[REQUEST] += "I can spend $90.\n"
    assert draft.say(text).all_codes() == codes


def test_the_method_counts_its_own_work_but_not_people(draft):
    draft.replace("## Method\n\n", "## Method\n\nWe skimmed 45 listings and surveyed 85 customers. ")
    assert draft.receipt()["errors"] == [f"{UNCITED}:## Method:0:85"]


@pytest.mark.parametrize(
    ("asked", "is_dropped"),
    [
        ("Also: is it sold in Peru?", True),
        ("Does it survive dishwashers?", True),
        ("Find out whether limescale voids warranties.", True),
        ("Could you write it in English?", False),
        ("I live in Peru.", False),
        ("它在秘鲁有售吗？", False),
    ],
)
def test_a_question_that_is_only_in_the_request(draft, asked, is_dropped):
    draft.files[REQUEST] += f"\n{asked}\n"
    assert draft.all_codes() == ["requested_question_dropped"] * is_dropped


def test_a_chinese_question_that_is_only_in_the_request(tmp_path):
    draft = Draft(tmp_path, CHINESE)
    draft.files[REQUEST] += "\n另外，它在秘鲁有保修吗？\n"
    assert draft.all_codes().count("requested_question_dropped") == 1


@pytest.mark.parametrize(
    ("note", "is_change"),
    [
        ("A recall notice that overturns the conclusion", True),
        ("The price rose last week", True),
        ("发现召回公告，推翻了原有结论", True),
        ("Nothing changed the conclusion", False),
        ("A second shop confirms the price", False),
        ("F12", False),
    ],
)
def test_a_quiet_round_whose_notes_tell_of_a_change(draft, note, is_change):
    draft.set("research_rounds.2.material_findings", [note])
    assert draft.all_codes() == ["quiet_round_reports_change"] * is_change


def test_complete_research_that_ran_out_of_time(draft):
    assert draft.set("stop_decision.adequacy_rationale", "We ran out of time.").all_codes() == [
        "stop_reason_is_a_limit"
    ]


def test_an_empty_section_of_the_plan(draft):
    draft.files[PLAN] = draft.files[PLAN].rpartition("- ")[0]
    assert draft.all_codes() == ["research_plan_section_empty"]


def test_a_snapshot_that_is_the_reports_sentence(draft):
    assert draft.page("S2", draft.words["timing"] + ".").all_codes() == ["source_snapshot_repeats_report"]


def test_a_claim_marked_verified_that_the_notes_say_was_not(draft):
    draft.reviewed().review["critical_claim_checks"][0]["notes"] = "Could not verify it."
    assert draft.all_codes() == ["review_notes_contradict_status"]


def test_a_timestamp_may_have_a_space_for_its_t(draft):
    assert draft.set("sources.0.accessed_at", "2026-03-02 09:30:00").all_codes() == []
