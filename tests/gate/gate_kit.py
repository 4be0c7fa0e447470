"""A valid made-up bundle, in English or Chinese, that a test breaks in one way."""

import hashlib
import json

from deep_research.bundle.store import CANDIDATE_FILES, LOG, PLAN, RECORD, REPORT, REQUEST, REVIEW
from deep_research.gate.validate import validate_bundle

ABSENT = object()
ENGLISH = {
    "question": "What does the Tern kettle cost, and how fast is it?",
    "claim": "The Tern kettle costs $64",
    "timing": "A consumer group boiled a litre in 170 seconds",
    "maker": "# Tern kettle\n\nThe Tern kettle costs $64 and ships with a filter.\n",
    "tester": "# Kettle trial\n\nThe Tern boiled a litre in 170 seconds on our bench.\n",
    "headings": ("Summary", "Method", "Price and speed", "Limitations", "Sources"),
    "plan": ("Questions", "Sources", "Unknowns"),
    "prose": "The kettle was looked up at its maker and then at a tester that buys its own samples in ordinary shops.",
    "stop": ".",
}
CHINESE = {
    "question": "燕鸥水壶卖多少钱，烧水有多快？",
    "claim": "燕鸥水壶的售价是 459 元",
    "timing": "一家消费者组织实测烧开一壶水用时 170 秒",
    "maker": "# 燕鸥水壶\n\n燕鸥水壶的售价是 459 元，随附滤网。\n",
    "tester": "# 水壶测评\n\n燕鸥水壶烧开一壶水用时 170 秒，表现稳定。\n",
    "headings": ("摘要", "方法", "价格与速度", "局限", "来源"),
    "plan": ("要回答的问题", "准备查的来源", "会标成未知的内容"),
    "prose": "我们先查阅了厂商的产品页面，再查阅了自行在普通商店购买样品的测评机构所发布的报告，并且比对了两者的说法。"
    * 2,
    "stop": "。",
}


def source(name, url, title, publisher, kind, relation):
    return {
        "source_id": name,
        "title": title,
        "publisher": publisher,
        "url": url,
        "accessed_at": "2026-03-02",
        "published_at": "2026-01-15",
        "access_status": "full_text",
        "content_origin": "host_opened_page",
        "source_kind": kind,
        "stakeholder_relation": relation,
        "question_ids": ["Q1"],
        "snapshot_path": f"snapshots/{name}.md",
    }


def a_round(name, kind, strategy, impact, checks=()):
    return {
        "round_id": name,
        "round_type": kind,
        "target_question_ids": ["Q1"],
        "strategy_types": {"Q1": [strategy]},
        "checks_completed": {"Q1": list(checks)},
        "objects_checked": {"Q1": []},
        "dimensions_checked": {"Q1": []},
        "conclusion_impact": {"Q1": impact},
    }


def a_question(name, text, **more):
    needs = {
        "required_source_kinds": ["official_document"],
        "independent_evidence_required": True,
        "required_checks": ["freshness"],
        "required_objects": [],
        "required_dimensions": [],
    }
    return {"question_id": name, "question": text, "coverage_requirements": needs, **more}


def a_record(words):
    summary, method, answer, limits, sources = (f"## {heading}" for heading in words["headings"])
    limits_used = ("tool_result_limit_used", "preset_source_count_used", "time_limit_used", "fixed_round_count_used")
    return {
        "schema_version": 2,
        "research_status": "complete",
        "research_as_of": "2026-03-02",
        "report_sections": {
            "executive_summary": summary,
            "scope_and_method": method,
            "limitations": limits,
            "sources": sources,
        },
        "questions": [a_question("Q1", words["question"], status="answered", answer_section=answer)],
        "sources": [
            source("S1", "https://tern.example/kettle", "Tern kettle", "Tern", "official_document", "first_party"),
            source(
                "S2", "https://bench.example/trial", "Kettle trial", "Bench", "independent_evaluation", "independent"
            ),
        ],
        "key_claims": [
            {
                "claim_id": "K1",
                "claim_type": "quantitative",
                "claim": words["claim"],
                "question_ids": ["Q1"],
                "source_ids": ["S1"],
                "evidence_quote": words["maker"].split("\n")[2],
            }
        ],
        "research_rounds": [
            a_round("R1", "main_research", "primary_sources", "changed"),
            a_round("R2", "coverage_gap_check", "independent_validation", "strengthened"),
            a_round("R3", "adversarial_saturation_check", "counterevidence", "none", ["freshness"]),
        ],
        "stop_decision": {
            "status": "complete",
            "coverage_complete": True,
            "missing_required_source_kinds": {},
            "missing_independent_evidence": [],
            "unchecked_required_checks": {},
            "unchecked_objects": {},
            "unchecked_dimensions": {},
            "unresolved_high_priority_conflicts": [],
            "premature_stop_checks": dict.fromkeys(limits_used, False),
            "remaining_high_priority_gaps": [],
            "adequacy_rationale": "Maker and tester were both read.",
            "why_more_search_unlikely_to_change_conclusions": "The counter-search changed nothing.",
        },
    }


