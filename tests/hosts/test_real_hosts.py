"""The real hosts, offline, driven by a scripted model. This shows the plumbing, not that a model follows the skill."""

import json
import re
import shutil
import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pytest

from deep_research.gate.validate import validate_bundle
from hosts.host_sandbox import HOME, HOSTS_FOLDER, URL, Sandbox
from support import ROOT

pytestmark = pytest.mark.hosts
DEEP = "python3 {skill}/scripts/deep.py"
INSTALL = "python3 /checkout/scripts/deep.py install >&2"
IN_SKILL_BODY = "## Evidence rules"
BUNDLE = "research/kestrel"
TOPIC = "what does Kestrel cost"
PAGE = "<title>Kestrel pricing</title><p>The Kestrel Pro plan costs $49 a month for five seats, billed each year.</p>"
FRAME = {"request": TOPIC, "questions": [{"question": "What does the Pro plan cost?", "single_fact": True}]}
NOTE = {"sources": {"S1": "official"}, "findings": [{"at": "S1:1", "says": "Pro costs $49 a month"}]}
ANSWER = "The Kestrel Pro plan costs $49 a month for five seats, billed each year [S1]."
# The loop as SKILL.md has it, heredocs included, since a host's permission rules look at the whole command.
LOOP = [
    f"{DEEP} new --out {BUNDLE} <<'END'\n{json.dumps(FRAME)}\nEND",
    f'{DEEP} add {BUNDLE} {URL}/pricing.html --query "kestrel pricing"',
    f"{DEEP} note {BUNDLE} <<'END'\n{json.dumps(NOTE)}\nEND",
    f"{DEEP} write {BUNDLE} <<'END'\n## Summary\n\n{ANSWER}\n\n## Q1: Price\n\n{ANSWER}\nEND",
    f"{DEEP} deliver {BUNDLE}",
]


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """Downloaded once, since the sandboxes have no network."""
    assert shutil.which("bwrap"), "Install bubblewrap."
    assert (HOSTS_FOLDER / "node_modules").is_dir(), "Run tools/install_hosts.sh first."
    state = tmp_path_factory.mktemp("libraries")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEEP_HOME", str(state))
        subprocess.run([sys.executable, ROOT / "scripts" / "deep.py", "setup", "--again"], check=True)
    return state / "lib"


@pytest.fixture
def box(tmp_path, libraries):
    sandbox = Sandbox(tmp_path, libraries)
    sandbox.write("site/pricing.html", PAGE)
    return sandbox


def assert_researched(box, folder):
    seen = box.seen_by_model()
    assert IN_SKILL_BODY in seen
    assert TOPIC in seen
    assert (folder / BUNDLE).is_dir(), seen[-3000:]
    receipt = validate_bundle(folder / BUNDLE)
    assert (receipt["errors"], receipt["checks"]["key_claim_count"]) == ([], 1), seen[-3000:]
    assert "kestrel/final_report.md" in seen


def on_claude_code():
    """JSON in a command would ask for approval, so it goes through a file, as references/claude-code.md says."""
    calls = [("Read", {"file_path": "{skill}/references/claude-code.md"})]
    for number, command in enumerate(LOOP):
        start, _, handed_in = command.removesuffix("\nEND").partition(" <<'END'\n")
        if handed_in.startswith("{"):
            name = f"research/{'kestrel/' if number else ''}work/{number}.json"
            calls.append(("Write", {"file_path": f"{HOME}/project/{name}", "content": handed_in}))
            command = f"{start} {name}"
        calls.append(("Bash", {"command": command}))
    return calls


def test_claude_code_runs_the_loop_without_a_prompt(box):
    printed = box.run(f"{INSTALL}\nclaude -p '/deep {TOPIC}' --output-format json", on_claude_code())
    assert json.loads(printed)["permission_denials"] == []
    assert_researched(box, box.home / "project")


def test_claude_codes_documented_rules_work_without_the_skills_own(box):
    page = (ROOT / "docs" / "getting-started.md").read_text(encoding="utf-8")
    rules = re.search(r'^\{"permissions".*?\}\}', page, re.M | re.S)[0]
    box.write("home/.claude/settings.json", rules.replace("/home/you", HOME))
    prompt = f"Go on with {HOME}/.claude/skills/deep"
    printed = box.run(f"{INSTALL}\nclaude -p '{prompt}' --output-format json", on_claude_code())
    assert json.loads(printed)["permission_denials"] == []
    assert validate_bundle(box.home / "project" / BUNDLE)["errors"] == []


