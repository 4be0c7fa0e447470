"""The author owns the report, and nothing that anyone wrote is lost."""

import json
import random
import shutil

import pytest
from markdown_it import MarkdownIt

from deep_research.bundle.store import Bundle
from deep_research.evidence.claims import claims_of, is_background
from deep_research.evidence.places import address_at
from deep_research.gate.validate import validate_bundle
from deep_research.research.phrases import Phrases
from deep_research.research.writing.report import patch_report
from deep_research.text.statements import statements
from deep_research.workflow.checking import settle_and_validate
from deep_research.workflow.delivery import deliver
from loop_kit import PAGES, Run
from support import ROOT, deep

REPORT = """# Acme Pro, in short

## Take it

It is cheap at $49 a month, and steady.

## Price and uptime {Q1,Q2}

The Pro plan costs $49 per month [S1:2]. It can be cancelled at any time [S1:3].

In an outside test Acme reached 99.2% uptime [S2:2].

## Open questions

Whether it is as steady in Asia.
"""


@pytest.fixture
def run(tmp_path):
    run = Run(tmp_path / "bundle")
    run.note(counter={"queries": ["acme outage complaints"], "changed": []})
    run.write(REPORT)
    return run


def edit(run, old, new):
    assert old in run.report
    run.bundle.path("final_report.md").write_text(run.report.replace(old, new, 1), encoding="utf-8")
    return settle_and_validate(run.bundle)


def test_the_headings_and_their_order_are_the_authors(run):
    headings = [line for line in run.report.split("\n") if line.startswith("## ")]
    assert headings == ["## Take it", "## Price and uptime", "## Open questions", "## Sources"]
    assert [question["answered_in"] for question in run.record["questions"]] == [["## Price and uptime"]] * 2
    receipt = validate_bundle(run.bundle.folder)
    assert (receipt["delivery_status"], receipt["findings"]) == ("complete_draft", [])


def test_other_validators_find_a_heading_of_its_own_for_each_part(run):
    named = [*run.record["report_sections"].values(), *(q["answer_section"] for q in run.record["questions"])]
    assert len(set(named)) == len(named) == 6 and set(named) <= set(run.report.split("\n"))


def test_pins_become_links_findings_and_key_claims(run):
    assert "per month [[S1]][S1:2]." in run.report
    assert "\n[S1:2]: https://acme.example/pricing#:~:text=The%20Pro%20plan%20costs\n" in run.report
    assert [(one["source_id"], one["lines"]) for one in run.record["findings"]] == [
        ("S1", [2, 2]),
        ("S1", [3, 3]),
        ("S2", [2, 2]),
    ]
    assert run.record["key_claims"][0]["evidence_quote"] == PAGES["en"]["https://acme.example/pricing"].split("\n")[1]
    hashes = run.bundle.candidate_hashes()
    settle_and_validate(run.bundle)
    assert run.bundle.candidate_hashes() == hashes


def test_a_pin_on_words_makes_them_the_link_and_is_checked(run):
    worded = REPORT.replace("costs $49 per month [S1:2]", "[costs $49 per month][S1:2]")
    run.write(worded)
    assert run.label() == "complete_draft"
    assert '<a href="https://acme.example/pricing#:~:text=The%20Pro%20plan%20costs">costs $49' in MarkdownIt().render(
        run.report
    )
    hashes = run.bundle.candidate_hashes()
    assert settle_and_validate(run.bundle)["findings"] == [] and run.bundle.candidate_hashes() == hashes
    deep("export", run.bundle.folder, "--format", "md")
    assert "The Pro plan costs $49 per month" in run.bundle.read("exports/report.md")
    assert "$59" in deep("write", run.bundle.folder, stdin=worded.replace("[costs $49", "[costs $59"), expect=1).stdout


def test_a_pdf_shows_its_page_even_when_the_pin_is_on_words(run):
    run.add({"https://acme.example/terms.pdf": "# Terms\n\n## Page 7\n\nRefunds take 45 days.\n"})
    run.write(f"{REPORT}\n[Refunds take 45 days][S4:5].")
    assert "Refunds take 45 days [[S4] p. 7][S4:5]." in run.report


