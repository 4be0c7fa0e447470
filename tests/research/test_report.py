import json
import re

import pytest

from deep_research.bundle.store import Bundle
from deep_research.core.errors import InputError
from deep_research.gate.validate import validate_bundle
from deep_research.research.frame.continuation import start_gap_fill
from deep_research.research.frame.framing import create_bundle
from deep_research.research.noting.notes import take_note
from deep_research.research.writing.report import patch_report
from deep_research.workflow.checking import settle_and_validate
from deep_research.workflow.delivery import deliver
from loop_kit import COUNTER, WORDS, Run

AWKWARD = """# Notes [S9] {{title}}
TODO: fix the <script>alert(1)</script> widget, see [S7] and 【S8】 for 73.6% of `cases
## Sources
```
| Plan | Price |
| --- | --- |
| Team | $199 |
<!-- deep:auto 12345678 -->
===
"""


def section(report, heading):
    return report[report.index(heading) :].split("\n## ")[0]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_bundle_is_valid_from_its_first_moment(tmp_path, language):
    frame = {key: WORDS[language][key] for key in ("request", "questions")}
    bundle = create_bundle(frame | {"assumptions": ["The budget is $800"], "scope": "Plans under 2 TB"}, tmp_path)
    receipt = validate_bundle(bundle.folder)
    assert (receipt["errors"], receipt["delivery_status"]) == ([], "partial")
    assert bundle.read("final_report.md").split("\n## ")[1].startswith(("Still open", "还没查完"))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_finished_report_earns_no_warning(tmp_path, language):
    receipt = validate_bundle(Run(tmp_path, language).finish().bundle.folder)
    assert [found for found in receipt["findings"] if found["code"] != "report_brief_for_question_count"] == []


def test_quoted_page_text_stays_text(tmp_path):
    run = Run(tmp_path)
    run.add({"https://odd.example/a b[1]": AWKWARD})
    run.note(findings=[{"at": "S4:1-9", "for": "Q1"}, {"at": "S4:7", "for": "Q2"}])
    assert deliver(run.bundle).receipt["delivery_status"] == "partial"
    assert "$199" in run.report
    assert "<script>" not in run.report.replace("\\<", "")
    before = run.report
    settle_and_validate(run.bundle)
    assert run.report == before


def test_edits_by_hand_are_kept_wherever_they_are(tmp_path):
    run = Run(tmp_path).finish()
    edited = run.report.replace("\n## Sources", "\nAdded below the generated line.\n\n## Sources")
    edited = edited.replace("are my own.", "are mine, and no page is true.") + "\n## Appendix\n\nMine.\n"
    run.bundle.path("final_report.md").write_bytes(b"\xef\xbb\xbf" + edited.replace("\n", "\r\n").encode())
    run.find("S2:3", "Q2", "rival")
    for text in ("Added below the generated line.", "page is true", "## Appendix", "## Sources\n", "- [S1]"):
        assert run.report.count(text) == 1
    assert run.label() == "complete_draft"


def test_a_patch_changes_one_place_once(tmp_path):
    run = Run(tmp_path).finish()
    for _ in range(2):
        with run.bundle.edit() as record:
            problems = patch_report(
                run.bundle, record, {"an  outside": "an outside lab's", "$49": "$4", "nowhere": "xyzzy"}
            )
    assert run.report.count("lab's") == 1
    assert ["occurs 2 times" in problems[0], "not in the text" in problems[1]] == [True, True]


@pytest.mark.parametrize(
    ("text", "advice"),
    [("Just prose.", "no section"), ("## Q9: x\n\nText.", "no question Q9"), ("## Q1\n```\nx", "never closed")],
)
def test_unusable_text_is_refused(tmp_path, text, advice):
    with pytest.raises(InputError, match=advice):
        Run(tmp_path).write(text)


def test_deliver_sets_failing_text_aside_and_it_can_be_mended(tmp_path):
    run = Run(tmp_path).finish()
    good = "The Pro plan costs $49 per month and includes 500 GB of storage [S1]."
    run.write(
        f"## Q1: Price\n\n{good}\n\nThe Team plan costs $777 [S1].\n\n| Plan | Under $888 |\n| - | - |\n| Pro | yes |"
    )
    delivery = deliver(run.bundle)
    assert delivery.receipt["delivery_status"] == "partial" and "$777" in delivery.set_aside[0]
    assert (
        good in run.report
        and "777" not in run.report
        and "| Pro | yes |" in run.report
        and "set_aside.md" in run.report
    )
    assert run.step == "mend"
    assert "The Team plan costs $777 [S1]." in run.bundle.read("set_aside.md")
    run.write(f"## Price\n\n{good}")
    assert run.label() == "complete_draft"


