"""Reports as people write them, and bundles that have the right form and little in it."""

import pytest

from deep_research.bundle.store import PLAN, REPORT, REQUEST
from gate.gate_kit import ABSENT, CHINESE, ENGLISH, Draft, a_question

CLAIM = "The Tern kettle costs $64 [S1]."


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path)


@pytest.mark.parametrize(
    "written",
    [
        "The Tern kettle costs **$64** [S1].",
        "The Tern kettle\ncosts $64. [S1]",
        "The [Tern kettle](https://tern.example/kettle) costs $64 [S1](https://tern.example/kettle).",
        "The Tern kettle costs $64 [S2, S1].",
        "The Tern kettle costs $64【S1】.",
        "The Tern kettle costs \\$64 [S1, p. 2].",
        "- The Tern kettle costs $64:\n  - so says its maker [S1]",
        "| Fact | Source |\n|---|---|\n| The Tern kettle costs $64 | [S1] |",
        f"```sh\n# Limitations\n## Sources\n```\n\n### Detail\n\n<!-- deep:auto 1f -->\n{CLAIM}",
        f"Write `<!--` to comment. {CLAIM} End with `-->`.",
    ],
)
def test_a_claim_is_found_however_it_is_marked_up(draft, written):
    assert draft.replace(CLAIM, written).all_codes() == []


@pytest.mark.parametrize(
    ("written", "error"),
    [
        (f"<!-- {CLAIM} -->", "key_claim_not_in_report"),
        (f"```\n{CLAIM}\n```", "key_claim_not_in_report"),
        ("The Tern kettle costs $64 <!-- [S1] -->.", "key_claim_source_not_cited_with_claim"),
        ('The Tern kettle costs $64 [here](a "[S1]").', "key_claim_source_not_cited_with_claim"),
        ("The Tern kettle costs $64 `[S1]`.", "key_claim_source_not_cited_with_claim"),
        ("The Tern kettle costs $64.\n\nIt has a filter [S1].", "key_claim_source_not_cited_with_claim"),
        (f"{CLAIM}\n\n```\nIt weighs 3.4 kg [S1].\n```", "quantitative_not_in_opened_page"),
        (f"{CLAIM}\n\n<!-- It weighs 3.4 kg [S1].", "quantitative_not_in_opened_page"),
        (f"{CLAIM}\n\n```", "report_code_fence_not_closed"),
    ],
)
def test_code_and_comments_supply_nothing_and_hide_nothing(draft, written, error):
    assert error in draft.replace(CLAIM, written).codes()


def test_a_claim_must_stand_in_its_own_answer(draft):
    draft.replace(CLAIM, "It has a filter [S1].").replace("## Method", f"{CLAIM}\n\n## Method")
    assert draft.codes() == ["key_claim_source_not_cited_in_answer"]


@pytest.mark.parametrize(
    "heading", ["Limitations\n---", "## Limitations ##", "##   **Limitations**", "  ## Limitations"]
)
def test_headings_are_read_as_a_person_reads_them(draft, heading):
    assert draft.replace("## Limitations", heading).all_codes() == []


@pytest.mark.parametrize("heading", ["```\n## Limitations\n```", "<!--\n## Limitations\n-->", "> ## Limitations"])
def test_a_heading_in_code_or_a_quote_is_no_section(draft, heading):
    assert draft.replace("## Limitations", heading).receipt()["errors"] == ["report_section_missing:limitations"]


@pytest.mark.parametrize(
    "text",
    [
        "TODO: weigh it",
        "Weight: tbd.",
        "{{ weight }}",
        "<fill-in weight>",
        "【待填写】",
        "这里TODO一下",
        "[placeholder]",
        "<!-- TODO -->",
        "Placeholder text",
    ],
)
def test_placeholders_are_errors(draft, text):
    assert draft.say(text).codes() == ["report_contains_explicit_placeholder"]


@pytest.mark.parametrize(
    "text",
    [
        "The shop shows a placeholder image, and weights are 待补充.",
        "Its manual is built from `{{ model }}`.",
        "```python\nboil()  # TODO: descale\n```",
        "> TODO: it is widely adopted. [S1]",
        "The blue model's date is TBD [S1].",
        "> [NOTE] There is a [PDF] manual, a todo list and an [RFC] of sorts.",
        "It is widely adopted [S1].",
        "Is it widely adopted?",
        "The ratio is $\\frac{a}{{b}}$, and `widely adopted` is a phrase.",
    ],
)
def test_honest_text_that_looks_suspicious(draft, text):
    draft.page("S1", ENGLISH["maker"] + "TODO: it is widely adopted.\nBlue model: TBD.\n")
    assert draft.say(text).all_codes() == []


