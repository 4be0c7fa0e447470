"""The schemas, the validator and the page on writing a bundle by hand say the same thing."""

import copy
import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from deep_research.bundle.record import Record
from deep_research.bundle.store import PLAN, RECORD, REPORT
from deep_research.core.jsonio import dump_json
from deep_research.core.schemas import schema_problems
from deep_research.gate.validate import validate_bundle
from gate.gate_kit import ABSENT, Draft, a_round, paths_in, put
from support import ROOT

ANY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["Q1", "S1", "\ud800", "2026-03", ".", "[S1]", "#"])
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["Q1", "item", "status"]), inner),
    max_leaves=6,
)
MARKDOWN = st.lists(
    st.sampled_from(
        [*'#>-*|`[]()<\\\n \t$%.。"', "\n\n", "```", "<!--", "-->", "[S1]", "S2", "---", "64", "TODO", "## Sources"]
    ),
    max_size=40,
).map("".join)
fuzzing = settings(max_examples=80, suppress_health_check=list(HealthCheck))


def full_draft(folder):
    draft = Draft(folder).set("decision_task", True).set("decision_assumptions", ["The water is soft"])
    draft.set("continuation", {"mode": "gap_fill", "frozen_question_ids": [], "open_question_ids": ["Q1"]})
    return draft.say(f"## Assumptions\n\nThe water is soft.\n\n## Gaps to fill\n\n{draft.words['question']}")


@pytest.mark.parametrize("name", ["record", "review"])
def test_schema_and_validator_agree_on_every_field(tmp_path, name):
    draft = full_draft(tmp_path).reviewed() if name == "review" else full_draft(tmp_path)
    sound = copy.deepcopy(getattr(draft, name))
    assert (schema_problems(sound, name), draft.codes()) == ([], [])
    # File names hold dots, and the first rounds and the second source repeat the shape of the others.
    paths = [path for path in paths_in(sound) if not re.search(r"\.md|\.json|rounds\.[01]|sources\.1", path)]
    for number, path in enumerate(paths):
        for value in (ABSENT, 7.5, (None, "", [[]])[number % 3]):
            setattr(draft, name, changed := copy.deepcopy(sound))
            put(changed, path, value)
            refused_by_schema, refused = bool(schema_problems(changed, name)), bool(draft.codes())
            # Only the validator knows whether something that may be left out is needed here.
            assert refused == refused_by_schema or (refused and value in (ABSENT, None, "")), (path, value)


@fuzzing
@given(st.data())
def test_no_json_value_crashes_it(tmp_path, data):
    draft = full_draft(tmp_path).reviewed()
    draft.say("We ran 12 searches on 2026-03-02.").record.update(
        dict.fromkeys(Record.__annotations__.keys() - draft.record.keys())
    )
    draft.set("profile", data.draw(st.sampled_from(["research", "scan", "audit", "survey"])))
    draft.set("research_status", data.draw(st.sampled_from(["complete", "partial", "blocked"])))
    for target in (draft.record, draft.record, draft.review):
        paths = sorted(path for path in paths_in(target) if not re.search(r"\.md|\.json", path))
        put(target, data.draw(st.sampled_from(paths)), data.draw(ANY_JSON))
    receipt = draft.receipt()
    assert schema_problems(json.loads(dump_json(receipt)), "receipt") == []
    assert receipt == validate_bundle(tmp_path)


@fuzzing
@given(MARKDOWN, MARKDOWN)
def test_no_markdown_crashes_it(tmp_path, in_answer, at_the_end):
    draft = Draft(tmp_path).partial().say(in_answer)
    draft.files[REPORT] += at_the_end
    draft.files[PLAN] = in_answer + draft.files[PLAN]
    receipt = draft.receipt()
    assert schema_problems(receipt, "receipt") == []
    assert all(
        found["line"] <= draft.files[REPORT].count("\n") + 1 for found in receipt["findings"] if found["file"] == REPORT
    )


def test_the_receipt_of_an_early_stop_fits_its_schema(tmp_path):
    assert schema_problems(validate_bundle(tmp_path), "receipt") == []


def test_the_bundle_written_by_hand_validates_as_partial_and_then_as_complete(tmp_path):
    page = (ROOT / "references" / "by-hand.md").read_text(encoding="utf-8")
    draft = Draft(tmp_path)
    draft.files = dict(re.findall(r"(?ms)^`([\w./]+)`\n\n```\w+\n(.*?)^```", page))
    draft.record = json.loads(draft.files.pop(RECORD))
    assert (draft.receipt()["delivery_status"], draft.all_codes()) == ("partial", [])
    assert schema_problems(draft.record, "record") == []

    draft.record.update(json.loads(re.findall(r"(?ms)^```json\n(.*?)^```", page)[-1]), research_status="complete")
    draft.set("questions.1", ABSENT).set("sources.0.question_ids", ["Q1"])
    draft.record["research_rounds"] = [
        a_round("R1", "main_research", "primary_sources", "changed"),
        a_round("R2", "coverage_gap_check", "primary_sources", "none"),
        a_round("R3", "adversarial_saturation_check", "freshness", "none", ["freshness"]),
    ]
    assert draft.receipt()["delivery_status"] == "complete_draft"