def test_deliver_does_not_hide_a_changed_snapshot(tmp_path):
    run = Run(tmp_path).finish()
    before = run.report
    run.bundle.write("snapshots/S1.md", "The Pro plan costs $4.")
    assert deliver(run.bundle).receipt["delivery_status"] == "invalid"
    assert run.report == before


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_gap_fill_keeps_answers_byte_for_byte_and_can_complete(tmp_path, language):
    run = Run(tmp_path / "first", language).finish()
    heading = run.record["questions"][0]["answered_in"][0]
    earlier, hashes, kept = run.bundle, run.bundle.candidate_hashes(), section(run.report, heading)
    run.bundle = start_gap_fill(earlier, tmp_path / "second", {"Q2": "A newer test is out"})
    assert (run.step, run.label()) == ("note", "partial")
    run.add(
        {"https://new.example/": "# New test\nIn the second year, too, Acme reached 99.2% uptime in all regions.\n"}
    )
    run.find("S4:2", "Q2", "uptime")
    run.note(round={"type": "main"})
    run.note(round={"type": "gap"})
    assert "not been run before" in take_note(run.bundle, COUNTER).refused[0]
    run.note(round={"type": "counter", "queries": ["acme downtime"], "changed": []})
    with pytest.raises(InputError, match="kept as it was"):
        run.write()
    run.write("## Summary\n\nStill fine.\n\n## Q2: Again\n\nTwo tests found that Acme reached 99.2% uptime [S2][S4].")
    assert run.label() == "complete_draft"
    assert section(run.report, heading) == kept and earlier.candidate_hashes() == hashes
    assert re.search(r"- \[S4\] .* \((?:new|新)\)\n", run.report)


def test_another_tools_bundle_is_never_rewritten_but_can_be_continued(tmp_path):
    run = Run(tmp_path / "theirs").finish()
    record = {
        key: value for key, value in run.record.items() if key not in ("frame", "findings", "deep_format", "profile")
    }
    run.bundle.write("research_record.json", json.dumps(record))
    hashes = run.bundle.candidate_hashes()
    assert deliver(run.bundle).receipt["delivery_status"] == "complete_draft"
    with pytest.raises(InputError, match="--from"):
        run.note(findings=[])
    later = start_gap_fill(Bundle.open(run.bundle.folder), tmp_path / "ours", {}, ["Is Acme sold in Brazil?"])
    assert validate_bundle(later.folder)["errors"] == []
    assert "costs $49 per month" in later.read("final_report.md") and run.bundle.candidate_hashes() == hashes


@pytest.mark.parametrize("title", ["Q1 2026 results", "Sources", "What does Acme Pro cost?"])
def test_a_title_is_never_taken_for_a_section(tmp_path, title):
    run = Run(tmp_path, title=title).finish()
    assert run.report.startswith(f"# {title}\n\n## Summary") and run.label() == "complete_draft"


@pytest.mark.parametrize("details", [{}, {"access_status": "substantive_sections", "details": {"format": "abstract"}}])
def test_the_closing_note_names_what_was_only_an_abstract(tmp_path, details):
    run = Run(tmp_path)
    run.add(
        {
            f"https://{name}.example/": f"# {name}\nThe {name} team found Acme steady.\n"
            for name in ("ant", "bee", "cat")
        },
        **details,
    )
    run.write("## Q2\n\nThree teams found that Acme is steady under a heavy load [S4][S5][S6].")
    assert ("Only the abstract was read: 3 of 3 sources" in run.report) == bool(details)
    assert run.report.count("(abstract only)") == 3 * bool(details)


def test_the_authors_own_test_is_named_and_earns_no_high_confidence(tmp_path):
    run = Run(tmp_path).finish()
    probe = {"captured_by": "measurement", "details": {"command": "probe `acme` 99"}}
    run.add({"file:///test.txt": "Our probe found Acme up on every try.\n"}, **probe)
    run.write("## Q2: Reliability\n\nOur own probe found Acme up on every try [S4:1]. Confidence: high.")
    assert "`probe 'acme' 99` [test.txt](snapshots/S4.md)" in run.report
    assert "confidence_not_earned" in validate_bundle(run.bundle.folder)["warnings"]
    run.write("## Q2: Reliability\n\nAcme reached 99.2% uptime in an outside test [S2:2]. Confidence: high.")
    assert validate_bundle(run.bundle.folder)["warnings"] == []


@pytest.mark.parametrize(("language", "wanted"), [("en", "search for anything newer."), ("zh", "查找更新的资料。")])
def test_an_open_question_names_the_check_that_is_missing(tmp_path, language, wanted):
    run = Run(tmp_path, language, stale_before="2020").gather()
    run.note(round={"type": "counter", "queries": ["complaints"], "changed": [], "checks": ["counterevidence"]})
    run.write()
    assert wanted in run.report
