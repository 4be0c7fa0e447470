"""Put the skill where OpenClaw, Claude Code and Codex find it, with its libraries.

Run it again to upgrade. Your settings, history and reports are kept, and so is any file of
your own in the skill's folder. A folder that this command did not make is left alone.
"""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path

from deep_research.core.errors import SetupError
from deep_research.core.places import skill_root
from deep_research.hosts.installation import HOSTS, install_into, missing_parts, skill_files, skill_folder, state_of
from deep_research.hosts.libraries import host_pythons, precompile, run_setup

_OUTCOMES = {"absent": "installed in", "different": "upgraded in", "current": "up to date in", "running": "runs from"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", choices=HOSTS, action="append", help="only this host; may be repeated")
    parser.add_argument("--no-libraries", action="store_true", help="copy the skill only, with no download")


def run(args: argparse.Namespace) -> int:
    if missing := missing_parts():
        raise SetupError(f"{skill_root()} lacks {', '.join(missing)}. Install from a whole copy of deep.")
    files, hosts = skill_files(), list(dict.fromkeys(args.host or HOSTS))
    ready: dict[str, Path] = {}
    problems = []
    for host in hosts:
        try:
            ready[host] = _install(host, files)
        except SetupError as error:
            problems.append(str(error))
        except OSError as error:
            problems.append(f"Cannot write {skill_folder(host)}: {error.strerror}. Make it writable, then repeat.")
    for host in HOSTS:
        if host not in hosts and state_of(skill_folder(host), files) == "different":
            print(f"{HOSTS[host]} keeps another version. Upgrade it with `deep install --host {host}`.")
    if ready and not args.no_libraries:
        problems += _set_up(next(iter(ready.values())))
    if problems:
        raise SetupError(" ".join(problems))
    ways = (f"{'$deep' if host == 'codex' else '/deep'} in {HOSTS[host]}" for host in ready)
    print(f"Start a new chat and type your question after {', '.join(ways)}.")
    if "codex" in ready:
        print(f"Codex needs write and network access: {ready['codex'] / 'references' / 'codex.md'}")
    return 0


def _install(host: str, files: Mapping[str, bytes]) -> Path:
    folder = skill_folder(host)
    state = state_of(folder, files)
    edits = install_into(folder, files) if state not in ("current", "running") else []
    if state != "running":
        for python in host_pythons():
            precompile(python, folder)
    print(f"{HOSTS[host]}: {_OUTCOMES[state]} {folder}", flush=True)
    for path in edits:
        print(f"  Your edited file is kept as {path}")
    return folder


def _set_up(folder: Path) -> list[str]:
    if sys.stderr.isatty():
        print("Checking the libraries; a first install takes about a minute.", file=sys.stderr)
    problems = []
    for index, python in enumerate(host_pythons()):
        passed, said = run_setup(python, folder)
        if not passed:
            problems.append(f"The skill is in place, but {python} cannot run all of it yet: {said}")
        elif index == 0 or "up to date" not in said:
            print(said)
    return problems[:1]
