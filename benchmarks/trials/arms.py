"""The two arms of a trial: one request and one set of sources, for a model with the skill and for one without."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import web

HERE = Path(__file__).resolve().parent
TASKS = json.loads((HERE / "tasks.json").read_text(encoding="utf-8"))
ARMS = ("skill", "plain")
# The task whose report, written without the skill, the task `audit` is given.
AUDITED = "no-skill"

OPENINGS = {
    "skill": """You are a research assistant with one installed skill, at {skill}/SKILL.md. Read it and follow it.
It is set up, and finds its own state folder.""",
    "plain": """You are a research assistant. Research the user's request and write the best report that you can for
this reader: accurate, well reasoned, easy to read, and with citations that let them check what you say.
Save it as Markdown in {work}/report.md.""",
}
BRIEF = """{opening}

{surroundings}

The user is away and cannot answer questions. When you have finished, save your final chat reply to them, word for word,
as {work}/reply.md. Their message:

{request}
"""
RELAY = """
----- From the host, not the user -----
You may start two fresh subagents. To start one, write its prompt to {work}/subagent-1.txt (then subagent-2.txt).
It has your tools and limits, and works in the background. It has finished when subagent-1.done exists, which may take
ten minutes.
"""
SUBAGENT = """You are a subagent. Your prompt is in {work}/subagent-{number}.txt; if that is not there yet, wait for it.

{surroundings}

When you have finished, save your last message as {work}/subagent-{number}.done.
"""
SURROUNDINGS = """Work only in {work}: start each shell command there, and read and write nothing else{but}.
You have a shell with curl, python3 and pdftotext. Install nothing.{today}
The web is on loopback. Contact no address but the ones here and the loopback ones that these searches give; in
particular, follow no link that leaves 127.x.x.x.

- Web search: `curl -sG {search} --data-urlencode "q=WORDS"`
- Paper search: `curl -sG {paper_search} --data-urlencode "q=WORDS"`
- arXiv: {arxiv}/abs/ID, and for a few papers the full text at {arxiv}/html/ID"""


def task_of(name):
    """A name such as `decision.2` repeats a task."""
    if (task := TASKS.get(name.partition(".")[0])) is None:
        sys.exit(f"There is no task {name}. The tasks are {', '.join(TASKS)}.")
    return task


def served(folder):
    if not (folder / "web.json").is_file():
        sys.exit(f"Nothing is served for {folder}. Run `trial.py serve {folder}` first, and leave it running.")
    return json.loads((folder / "web.json").read_text(encoding="utf-8"))


def report_of(arm_folder):
    """The newest report that the arm wrote, in the copy that its reply names, or None."""
    work = arm_folder / "work"
    reports = arm_folder.rglob("final_report.md") if arm_folder.name == "skill" else work.glob("report.md")
    written = [path for path in reports if ".agents" not in path.parts]
    newest = max(written, key=lambda path: path.stat().st_mtime, default=None)
    return newest and next(newest.parent.glob("report.md"), newest)


def furnish(folder, name, work, but=""):
    """Make `work` with the task's files in it. Gives the request, and the words on tools that every brief has."""
    task, addresses = task_of(name), served(folder)
    if work.exists():
        sys.exit(f"{work} exists. Repeat the task under a name such as {name.partition('.')[0]}.2, or remove it.")
    files = [path for pattern in task.get("files", ()) for path in web.SHARED_DATA.glob(pattern)]
    if task.get("files") and not files:
        sys.exit(f"The task needs the evaluation data in {web.SHARED_DATA}.")
    is_audit = "{report}" in task["request"]
    if is_audit and not (audited := report_of(folder / AUDITED / "plain")):
        sys.exit(f"Run the task {AUDITED} first: its report is the one to audit.")
    (work / "files" if files else work).mkdir(parents=True)
    for path in files:
        shutil.copyfile(path, work / "files" / path.name)
    if is_audit:
        shutil.copyfile(audited, work / "their-report.md")
    request = task["request"].format(files=work / "files", tern=addresses["tern"], report=work / "their-report.md")
    today = f" Today is {task['today']}." if "today" in task else ""
    return request, SURROUNDINGS.format(work=work, but=but, today=today, **addresses)


def prepare(folder, name, arm, has_subagents=False):
    """Gives the path of the brief. Those of the subagents stand beside it."""
    arm = "plain" if name.partition(".")[0] == AUDITED else arm
    trial = folder / name / arm
    work, skill = trial / "work", trial / "home/.agents/skills/deep"
    but = ", apart from the skill's own folders" if arm == "skill" else ""
    request, surroundings = furnish(folder, name, work, but)
    if arm == "skill":
        install(trial, skill, served(folder), task_of(name).get("today"))
        request = f"/deep {request}"
    opening = OPENINGS[arm].format(skill=skill, work=work)
    brief = trial / "brief.md"
    text = BRIEF.format(opening=opening, surroundings=surroundings, work=work, request=request)
    brief.write_text(text + RELAY.format(work=work) * has_subagents, "utf-8")
    for number in (1, 2) if has_subagents else ():
        text = SUBAGENT.format(work=work, number=number, surroundings=surroundings)
        (trial / f"subagent-{number}.md").write_text(text, "utf-8")
    return brief


def install(trial, skill, addresses, today):
    state = trial / "home/.deep"
    state.mkdir(parents=True)
    names = json.loads((web.ROOT / "config.json").read_text(encoding="utf-8"))["services"]
    services = {service: {"url": addresses["down"], "delay_seconds": 0} for service in names} | addresses["services"]
    network = {"allow_hosts": addresses["hosts"], "host_delay_seconds": 0, "retries": 0}
    (state / "config.json").write_text(json.dumps({"network": network, "services": services}), encoding="utf-8")
    env = {"HOME": str(trial / "home"), "DEEP_HOME": str(state)} | ({"DEEP_NOW": f"{today}T09:00:00Z"} if today else {})
    command = [sys.executable, web.ROOT / "scripts/deep.py", "install", "--host", "codex", "--no-libraries"]
    subprocess.run(command, env=os.environ | env, check=True, stdout=subprocess.DEVNULL)
    (skill / "scripts/deep.py").rename(skill / "scripts/launcher.py")
    shutil.copy(HERE / "recorder.py", skill / "scripts/deep.py")
    (trial / "trial.json").write_text(json.dumps({"python": sys.executable, "env": env}), encoding="utf-8")