def test_a_short_name_stands_beside_the_page_and_the_list_then_needs_no_ids(run):
    run.add({"https://acme.example/terms.pdf": "# Terms\n\n## Page 7\n\nRefunds take 45 days in every case.\n"})
    run.note(sources={"S4": "official as: Acme [terms]"})
    run.write("# Refunds\n\n## They are slow {Q1,Q2}\n\nRefunds take 45 days in every case. [S4:5] That is long.")
    assert (
        "in every case. [(Acme terms p. 7)][S4:5] That" in run.report
        and "[S4]" not in run.report.split("<!-- deep:index")[0]
    )
    hashes = run.bundle.candidate_hashes()
    assert settle_and_validate(run.bundle)["findings"] == [] and run.bundle.candidate_hashes() == hashes
    assert edit(run, "take 45", "take 54")["errors"]


def test_a_full_stop_in_a_sections_name_ends_no_sentence(run):
    run.add({"https://acme.example/notes": "# Notes\n\n## Old vs. New\n" + "\n" * 180 + "Refunds take 45 days.\n"})
    run.write(f"{REPORT}\nRefunds take 45 days [S4:183-184].")
    assert "§ Old vs. New" in run.report and validate_bundle(run.bundle.folder)["findings"] == []


def test_a_source_that_was_sought_in_vain_is_a_limit_and_leaves_no_question_open(run):
    run.note(sources={"S1,S2": "journalism first_party"})
    assert run.label() == "partial" and '{"none_found":[' in deep("next", run.bundle.folder).stdout
    run.note(none_found=["official", "evaluation", "independent"])
    assert run.label() == "complete_draft" and "No primary source was found." in run.report
    assert "## Basis" not in run.report
    run.note(sources={"S1": "official"})
    assert run.label() == "complete_draft" and "primary source" not in run.report


def test_a_pin_that_is_a_line_off_is_corrected_and_the_author_told(run):
    said = deep("write", run.bundle.folder, stdin=REPORT.replace("uptime [S2:2]", "uptime [S2:1]")).stdout
    assert "Pins corrected: S2:1 → 2" in said and "[S2:1]" not in run.report


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("## Take it", "## Verdict"),
        ("## Price and uptime", "## 2. Price and uptime"),
        ("## Price and uptime", "## What you get"),
        ("# Acme Pro, in short", "---\nTitle: Draft 7\n\ntags:\n  - storage\n---\n\n# Acme Pro, in short"),
        ("## Open questions", "## Still open"),
    ],
)
def test_an_edit_by_hand_stays_and_keeps_the_label(run, old, new):
    edit(run, old, new)
    assert settle_and_validate(run.bundle)["delivery_status"] == "complete_draft" and new in run.report


def test_brackets_that_an_editor_escaped_still_cite(run):
    before = run.report
    run.bundle.path("final_report.md").write_text(before.replace("[S1]", r"\[S1\]"), encoding="utf-8")
    assert settle_and_validate(run.bundle)["errors"] == [] and run.report == before


def test_delivery_takes_out_the_least_says_so_first_and_keeps_it(run):
    for wrong in ("Support costs $777 a year.", "Setup costs $888."):
        edit(run, "and steady.", f"and steady. {wrong}")
        lines = deep("deliver", run.bundle.folder).stdout.splitlines()
        assert lines[0].startswith("Moved to set_aside.md") and lines[1] == wrong and "Status: partial" in lines[-2]
        assert "It is cheap at $49 a month, and steady." in run.report and wrong not in run.report
    assert all(price in run.bundle.read("set_aside.md") for price in ("$777 a year.", "$888."))
    assert edit(run, "and steady.", "and very steady.")["delivery_status"] == "complete_draft"


def test_a_title_that_loses_its_figure_is_kept(run):
    edit(run, "in short", "73% better")
    deliver(run.bundle)
    assert run.report.startswith("# Acme Pro, … better") and "Acme Pro, 73% better" in run.bundle.read("set_aside.md")


def test_a_whole_report_replaces_the_last_and_can_be_undone(run):
    short = "# Acme {Q1,Q2}\n\nAcme Pro costs $49 per month [S1:2] and reached 99.2% uptime in a test [S2:2].\n"
    said = deep("write", run.bundle.folder, "--words", "10", stdin=short).stdout
    assert "Length: 14 words" in said and "10 were asked for" in said
    assert "Take it" not in run.report and run.label() == "complete_draft"
    assert deep("write", run.bundle.folder, "--versions").stdout.count("\n") == 2
    deep("write", run.bundle.folder, "--restore", "1")
    assert "## Take it" in run.report and run.label() == "complete_draft"


