"""The loop as SKILL.md has it, for a scripted model or a shell."""

import json

from deep_research.gate.validate import validate_bundle
from hosts.host_sandbox import URL

DEEP = "python3 {skill}/scripts/deep.py"
INSTALL = "python3 /checkout/scripts/deep.py install >&2"
IN_SKILL_BODY = "## Evidence rules"
BUNDLE = "research/kestrel"
TOPIC = "what does Kestrel cost"
PAGE = "<title>Kestrel pricing</title><p>The Kestrel Pro plan costs $49 a month for five seats, billed each year.</p>"
ANSWER = "The Kestrel Pro plan costs $49 a month for five seats, billed each year"
FRAME = {"request": TOPIC, "questions": [{"question": "What does the Pro plan cost?", "single_fact": True}]}
NOTE = {"counter": {"queries": ["kestrel price rise"], "changed": []}}
# Each command, and the file that is written before it.
STEPS = [
    (f"new research/work/frame.json --out {BUNDLE}", "research/work/frame.json", json.dumps(FRAME)),
    (f'add {BUNDLE} {URL}/pricing.html --query "kestrel pricing" --kind official', "", ""),
    (f"note {BUNDLE} {BUNDLE}/work/note.json", f"{BUNDLE}/work/note.json", json.dumps(NOTE)),
    (f"write {BUNDLE} {BUNDLE}/work/draft.md", f"{BUNDLE}/work/draft.md", f"## Price {{Q1}}\n\n{ANSWER} [S1:1].\n"),
    (f"deliver {BUNDLE} --reply {BUNDLE}/work/reply.md", f"{BUNDLE}/work/reply.md", "Pro costs $49 a month."),
]


def tool_calls(run, write):
    """`run(command)` and `write(name, text)` give a host's call for each."""
    calls = []
    for command, name, text in STEPS:
        calls += [*([write(name, text)] if name else []), run(f"{DEEP} {command}")]
    return calls


def on_claude_code(project):
    return [
        ("Read", {"file_path": "{skill}/references/claude-code.md"}),
        *tool_calls(
            lambda command: ("Bash", {"command": command}),
            lambda name, text: ("Write", {"file_path": f"{project}/{name}", "content": text}),
        ),
    ]


def codex_call(command):
    return "exec_command", {"cmd": command, "yield_time_ms": 30000}


def on_codex():
    return tool_calls(codex_call, lambda name, text: codex_call(f"mkdir -p $(dirname {name}); echo '{text}' >{name}"))


def assert_researched(box, folder):
    seen = box.seen_by_model()
    assert IN_SKILL_BODY in seen
    assert TOPIC in seen
    assert (folder / BUNDLE).is_dir(), seen[-3000:]
    assert validate_bundle(folder / BUNDLE)["errors"] == [], seen[-3000:]
    assert ANSWER in (folder / BUNDLE / "final_report.md").read_text(encoding="utf-8")
    assert "kestrel/report.md" in seen