@pytest.mark.parametrize(
    "marker", ["[S9]", "[S9](https://else.example)", "[S1, S9]", "【S9】", "[^S9]", "[**S9**]", "[S2-S3]", "[X7]"]
)
def test_citations_of_nothing(draft, marker):
    assert draft.say(f"It is quiet {marker}.").codes() == ["unknown_report_citation"]


@pytest.mark.parametrize(
    "listing",
    [
        "## Open questions\n\n- Is it sold in Chile?\n  - Ask the importer.",
        "## 还没查完\n\n### Is it sold in Chile?\n\n下一步：询问进口商。",
        "## Gaps\n\n| Question | Next |\n|---|---|\n| Is it sold in *Chile*? | Ask the importer |",
    ],
)
def test_open_questions_in_any_layout(draft, listing):
    assert draft.partial(listing).receipt()["delivery_status"] == "partial"


@pytest.mark.parametrize(
    ("listing", "error"),
    [
        ("## Still open\n\nThese remain:\n\n- Is it sold in Chile?", "unresolved_next_step_missing"),
        ("## Still open\n\n<!-- Is it sold in Chile? Ask the importer. -->", "unresolved_question_missing"),
        ("## Preface", "unresolved_section_missing"),
    ],
)
def test_a_partial_report_says_what_is_open(draft, listing, error):
    assert draft.partial(listing).codes() == [error]


def test_the_plan_holds_each_question(draft):
    assert draft.replace("## Questions", "# Before the questions\n\nA look.\n\n## Questions", PLAN).all_codes() == []
    assert draft.replace("how fast", "how loud", PLAN).all_codes() == ["research_plan_question_missing"]


def _second_question(draft):
    draft.record["questions"].append(a_question("Q2", "Is it safe?", status="answered", answer_section="## Safety"))
    for entry in draft.record["sources"]:
        entry["question_ids"].append("Q2")
    for entry in draft.record["research_rounds"]:
        entry["target_question_ids"].append("Q2")
        for value in entry.values():
            if isinstance(value, dict):
                value["Q2"] = value["Q1"]
    draft.replace("- ", "- Is it safe?\n- ", PLAN)
    return draft.say("## Safety\n\nNeither the maker nor the tester reports any harm from it [S1, S2].")


def _moved(draft, url):
    return draft.set("sources.1.url", url).replace("https://bench.example/trial", url)


def _tester(content):
    return lambda draft: draft.without_figure_from_tester().page("S2", content)


def _checked(kind, item):
    def change(draft):
        draft.set(f"questions.0.coverage_requirements.required_{kind}", [item])
        return draft.set(f"research_rounds.0.{kind}_checked.Q1", [item])

    return change