def test_the_reply_is_checked_like_the_report(run):
    refused = deep("deliver", run.bundle.folder, "--reply", "-", stdin="Take it: it costs $39 a month.", expect=1)
    assert refused.returncode == 1 and "$39" in refused.stdout
    lines = deep(
        "deliver", run.bundle.folder, "--reply", "-", stdin="Take it: it costs $49 a month."
    ).stdout.splitlines()
    assert lines[0] == "Take it: it costs $49 a month." and lines[-1].endswith("report.md")
    assert lines[1] == "" and lines[2].startswith("Full report (cited figures checked)")


def test_a_follow_up_is_checked_and_changes_nothing_until_it_is_added(run):
    hashes = run.bundle.candidate_hashes()
    answer = (
        "## A year\n\nBorealis reached 97.4% [S2:3]. A year of Acme is $588.\n\n```calc\nYear = $49 [S1:2] * 12\n```"
    )
    said = deep("check", run.bundle.folder, "--reply", "-", stdin=answer).stdout
    assert (
        "97.4% ([S2] § Storage test)" in said
        and "calculations were verified" in said
        and run.bundle.candidate_hashes() == hashes
    )
    run.write(answer)
    assert run.label() == "complete_draft" and "$588" in run.report


def test_no_token_reaches_the_chat(run):
    run.add({"https://x.example/doc?accessToken=SECRET": "# Doc\nAcme also offers a free trial to new teams.\n"})
    run.write("## Take it\n\nAcme offers a free trial to new teams [S4:2].")
    assert "SECRET" not in deep("deliver", run.bundle.folder).stdout


def test_fixed_files_take_four_commands(tmp_path):
    page = tmp_path / "pricing.md"
    page.write_text(PAGES["en"]["https://acme.example/pricing"], encoding="utf-8")
    frame = {
        "request": "From pricing.md: Acme's price?",
        "questions": ["Price?"],
        "only": [str(page)],
        "options": ["Acme"],
    }
    deep("new", "--out", bundle := tmp_path / "bundle", stdin=frame)
    note = {"counter": {"queries": ["cancel plan"], "changed": []}}
    assert "none of these was run" in deep("note", bundle, stdin=note, expect=1).stdout
    deep("find", bundle, "Pro plan costs", "cancel plan")
    deep("note", bundle, stdin=note)
    said = deep("write", bundle, stdin="# Acme\n\nThe Pro plan of Acme costs $49 per month [S1:2].").stdout
    assert "Valid: complete_draft" in said and "Pro plan costs" in (bundle / "research_log.md").read_text()


@pytest.mark.parametrize(("language", "heading"), [("de", "## Quellen"), ("pl", "## [S]")])
def test_a_third_language_gets_no_english_heading(tmp_path, language, heading):
    run = Run(tmp_path)
    with run.bundle.edit() as record:
        record["frame"]["language"] = language
    run.write("# Acme\n\n## Preis {Q1}\n\nDer Pro-Tarif kostet $49 [S1:2].")
    english = json.loads((ROOT / "templates/en/research.json").read_text(encoding="utf-8")).values()
    assert heading in run.report and not any(f"## {words}\n" in run.report for words in english)
    assert run.label() == "partial"


def test_a_bundle_of_format_1_keeps_its_bytes_until_it_is_changed(tmp_path):
    bundle = Bundle(shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "old"))
    hashes, label = bundle.candidate_hashes(), validate_bundle(bundle.folder)["delivery_status"]
    for command in ("check", "next", "deliver"):
        deep(command, bundle.folder)
    assert bundle.candidate_hashes() == hashes and label == "complete_draft"
    written = [line for line in bundle.read("final_report.md").split("<!--")[0].split("\n") if "[S" in line]
    deep("write", bundle.folder, stdin="## Afterword\n\nNothing else came up.")
    assert bundle.record()["deep_format"] == 2 and validate_bundle(bundle.folder)["delivery_status"] == label
    assert written and all(line in bundle.read("final_report.md") for line in written)


