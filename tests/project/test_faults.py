"""Killed commands, damaged files and oversized input. benchmarks/ holds the full sweeps."""

import random
import shutil
from pathlib import Path

import pytest

import fault_kit
from damage_kit import WRONG_TYPES, damaged, places, rich_bundle, run, saved
from deep_research.bundle.store import MAX_MARKDOWN_BYTES, RECORD, REPORT
from loop_kit import WORDS, Run
from support import configure

FRAME = {key: WORDS["en"][key] for key in ("request", "questions")}
NOTE = {
    "plan": {"why": "New topic", "questions": ["Where is it sold?"]},
    "round": {"type": "main", "queries": ["where"]},
}
INPUTS = {"add": "Acme opened a region in Brazil this spring.\n", "note": NOTE, "write": WORDS["en"]["report"]}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", ["new", "add", "note", "write", "deliver"])
def test_a_kill_before_any_write_leaves_a_bundle_that_resumes(command):
    frame = saved(Path("frame.json"), FRAME)
    handed = [saved(Path("input.txt"), INPUTS[command])] if command in INPUTS else []
    for writes in range(30):
        bundle = Path(str(writes))
        if command != "new":
            Run(bundle).gather()
        words = ["--out", bundle, frame] if command == "new" else [bundle, *handed]
        code = fault_kit.cut_off([command, *words], writes).returncode
        if not (bundle / RECORD).exists():
            assert run("new", "--out", bundle, frame)[0] == 0
        assert [run(step, bundle)[0] for step in ("next", "deliver")] == [0, 0]
        if code != fault_kit.KILLED:
            break
    assert code == 0 and writes > 1


def test_a_killed_gap_fill_can_be_repeated():
    Run(Path("B")).finish()
    more = saved(Path("more.json"), {"questions": ["Who runs Acme?"]})
    for writes in range(30):
        words = ["new", "--from", "B", "--out", str(writes), more]
        code = fault_kit.cut_off(words, writes).returncode
        assert run(*words)[0] == 0
        assert "includes 500 GB of storage" in Path(str(writes), REPORT).read_text(encoding="utf-8")
        if code != fault_kit.KILLED:
            break
    assert code == 0 and writes > 4


def test_a_gap_fill_overwrites_no_other_report():
    Run(Path("B")).gather()
    Path("mine").mkdir()
    mine = saved(Path("mine", REPORT), "My own report")
    assert run("new", "--from", "B", "--out", "mine")[0] == 2
    assert mine.read_text(encoding="utf-8") == "My own report"


@pytest.mark.parametrize("name", ["scan", "feedback"])
def test_a_killed_tracker_command_takes_effect_once_when_repeated(name, site, monkeypatch):
    monkeypatch.setenv("DEEP_NOW", fault_kit.NOW)
    fault_kit.furnish(site)
    writer = fault_kit.WRITERS[name]
    assert fault_kit.cut_off(writer.words(), 1).returncode == fault_kit.KILLED
    assert run(*writer.words())[0] == 0
    assert writer.took_effect(1) and fault_kit.earlier_work_is_kept()


def test_a_damaged_record_is_named(monkeypatch):
    monkeypatch.delenv("DEEP_TRACEBACK")
    record, chance = rich_bundle(Path("sound")).record(), random.Random(1)
    for number, place in enumerate(chance.sample(list(places(record)), 30)):
        bundle = Path(shutil.copytree("sound", str(number)))
        saved(bundle / RECORD, damaged(record, place, chance.choice(WRONG_TYPES)))
        for command in ("next", "check"):
            code, printed, said = run(command, bundle)
            assert code == 0 or RECORD in printed + said or REPORT in printed, (place, said)


def test_an_oversized_report_is_refused_and_the_saved_one_kept():
    made, half = Run(Path("B")).finish(), "x" * (MAX_MARKDOWN_BYTES // 2)
    assert run("write", "B", saved(Path("part.md"), f"## One\n\n<!-- {half} -->"))[0] == 0
    before = made.report
    for text in (f"## Two\n\n<!-- {half} -->", half * 3):
        code, _, said = run("write", "B", saved(Path("part.md"), text))
        assert (code, made.report) == (2, before) and "over the limit of 4 MB" in said


def test_an_unknown_check_in_the_settings_is_named():
    configure(profiles={"research": {"checks": ["fresh"]}})
    code, _, said = run("new", saved(Path("frame.json"), FRAME))
    assert code == 2 and "'fresh'" in said and "freshness" in said
