"""The example is a bundle in stored format 1. Do not regenerate it: it proves that such bundles still open."""

import re
import shlex
import shutil

from deep_research.bundle.store import Bundle
from deep_research.gate.validate import validate_bundle
from support import ROOT, deep

EXAMPLE = ROOT / "examples" / "made-up"


def test_the_example_validates_without_a_warning():
    receipt = validate_bundle(EXAMPLE)
    assert (receipt["delivery_status"], receipt["findings"]) == ("complete_draft", [])


def test_a_stored_bundle_is_delivered_unchanged_and_can_be_continued(tmp_path):
    copy = shutil.copytree(EXAMPLE, tmp_path / "copy")
    assert "Choose Kestrel" in deep("deliver", copy).stdout
    assert Bundle(copy).candidate_hashes() == Bundle(EXAMPLE).candidate_hashes()
    deep("new", "--from", copy, "--out", tmp_path / "later", stdin={"questions": ["Who runs each service?"]})
    assert validate_bundle(tmp_path / "later")["delivery_status"] == "partial"


def test_the_readmes_first_command_finds_the_price(tmp_path):
    command = re.search(r"deep\.py (ask .*) --out", (ROOT / "README.md").read_text(encoding="utf-8"))[1]
    assert "$49 per month" in deep(*shlex.split(command), "--out", tmp_path, cwd=ROOT).stdout