@pytest.mark.parametrize("seed", range(6))
def test_every_sentence_is_in_the_report_or_can_be_restored(run, seed):
    dice, handed = random.Random(seed), []

    def sentence():
        word = "".join(dice.choices("bcdfgklm", k=8))
        handed.append(dice.choice([f"The {word} is fine.", f"The {word} costs ${dice.randint(600, 999)}."]))
        return handed[-1]

    def by_hand():
        lines = run.report.split("\n")
        lines.insert(dice.randrange(len(lines)), dice.choice(["\n{}\n", "\n## {}\n", "- {}"]).format(sentence()))
        run.bundle.path("final_report.md").write_text("\n".join(lines), encoding="utf-8")

    def patch():
        with run.bundle.edit() as record:
            if patch_report(run.bundle, record, {"at any time": f"at any time. {sentence()}"}):
                handed.pop()

    steps = [
        by_hand,
        by_hand,
        patch,
        lambda: run.write(f"## {dice.choice(['Take it', 'Sources', 'Basis', 'New'])}\n\n{sentence()}"),
        lambda: run.write(f"{REPORT}\n{sentence()}\n"),
        lambda: deliver(run.bundle),
        lambda: settle_and_validate(run.bundle),
    ]
    for _ in range(14):
        dice.choice(steps)()
    kept = run.report + "".join(path.read_text(encoding="utf-8") for path in run.bundle.path("versions").iterdir())
    assert [one for one in handed if one not in kept] == []


def test_two_sections_on_one_question_are_both_kept(run):
    for _ in range(2):
        run.write("## Monthly {Q1}\n\nIt costs $49 per month [S1:2].\n\n## Leaving {Q1}\n\nCancel at any time [S1:3].")
    assert [run.report.count(heading) for heading in ("## Monthly", "## Leaving", "## Price and uptime")] == [1, 1, 1]


@pytest.mark.parametrize(
    "said", ["**It can be [cancelled at any time][S1:3].**", "*It can be cancelled at any time [S1:3]*."]
)
def test_a_pin_may_stand_inside_emphasis(run, said):
    run.write(
        REPORT.replace("It can be cancelled at any time [S1:3].", said).replace("{Q1,Q2}", "{Q1}")
        + "\n## Q2\n\nIt reached 99.2% uptime in a test [S2:2]."
    )
    assert validate_bundle(run.bundle.folder)["errors"] == []


def test_references_can_be_numbered_in_the_order_of_citing(run):
    with run.bundle.edit() as record:
        record["frame"]["cite"] = "numbers"
    run.write("# Acme {Q1,Q2}\n\nIt passed a test [S2:2], and [costs $49 per month][S1:2]. Billing is monthly [S1:3].")
    assert "test [[1]][S2:2], and costs $49 per month [[2]][S1:2]." in run.report
    assert "\n1. [Storage test](https://lab.example/test)\n2. [Acme pricing]" in run.report
    hashes = run.bundle.candidate_hashes()
    assert settle_and_validate(run.bundle)["findings"] == [] and run.bundle.candidate_hashes() == hashes


def test_the_reply_may_repeat_a_range_from_memory_beside_a_year(run):
    run.write("## Since (from memory)\n\nPrices later fell by 3% to 15%.\n")
    reply = "Take it. I recall that prices fell 3–15% in 2021."
    assert reply in deep("deliver", run.bundle.folder, "--reply", "-", stdin=reply).stdout
    deep("deliver", run.bundle.folder, "--reply", "-", stdin=reply.replace("15%", "25%"), expect=1)


def test_the_reply_may_repeat_a_short_amount_in_other_words(run):
    run.write(REPORT)
    assert "Only $49." in deep("deliver", run.bundle.folder, "--reply", "-", stdin="Only $49.").stdout
    deep("deliver", run.bundle.folder, "--reply", "-", stdin="Only €49.", expect=1)


def test_an_author_who_owns_up_to_memory_gets_no_second_warning(tmp_path):
    run = Run(tmp_path / "bundle")
    run.note(counter={"queries": ["acme outage complaints"], "changed": []})
    text = "## Price {Q1}\n\nIt costs $49 per month [S1:2].\n\n## Uptime {Q2}\n\nIt is said to be steady†.\n"
    run.write(f"# Acme\n\nTake it. What I say of uptime is from memory.\n\n{text}")
    said = deep("deliver", run.bundle.folder, "--reply", "-", stdin="Take it. Its uptime is from memory.").stdout
    assert "Full report (partly unsourced): " in said and "is unconfirmed" in run.report
    assert "No source was found" not in said + run.bundle.read("report.md")


