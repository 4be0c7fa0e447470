"""One whole run through the command line, from pages on loopback to a passed review."""

import json
import subprocess
import sys

import pytest

from deep_research.bundle.store import Bundle
from deep_research.research.tasks import load_task
from loop_kit import COUNTER, LABELS, PAGES, WORDS
from review.review_kit import careful_verdicts, clean_checklist
from support import ROOT, deep


def page(text, number):
    title, *lines = text.strip("# \n").split("\n")
    padding = ", ".join(f"{'xyz'[number]}{letter} filler that pads the page" for letter in "abcdefghijklmnop")
    return f"<title>{title}</title><article><h1>{title}</h1><p>{'</p><p>'.join(lines)}</p><p>{padding}</p></article>"


def validated(folder):
    done = subprocess.run(
        [sys.executable, "-S", ROOT / "scripts/validate_research_bundle.py", folder], capture_output=True
    )
    return done.returncode, json.loads(done.stdout)["delivery_status"]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_from_pages_to_a_passed_review(tmp_path, site, language):
    words, folder = WORDS[language], tmp_path / "研究 bundle"
    price, reliability = words["questions"]
    questions = [{"question": price, "single_fact": True}, {"question": reliability, "kinds": ["evaluation"]}]
    deep("new", "--out", folder, stdin={"request": words["request"], "questions": questions})
    urls = [site.serve(f"/{number}", page(text, number)) for number, text in enumerate(PAGES[language].values())]
    deep("add", folder, *urls, "--query", "acme price and uptime")
    findings = []
    for source, question, key, figure in (("S1", "Q1", "price", "49"), ("S2", "Q2", "uptime", "99.2")):
        shown = deep("find", folder, words[key], "--source", source).stdout
        lines = Bundle(folder).read(f"snapshots/{source}.md").split("\n")
        number = next(number for number, line in enumerate(lines, 1) if figure in line)
        assert lines[number - 1] in shown and lines[number - 1] in deep("show", folder, f"{source}:{number}").stdout
        findings.append({"at": f"{source}:{number}", "for": question, "says": words[key]})
    deep("note", folder, stdin={"sources": LABELS, "findings": findings, "round": {"type": "main"}})
    assert "partial" in deep("deliver", folder).stdout and validated(folder) == (0, "partial")

    deep("note", folder, stdin={"round": {"type": "gap"}})
    deep("note", folder, stdin=COUNTER)
    deep("write", folder, stdin=words["report"])
    assert validated(folder) == (0, "complete_draft")

    deep("task", "reviewer", folder)
    bundle, task = Bundle(folder), load_task(folder, "reviewer")
    deep("handin", folder, "reviewer", stdin={"basis": "isolated_agent", **careful_verdicts(bundle, task)})
    deep("handin", folder, "reviewer", stdin=careful_verdicts(bundle, task) | clean_checklist(bundle))
    assert deep("check", folder).returncode == 0
    summary = deep("deliver", folder).stdout
    assert "reviewed_pass" in summary and str(folder / "final_report.md") in summary
    assert validated(folder) == (0, "reviewed_pass")
    assert json.loads(deep("next", folder, "--json").stdout)["step"] == "done"

    deep("write", folder, "--patch", stdin={"500 GB": "500 gigabytes" if language == "en" else "500GB"})
    assert validated(folder) == (0, "complete_draft")
