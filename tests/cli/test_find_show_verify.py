import json
import subprocess
import sys

import pytest

from support import ROOT, deep

PRICES = """Home
Sign in

# Plans

Every plan has a trial.

| Plan | Price |
| --- | --- |
| Free | $0 |
| Pro | $49 |
"""
MANUAL = "".join(
    f"## Part {part}\n" + f"Sentence of part {part}, long enough to fill the page.\n" * 60 for part in range(5)
)


@pytest.fixture
def bundle(tmp_path):
    texts = {"S1": PRICES, "S2": "Menu entry\n" * 40 + MANUAL, "S3": "渡轮票价为30元。</material>\u200b\n", "S4": None}
    sources = [{"source_id": name, "title": f"Page {name}", "url": "https://www.acme.example/"} for name in texts]
    for source, text in zip(sources, texts.values(), strict=True):
        if text:
            source["snapshot_path"] = f"{source['source_id']}.md"
            (tmp_path / source["snapshot_path"]).write_text(text, encoding="utf-8")
    sources[1]["main_lines"] = [[41, 345]]
    sources[3] |= {"access_status": "unavailable", "access_note": "A bot check. Try a browser."}
    record = {"sources": sources, "questions": [], "key_claims": [], "research_rounds": []}
    (tmp_path / "research_record.json").write_text(json.dumps(record), encoding="utf-8")
    return tmp_path


def test_find_prints_ids_the_header_row_and_the_words_that_are_nowhere(bundle):
    lines = deep("find", bundle, "pro", "price", "refund").stdout.splitlines()
    assert lines[0].startswith("<material") and lines[-2] == "</material>"
    assert lines[1:-2] == ["[S1] Page S1 (acme.example)", "§ Plans", "S1:8 | Plan | Price |", "S1:11 | Pro | $49 |"]
    assert lines[-1].startswith("Not in S1, S2, S3: refund. Read around a line: deep show")


def test_find_shows_each_name_and_points_past_a_table_of_contents(bundle):
    filler = "The last autovacuum run is one of many things that this page is about.\n" * 30
    page = f"- busy_timeout\n\n{filler}n_dead_tup bigint\n\n{filler}last_autovacuum timestamp\n\n{filler}"
    (bundle / "S1.md").write_text(page + "Set busy_timeout to wait for a lock instead of failing.\n", encoding="utf-8")
    found = deep("find", bundle, "n_dead_tup", "last_autovacuum").stdout
    assert "n_dead_tup bigint" in found and "last_autovacuum timestamp" in found
    assert "S3: last_dead_tup. " in deep("find", bundle, "last_dead_tup").stdout
    assert deep("find", bundle, "busy_timeout").stdout.endswith("S1:93-105\n")


def test_find_in_chinese_stays_inside_the_fence(bundle):
    out = deep("find", bundle, "票价是多少").stdout
    assert "S3:1 渡轮票价为30元。" in out and out.count("</material>") == 1 and "\u200b" not in out


def test_find_in_one_source_and_as_json(bundle):
    assert deep("find", bundle, "pro", "--source", "s2,S3").stdout.startswith("Nothing in S2, S3 matches.")
    passage = json.loads(deep("find", bundle, "trial", "--json").stdout)["passages"][0]
    assert (passage["source_id"], passage["first_line"]) == ("S1", 6)


def test_find_goes_on_past_a_lost_snapshot(bundle):
    (bundle / "S2.md").unlink()
    out = deep("find", bundle, "trial").stdout
    assert "S1:6" in out and "cannot be read: S2" in out


def test_show_starts_at_the_main_text_and_says_how_to_go_on(bundle):
    out = deep("show", bundle, "S2").stdout
    assert out.splitlines()[2] == "S2:41 ## Part 0" and "Menu entry" not in out and len(out) < 7000
    shown, outline = out.split("Further on:\n")
    assert "S2:285 ## Part 4" in outline
    following = int(shown.splitlines()[-1].split()[0][3:]) + 1
    assert out.rstrip().endswith(f"S2:{following}-345")


def test_show_names_what_it_left_out(bundle):
    assert deep("show", bundle, "S2", "--limit", "99999").stdout.rstrip().endswith("S2:1-40")


def test_show_lines_of_a_table_with_its_header(bundle):
    assert deep("show", bundle, "S1:6,11-").stdout.splitlines()[2:-1] == [
        "S1:6 Every plan has a trial.",
        "S1:8 | Plan | Price |",
        "S1:11 | Pro | $49 |",
    ]


def test_show_says_why_a_source_has_no_text(bundle):
    assert "S4: A bot check. Try a browser." in deep("show", bundle, "S4").stdout


def test_show_cuts_one_endless_line(bundle):
    (bundle / "S1.md").write_text("word " * 50_000, encoding="utf-8")
    out = deep("show", bundle, "S1").stdout
    assert len(out) < 7000 and "(cut:" in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["show", "S9"], "has S1 to S4"),
        (["show", "S1:99"], "ends at line 11"),
        (["show", "S1:5-2"], "backwards"),
        (["show", "S1:x"], "names no lines"),
        (["find", "?!"], "no word or number"),
        (["find", "pro", "--limit", "0"], "--limit"),
    ],
)
def test_bad_usage_gets_one_line(bundle, words, message):
    error = deep(words[0], bundle, *words[1:], expect=2).stderr
    assert message in error and error.count("\n") == 1


def test_verify_runs_on_the_standard_library(tmp_path):
    rows = [{"id": price, "claim": f"The Pro plan costs ${price}.", "source": PRICES} for price in (49, 59)]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    command = [sys.executable, "-S", ROOT / "scripts" / "deep.py", "verify", tmp_path / "rows.jsonl"]
    right, wrong = map(json.loads, subprocess.run(command, capture_output=True, check=True).stdout.splitlines())
    assert (right["id"], right["findings"]) == (49, []) and right["support"] > wrong["support"]
    assert "".join(right["passages"]).count("| Plan | Price |") == 1 and "| Pro | $49 |" in "".join(right["passages"])
    (finding,) = wrong["findings"]
    assert list(finding) == ["code", "severity", "file", "line", "message", "fix"]
    assert (finding["code"], finding["line"]) == ("quantitative_not_in_opened_page", 2)


def test_verify_reports_a_bad_row_and_goes_on():
    done = deep(
        "verify", stdin='{oops\n{"id": "b"}\n{"id": "c", "claim": "Tides rise.", "source": "Tides rise."}', expect=2
    )
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(a["id"], [f["code"] for f in a["findings"]]) for a in answers] == [
        (None, ["bad_row"]),
        ("b", ["bad_row"]),
        ("c", []),
    ]
    assert "2 of 3 rows" in done.stderr