def test_the_reply_may_reword_the_reports_advice_but_add_no_figure(run):
    run.write(f"{REPORT}\nI would allow 45 minutes for the move.\n\n```\nthreads = 400\n```\n")
    reply = "Take it.\n\n| Part | Size |\n|---|---|\n| Workers | 400 |\n| Downtime | 45 minutes |\n"
    assert "| Workers | 400 |" in deep("deliver", run.bundle.folder, "--reply", "-", stdin=reply).stdout
    refused = deep("deliver", run.bundle.folder, "--reply", "-", stdin=reply.replace("400", "410"), expect=1)
    assert "410 has no citation" in refused.stdout


def test_an_answer_from_memory_is_open_and_called_unconfirmed(tmp_path):
    run = Run(tmp_path / "bundle")
    run.note(counter={"queries": ["acme outage complaints"], "changed": []})
    run.write(
        "# Acme\n\n## Price {Q1}\n\nIt costs $49 per month [S1:2].\n\n## Uptime {Q2}\n\nIt is said to be steady†.\n"
    )
    assert run.label() == "partial" and "is unconfirmed" in run.report and "not finished" not in run.report
    said = deep("deliver", run.bundle.folder, "--reply", "-", stdin="It costs $49 a month.").stdout
    assert "No source was found for “How reliable" in said
    opening = run.bundle.read("report.md").split("\n\n")
    assert opening[1].startswith("*No source was found for “How reliable") and opening[2] == "## Price"
    run.note(unknowns=[{"for": "Q2", "what": "Uptime", "checked": ["S1"], "measure": "Ask"}])
    assert "is unconfirmed" in run.report and "of this kind" not in run.report


def test_the_pages_of_one_manual_share_a_line_of_the_sources(run):
    pages = {
        f"https://docs.example/{name}": f"# {name} - Acme Manual\n\n{name} are kept on disk.\n"
        for name in ("Logs", "Backups")
    }
    run.add(pages)
    run.note(sources={"S4": "title: Logs - Acme Manual", "S5": "title: Backups - Acme Manual"})
    run.write("# Acme {Q1,Q2}\n\n[Logs][S4:3] are kept on disk. So are [backups][S5:3].\n")
    assert "- Acme Manual: [Logs](https://docs.example/Logs); [Backups](https://docs.example/Backups)\n" in run.report


def test_a_delivered_report_outlives_a_change_of_wording(run, monkeypatch):
    deliver(run.bundle)
    hashes = run.bundle.candidate_hashes()
    monkeypatch.setitem(Phrases("en").entries, "plain_not", "a later release says otherwise")
    deliver(run.bundle)
    assert run.bundle.candidate_hashes() == hashes
    edit(run, "and steady.", "and very steady.")
    assert "later release says otherwise" in run.report


def test_the_critic_is_told_of_the_length_and_of_sources_for_what_is_recalled(run):
    recalled = "The plan can be cancelled at any time†. Its founder keeps bees†."
    deep("write", run.bundle.folder, "--words", "300", stdin=f"{REPORT}\n{recalled}\n")
    deep("task", "critic", run.bundle.folder)
    noticed = run.bundle.read("work/tasks/critic.md").partition("## What the script noticed")[2]
    assert "The limit is 300." in noticed
    assert "may have a source at S1:" in noticed and "bees" not in noticed


def test_write_names_crowded_citations_and_still_passes(run):
    crowded = " ".join(["The Pro plan costs $49 per month [S1:2]."] * 9)
    said = deep("write", run.bundle.folder, stdin=f"{REPORT}\n{crowded}\n").stdout
    assert "12 citations crowd the text; 8 is plenty" in said
    assert "is plenty" not in deep("write", run.bundle.folder, stdin=REPORT).stdout