def test_codex_runs_the_loop_with_the_documented_switches(box):
    calls = [("exec_command", {"cmd": command, "yield_time_ms": 30000}) for command in LOOP]
    switches = "-s workspace-write -c sandbox_workspace_write.network_access=true"
    box.run(f"{INSTALL}\ncodex exec --skip-git-repo-check {switches} '$deep {TOPIC}'", calls)
    assert_researched(box, box.home / "project")


def test_codex_without_network_is_told_the_switch(box):
    calls = [("exec_command", {"cmd": command, "yield_time_ms": 30000}) for command in LOOP[:2]]
    box.run(f"{INSTALL}\ncodex exec --skip-git-repo-check -s workspace-write '$deep {TOPIC}'", calls)
    assert "sandbox_workspace_write.network_access" in box.seen_by_model()


def test_codex_can_be_given_the_state_folder(box):
    calls = [("exec_command", {"cmd": f"{DEEP} doctor", "yield_time_ms": 30000})]
    box.run(f"{INSTALL}\ncodex exec --skip-git-repo-check -s workspace-write --add-dir ~/.deep '$deep {TOPIC}'", calls)
    assert re.search(rf"ok +state: {HOME}/.deep", box.seen_by_model())


def on_openclaw(commands):
    return [("read", {"path": "{skill}/SKILL.md"}), *(("exec", {"command": one, "yieldMs": 90000}) for one in commands)]


def test_openclaw_runs_the_loop(box):
    listed = json.loads(box.run(f"{INSTALL}\nopenclaw skills info deep --json"))
    assert (listed["eligible"], listed["modelVisible"], listed["commandVisible"]) == (True, True, True)
    box.run(f"openclaw agent --local --agent main --message '/deep {TOPIC}' --json", on_openclaw(LOOP))
    assert_researched(box, box.home / ".openclaw" / "workspace")


def test_an_openclaw_gateway_runs_the_scheduled_scan_to_a_digest(box):
    day = f"{datetime.now(timezone.utc) - timedelta(days=2):%Y-%m-%d}T00:00:00Z"
    box.write(
        "site/arxiv",
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>http://arxiv.org/abs/2601.00001v1</id>'
        "<title>Credit Assignment for Kestrel Agents</title><author><name>Mira Voss</name></author>"
        f"<published>{day}</published><updated>{day}</updated><summary>We study credit assignment for agents that "
        "act over long horizons, and give a method that learns from sparse rewards.</summary></entry></feed>",
    )
    box.write("site/huggingface/api/daily_papers", [])
    settings = json.loads((box.home / ".deep/config.json").read_text(encoding="utf-8"))
    focus = [{"name": "Agents", "keywords": ["credit assignment"]}]
    box.write("home/.deep/config.json", settings | {"user_profile": {"research_focus": focus}})
    script = f"""{INSTALL}
        openclaw gateway run >/stage/gateway.log 2>&1 &
        ready='import urllib.request as web; web.urlopen("http://127.0.0.1:18789/readyz")'
        for _ in $(seq 300); do python3 -c "$ready" 2>/dev/null && break; kill -0 $! && sleep 1 || exit; done
        schedule="python3 $HOME/.openclaw/skills/deep/scripts/deep.py schedule --tz UTC --no-announce --register"
        first=$($schedule) && again=$($schedule) && test "$first" = "$again"
        openclaw cron run "${{first##* }}" --wait --wait-timeout 8m"""
    commands = [f"{DEEP} scan --hold --out ~/project/research", f"{DEEP} deliver ~/project/research/*/"]
    assert "succeeded" in box.run(script, on_openclaw(commands))
    assert "deep scan --hold --out /home/user/project/research" in box.seen_by_model()
    (report,) = box.home.glob("project/research/*/final_report.md")
    assert "Credit Assignment for Kestrel Agents" in report.read_text(encoding="utf-8")
    assert validate_bundle(report.parent)["errors"] == []
