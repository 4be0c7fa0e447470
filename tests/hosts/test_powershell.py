"""What a model types on Windows, and what deep prints there, under PowerShell on Linux."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from deep_research.core import places
from deep_research.gate.validate import validate_bundle
from deep_research.research.tasks import open_task, task_path
from hosts.documented_loop import ANSWER, BUNDLE, PAGE, STEPS
from hosts.host_sandbox import HOSTS_FOLDER, URL
from support import ROOT, deep

pytestmark = pytest.mark.hosts
PREFIX = HOSTS_FOLDER / "powershell"


@pytest.fixture
def powershell(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/py").write_text(f'#!/bin/sh\nshift\nexec "{sys.executable}" "$@"\n', encoding="utf-8")
    (tmp_path / "bin/py").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(places, "_IS_WINDOWS", True)
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}

    def run(*lines):
        strict = "$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true"
        (tmp_path / "run.ps1").write_text("\n".join([strict, *lines]), encoding="utf-8-sig")
        command = [PREFIX / "bin/pwsh", "-NoProfile", "-NonInteractive", "-File", "run.ps1"]
        env = os.environ | quiet
        done = subprocess.run(command, cwd=tmp_path, env=env, input="", capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("encoding", ["unicode", "utf8BOM"], ids=["as 5.1 redirects", "as 5.1 saves UTF-8"])
def test_the_documented_loop_runs(powershell, tmp_path, encoding):
    (tmp_path / "pricing.html").write_text(PAGE, encoding="utf-8")
    assert places.deep_command().startswith("py -3 ")
    lines = []
    for command, name, text in STEPS:
        if name:
            lines += [f"$null = New-Item -Force {name}", f"@'\n{text}\n'@ | Out-File -Encoding {encoding} {name}"]
        lines.append(f"{places.deep_command()} {command.replace(f'{URL}/', '')}")
    piped = json.dumps({"counter": {"queries": ["红隼 涨价"], "changed": []}}, ensure_ascii=False)
    lines.insert(-3, f"$OutputEncoding = [Text.Encoding]::UTF8; '{piped}' | {places.deep_command()} note {BUNDLE} -")
    assert "kestrel/report.md" in powershell(*lines)
    assert validate_bundle(tmp_path / BUNDLE)["errors"] == []
    assert ANSWER in (tmp_path / BUNDLE / "final_report.md").read_text(encoding="utf-8")
    assert "红隼 涨价" in (tmp_path / BUNDLE / "research_record.json").read_text(encoding="utf-8")


def test_printed_paths_arrive_unchanged(powershell):
    words = ["C:/a b", r"C:\Users\O'Neil", "$HOME's (1)", "“研究” ‘a’", "a,b;c&d", "@x", "`n", "-a.b", "#1", "007"]
    show = "py -3 -c 'import json, sys; print(json.dumps(sys.argv[1:]))' "
    assert json.loads(powershell(show + " ".join(map(places.shell_word, words)))) == words


def test_the_commands_in_instructions_tasks_and_schedules_parse(powershell, tmp_path):
    folder = tmp_path / "O'Neil 研究"
    task = task_path(folder, open_task(folder, "reviewer", "", "", 5).task_id)
    pages = [ROOT / "SKILL.md", *ROOT.glob("references/*.md"), *ROOT.glob("agents/*.md"), task]
    blocks = [block for page in pages for block in re.findall(r"(?s)```sh\n(.*?)```", Path(page).read_text("utf-8"))]
    deep("init", "World models: world model")
    blocks.append(deep("schedule", "--task-scheduler").stdout)
    (tmp_path / "blocks.json").write_text(json.dumps(blocks), encoding="utf-8")
    assert len(blocks) > 5
    faulty = powershell(
        "foreach ($block in Get-Content blocks.json | ConvertFrom-Json) {",
        "try { $null = [scriptblock]::Create($block) } catch { $block } }",
    )
    assert faulty == ""