def a_review():
    return {
        "verdict": "pass",
        "independence_basis": "isolated_agent",
        "reviewed_at": "2026-03-03T10:00:00Z",
        "candidate_files_modified": False,
        "counts": {"blocker": 0, "major": 0, "minor": 1},
        "findings": [{"severity": "minor", "description": "The summary is dry."}],
        "question_coverage": [{"question_id": "Q1", "status": "complete", "notes": "Both parts are answered."}],
        "critical_claim_checks": [{"claim_id": "K1", "status": "verified", "notes": "On the maker's page."}],
        "sampled_fact_checks": [{"fact": "The boiling time", "status": "verified", "notes": "On the tester's page."}],
        "depth_assessment": "adequate",
        "coverage_requirements_adequate": True,
        "premature_stop": False,
        "saturation_check_credible": True,
        "missing_source_roles": [],
        "omitted_objects": [],
        "omitted_dimensions": [],
    }


def put(value, path, new):
    """Set or delete the value at a path such as `sources.0.url`."""
    *parents, last = [int(key) if key.isdigit() else key for key in path.split(".")]
    for key in parents:
        value = value[key]
    if new is ABSENT:
        del value[last]
    else:
        value[last] = new


def paths_in(value, prefix=""):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield f"{prefix}{key}"
        if isinstance(child, dict | list):
            yield from paths_in(child, f"{prefix}{key}.")


def digest(content):
    return hashlib.sha256(content if isinstance(content, bytes) else content.encode()).hexdigest()


class Draft:
    """Each method changes the draft and returns it."""

    def __init__(self, folder, words=ENGLISH):
        self.folder, self.words, self.record, self.review = folder, words, a_record(words), None
        self.written = {}
        summary, method, answer, limits, sources = words["headings"]
        prose, stop = words["prose"], words["stop"]
        self.files = {
            REQUEST: words["question"] + "\n",
            PLAN: "## {}\n\n- {question}\n\n## {}\n\n- {prose}\n\n## {}\n\n- {prose}\n".format(*words["plan"], **words),
            LOG: prose + "\n",
            REPORT: f"# Tern\n\n## {summary}\n\n{prose}\n\n## {method}\n\n{prose}\n\n## {answer}\n\n"
            f"{words['claim']} [S1]{stop}\n\n{words['timing']} [S2]{stop}\n\n{prose}\n\n## {limits}\n\n{prose}\n\n"
            f"## {sources}\n\n- [S1] Tern kettle. Tern. <https://tern.example/kettle>\n"
            "- [S2] Kettle trial. Bench. <https://bench.example/trial>\n",
        }
        self.page("S1", words["maker"]).page("S2", words["tester"])

    def set(self, path, value):
        put(self.record, path, value)
        return self

    def page(self, name, content):
        entry = next(entry for entry in self.record["sources"] if entry["source_id"] == name)
        self.files[entry["snapshot_path"]], entry["snapshot_sha256"] = content, digest(content)
        return self

    def replace(self, old, new, name=REPORT):
        assert old in self.files[name]
        self.files[name] = self.files[name].replace(old, new, 1)
        return self

    def say(self, text):
        """Add to the end of the answer."""
        heading = f"## {self.words['headings'][3]}"
        return self.replace(heading, f"{text}\n\n{heading}")

    def without_figure_from_tester(self):
        return self.replace(self.words["timing"], "A consumer group found it quick")

    def partial(self, listing="## Still open\n\n- Is it sold in Chile? Next step: ask the importer."):
        more = {"status": "unanswered", "current_evidence": "Nothing yet.", "next_step": "Ask the importer."}
        self.record["questions"].append(a_question("Q2", "Is it sold in Chile?", **more))
        self.set("research_status", "partial").set("stop_decision", ABSENT)
        return self.replace("- ", "- Is it sold in Chile?\n- ", PLAN).replace("## ", f"{listing}\n\n## ")

    def reviewed(self):
        self.write()
        hashes = {name: digest((self.folder / name).read_bytes()) for name in CANDIDATE_FILES}
        self.review = a_review() | {"candidate_file_sha256": hashes}
        return self

    def write(self):
        files = {RECORD: json.dumps(self.record, indent=2), **self.files}
        if self.review is not None:
            files[REVIEW] = json.dumps(self.review, indent=2)
        for name, content in files.items() - self.written.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        self.written = files
        return self.folder

    def receipt(self):
        return validate_bundle(self.write())

    def codes(self, severity="error"):
        return [finding["code"] for finding in self.receipt()["findings"] if finding["severity"] == severity]

    def all_codes(self):
        return [finding["code"] for finding in self.receipt()["findings"]]
