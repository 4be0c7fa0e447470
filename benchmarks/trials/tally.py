"""The figures of every trial in a folder: what the skill cost, and what the judges made of it."""

import json
from statistics import fmean, median

from arms import report_of
from judging import CRITERIA, read_verdicts

from deep_research.gate.validate import validate_bundle
from deep_research.text.tables import table_lines


def effort_of(trial):
    log = (trial / "commands.jsonl").read_text(encoding="utf-8")
    commands = [json.loads(line) for line in log.split("\n") if line]
    by_author = [c for c in commands if not (c["words"][:1] == ["handin"] and "reviewer" in " ".join(c["words"]))]
    deliveries = [place for place, c in enumerate(commands) if c["words"][:1] == ["deliver"] and not c["exit"]]
    report = report_of(trial)
    return {
        "commands": len(commands),
        "before": deliveries[-1] if deliveries else len(commands),
        "failed": sum(bool(c["exit"]) for c in commands),
        "json": sum(len(c["input"].encode()) for c in by_author if c["input"].lstrip()[:1] in ("{", "[")),
        "report": report.with_name("final_report.md").stat().st_size if report else 0,
        "printed": sum(len(c["output"].encode()) for c in commands),
        "label": f"`{validate_bundle(report.parent)['delivery_status']}`" if report else "no report",
    }


def effort_lines(folder, only):
    runs = {log.parents[1].name: effort_of(log.parent) for log in sorted(folder.glob(f"{only}/skill/commands.jsonl"))}
    if not runs:
        return ["No run with the skill yet."]
    rows = []
    for name, run in runs.items():
        sizes = (f"{run[key] / 1000:.1f} kB" for key in ("json", "report", "printed"))
        rows.append([name, str(run["before"]), str(run["failed"]), *sizes, run["label"]])
    total = {key: sum(run[key] for run in runs.values()) for key in ("commands", "failed", "json", "report")}
    return [
        *table_lines(
            ["Trial", "Commands before delivery", "Failed", "JSON written", "Report", "Printed", "Label"], rows
        ),
        "",
        f"Commands before delivery, median: {median(run['before'] for run in runs.values()):g}",
        f"Failed commands: {total['failed']} of {total['commands']} ({total['failed'] / total['commands']:.1%})",
        f"JSON written, against the reports' size: {total['json'] / max(total['report'], 1):.2f}",
    ]


def judgement_lines(folder, only):
    verdicts = list(read_verdicts(folder, only))
    if not verdicts:
        return ["No judgement yet."]
    rows = [[name, judge, arm, *(f"{lead:+g}" for lead in leads)] for name, judge, arm, leads in verdicts]
    means = [f"{fmean(column):+.1f}" for column in zip(*(leads for *_, leads in verdicts), strict=True)]
    won = sum(arm == "skill" for _, _, arm, _ in verdicts)
    header = ["Trial", "Judge", "Prefers", *(criterion.replace("_", " ").capitalize() for criterion in CRITERIA)]
    return [
        *table_lines(header, [*rows, ["Mean, skill less plain", "", "", *means]]),
        "",
        f"Judgements that prefer the skill: {won} of {len(verdicts)} ({won / len(verdicts):.0%})",
    ]