def test_the_rival_sees_only_the_request_and_the_critic_sees_its_answer(run):
    assert "With none, skip this." in deep("task", "rival", run.bundle.folder).stdout
    task = run.bundle.read("work/tasks/rival.md")
    assert run.record["frame"]["request"] in task and "steady" not in task and "[S1" not in task
    assert "has saved no answer yet" in deep("task", "critic", run.bundle.folder).stdout
    assert "## The second answer" not in run.bundle.read("work/tasks/critic.md")
    run.bundle.write("work/rival/report.md", "# Mine\n\nAcme is dear.\n")
    assert "no answer yet" not in deep("task", "critic", run.bundle.folder).stdout
    assert "Acme is dear." in run.bundle.read("work/tasks/critic.md").partition("## The second answer")[2]


def test_a_reply_claims_no_check_of_figures_where_there_are_none(run):
    run.write("# Acme {Q1,Q2}\n\nA plan can be cancelled at any time [S1:3]. Borealis had one long outage [S2:3].\n")
    assert "Full report (not reviewed): " in deep("deliver", run.bundle.folder, "--reply", "-", stdin="Take it.").stdout


def test_a_task_takes_its_role_and_bundle_in_either_order(run):
    assert "critic.md" in deep("task", run.bundle.folder, "critic").stdout
    assert "The roles are" in deep("task", "poet", run.bundle.folder, expect=2).stderr


def test_a_routine_label_closes_an_export_and_a_warning_opens_it(run):
    def exported():
        deep("export", run.bundle.folder, "--format", "md")
        return run.bundle.read("exports/report.md").strip().split("\n\n")

    assert exported()[-1].startswith("> **Complete, not yet reviewed.**")
    run.note(sources={"S1,S2": "journalism first_party"})
    assert exported()[1].startswith("> **Partial.**")


def test_a_reviewer_is_not_asked_to_prove_what_a_later_mark_covers():
    said = statements("The firm was founded in a garage in Oslo. It moved to Bergen later†.", [])
    assert [is_background(claim) for claim in claims_of(said)] == [True, True]


@pytest.mark.parametrize(
    ("details", "fragment", "address"),
    [
        ({"format": "html"}, "S5.SS4", "https://arxiv.org/html/2605.1#S5.SS4"),
        ({"format": "pdf"}, "page=3", "https://arxiv.org/pdf/2605.1#page=3"),
        ({"format": "html"}, "", "https://arxiv.org/abs/2605.1"),
    ],
)
def test_a_place_in_a_paper_opens_in_its_full_text(details, fragment, address):
    source = {"access_status": "full_text", "details": {"arxiv_id": "2605.1", **details}}
    assert address_at(source, "https://arxiv.org/abs/2605.1", fragment) == address


def test_where_words_are_linked_no_stray_number_or_id_is_shown(run):
    with run.bundle.edit() as record:
        record["frame"]["cite"] = "numbers"
    run.write("# Acme {Q1,Q2}\n\n[The plan][S1:2] costs $49 per month. It reached 99.2% uptime in a test [S2:2].\n")
    assert "test [(source)][S2:2]" in run.report and "\n- [Storage test]" in run.report
    hashes = run.bundle.candidate_hashes()
    assert settle_and_validate(run.bundle)["findings"] == [] and run.bundle.candidate_hashes() == hashes


@pytest.mark.parametrize("words", ["(Storage Weekly)", "(Storage Weekly, issue 2)"])
def test_linked_words_in_brackets_stay_the_authors(run, words):
    run.write(f"# Acme {{Q1,Q2}}\n\nIt [costs $49 per month][S1:2]. It reached 99.2% uptime [{words}][S2:2].\n")
    assert f"uptime [{words}][S2:2]." in run.report


def test_a_frame_may_ask_for_links(tmp_path):
    run = Run(tmp_path / "bundle", cite="links")
    run.write(REPORT)
    assert "per month [(source)][S1:2]." in run.report


def test_a_pin_that_an_earlier_sentence_borrows_is_not_taken_from_its_own(run):
    run.add({"https://acme.example/news": "# News\n\nThe board will buy back shares.\nThe dividend rose 17.5%.\n"})
    run.write(f"{REPORT}\nThe dividend rose 17.5%. The board will buy back shares [S4:3].")
    assert "[S4:3,4]" in run.report


def test_a_one_digit_figure_nearby_does_not_replace_the_authors_pin(run):
    run.add({"https://acme.example/news": "# News\n\nThe board raised the dividend.\nThe dividend rose 5%.\n"})
    run.write(f"{REPORT}\nThe dividend rose 5% [S4:3].")
    assert "[S4:3,4]" in run.report