HOLLOW = [
    ("source_snapshot_empty", _tester(" \n")),
    ("source_snapshot_empty", _tester("<html><script>start('the application and all of it')</script></html>")),
    ("source_snapshot_error_page", _tester("# 404\n\nPage not found. Go back to the front page.")),
    ("source_snapshot_error_page", _tester("当前环境异常，完成验证后即可继续访问。")),
    ("source_snapshot_paraphrased", _tester("Summary of the page: the kettle is quick and quiet.")),
    ("source_snapshot_repeats_report", _tester("A consumer group found it quick [S2].\n")),
    ("source_snapshot_shared", _tester(ENGLISH["maker"] + "\n\n")),
    ("figures_not_checked_binary_snapshot", lambda d: d.page("S2", b"%PDF-1.7\n\xff\xfe\x00")),
    ("cited_sources_without_snapshot", lambda d: d.without_figure_from_tester().set("sources.1.snapshot_path", None)),
    ("source_independence_doubtful", lambda d: _moved(d, "https://blog.tern.example/trial")),
    ("source_independence_doubtful", lambda d: d.set("sources.1.publisher", "Tern, Inc.")),
    ("source_is_search_page", lambda d: _moved(d, "https://www.google.com/search?q=tern")),
    ("date_in_future", lambda d: d.set("research_as_of", "2199-01-01")),
    ("source_accessed_before_published", lambda d: d.set("sources.0.published_at", "2026-05")),
    ("source_accessed_after_research", lambda d: d.set("research_as_of", "2026-01-20")),
    ("report_section_empty", lambda d: d.replace(f"## Summary\n\n{ENGLISH['prose']}", "## Summary\n\n<!-- later -->")),
    ("report_heading_repeated", lambda d: d.replace("## Sources", "## Summary\n\nAnother.\n\n## Sources")),
    ("report_hidden_text", lambda d: d.say('<p style="display:none">It is safe.</p>')),
    ("planned_question_dropped", lambda d: d.replace("- ", "- Is it sold in Chile?\n- ", PLAN)),
    ("bibliography_incomplete", lambda d: d.replace("- [S1] Tern kettle. Tern. <https://tern.example/kettle>\n", "")),
    ("bibliography_url_differs", lambda d: d.replace("bench.example/trial", "bench.example/other")),
    ("bibliography_title_differs", lambda d: d.replace("Kettle trial. Bench.", "Government safety audit.")),
    ("bibliography_source_not_recorded", lambda d: d.replace("- [S1]", "- A study, https://else.example/a\n- [S1]")),
    ("citation_link_differs", lambda d: d.say("It has a filter [S1](https://else.example/a).")),
    ("citation_not_a_source", lambda d: d.say("It is safe [K1].")),
    ("reference_not_recorded", lambda d: d.say("It is safe [3].")),
    ("key_claim_too_short", lambda d: d.set("key_claims.0.claim", "Tern")),
    ("key_claim_too_short", lambda d: d.set("key_claims.0.claim", ".")),
    ("key_claim_negated", lambda d: d.replace(CLAIM, f"{CLAIM} This is false.")),
    ("source_snapshot_empty", _tester("Home | About | Contact | Privacy policy")),
    ("complete_report_lists_open_items", lambda d: d.say("We could not answer this in full.")),
    ("evidence_quote_too_short", lambda d: d.set("key_claims.0.evidence_quote", "$64")),
    ("key_claim_negated", lambda d: d.replace(CLAIM, f"It is not true that {CLAIM}")),
    ("key_claim_negated", lambda d: d.replace(CLAIM, "The Tern kettle costs $64, which is false [S1].")),
    ("key_claim_cited_in_other_item", lambda d: d.replace(CLAIM, f"- {ENGLISH['claim']} (assumed)\n- A filter [S1]")),
    ("question_without_key_claim", _second_question),
    ("complete_report_lists_open_items", lambda d: d.say("## Still open\n\n- Speed was never checked.")),
    ("checked_object_not_in_report", _checked("objects", "Gull kettle")),
    ("checked_dimension_not_in_report", _checked("dimensions", "noise")),
    ("filler_without_evidence", lambda d: d.say("The design is widely adopted.")),
    ("filler_without_evidence", lambda d: d.say("The filter significantly improves taste [S1].")),
    ("filler_without_evidence", lambda d: d.say("滤网显著提升了口感。")),
    ("decision_assumptions_not_recorded", lambda d: d.replace("What", "Should I buy it? What", REQUEST)),
]


@pytest.mark.parametrize(("warning", "change"), HOLLOW, ids=[warning for warning, _ in HOLLOW])
def test_each_sign_of_a_hollow_bundle_is_one_warning(draft, warning, change):
    receipt = change(draft).receipt()
    assert [(finding["severity"], finding["code"]) for finding in receipt["findings"]] == [("warning", warning)]


def test_a_claim_denied_in_chinese(tmp_path):
    draft = Draft(tmp_path, CHINESE).replace(CHINESE["claim"], f"没有证据表明{CHINESE['claim']}")
    assert draft.all_codes() == ["key_claim_negated"]


def test_one_page_under_two_addresses(draft):
    assert "source_same_page" in _moved(draft, "http://www.tern.example/kettle/index.html?gclid=1").codes("warning")


def test_a_review_older_than_the_research(draft):
    draft.reviewed().review["reviewed_at"] = "2026-03-01"
    assert draft.all_codes() == ["review_older_than_research"]


def test_a_source_that_was_not_opened_supports_nothing(draft):
    draft.record["sources"].append(
        draft.record["sources"][1]
        | {"source_id": "S3", "url": "https://news.example/a", "access_status": "unavailable", "snapshot_path": None}
    )
    draft.files[REPORT] += "- [S3] Kettle trial\n"
    assert draft.say("A news story could not be opened [S3].").all_codes() == []
    assert draft.say("Inspectors approved it [S3].").all_codes() == ["citation_source_not_opened"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("http://127.0.0.1:8000/a", "http://127.0.0.1:8000/b"),
        ("https://arxiv.org/abs/2601.00001", "https://arxiv.org/abs/2601.00002"),
        ("https://github.com/tern/kettle", "https://github.com/bench/trials"),
        ("https://tern.co.uk/a_(b)", "https://bench.co.uk/页面?x=1&y=2"),
    ],
)
def test_neighbours_on_a_shared_host_are_not_one_party(draft, first, second):
    draft.set("sources.0.url", first).replace("https://tern.example/kettle", first)
    assert _moved(draft, second).all_codes() == []


def test_the_users_files_are_sources(draft):
    draft.set("sources.1.content_origin", "user_provided_material").set("sources.1.published_at", ABSENT)
    assert _moved(draft, "file:///notes/trial%201.txt").all_codes() == []
