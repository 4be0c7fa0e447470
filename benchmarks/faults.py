"""Each writing command is killed, meets a full disk and a read-only folder, and runs 8 times at once.

`python benchmarks/faults.py [WRITER]...` needs Linux and bubblewrap, which gives it a small disk of its own.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.dont_write_bytecode = True
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]

import fault_kit as kit  # noqa: E402
from damage_kit import run, saved  # noqa: E402
from support import DEEP_SERVICES, Site  # noqa: E402

BWRAP = ["bwrap", "--dev-bind", "/", "/"]
# Everything else is read-only, so that no command can fall back to the real temporary folder.
FENCE = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
DISK_BYTES, PAGE_BYTES, NEVER = 32 * 2**20, 4096, 10**6
FREE_PAGES = (0, 1, 2, 4, 7, 12)
RANDOM_KILLS = 2
CHANCE = random.Random(1)
Trial = tuple[str, str]  # the fault, and what went wrong under it


class Desk:
    """The user's folder on the small disk, put back as it was before each trial."""

    def __init__(self, scratch: Path) -> None:
        self.folder, self.original = scratch / "disk" / "desk", scratch / "original"

    def restore(self) -> None:
        os.chdir(self.folder.parent)
        shutil.rmtree(self.folder)
        os.chdir(shutil.copytree(self.original, self.folder))

    def fill(self, free_pages: int) -> Path:
        filler = self.folder.parent / "filler"
        filler.write_bytes(bytes(shutil.disk_usage(self.folder).free - free_pages * PAGE_BYTES))
        return filler


def aftermath(writer: kit.Writer, code: int, said: str, *, may_fall_back: bool = False) -> str:
    is_explained = bool(said) and all(line.startswith("deep: ") for line in said.splitlines())
    if code not in (0, 3, kit.KILLED, -9) or (code == 3 and not is_explained) or "did not expect" in said:
        return f"exit {code}: {said[-300:]}"
    if code or (may_fall_back and not writer.took_effect(1)):
        code, printed, said = run(*writer.words())
        if code:
            return f"the repeat exits {code}: {said or printed[:300]}"
    return "it had no effect" if not writer.took_effect(1) else "" if kit.earlier_work_is_kept() else "work was lost"


def kills(desk: Desk, writer: kit.Writer) -> Iterator[Trial]:
    writes, code = 0, kit.KILLED
    while code == kit.KILLED:
        desk.restore()
        start, done = time.monotonic(), kit.cut_off(writer.words(), writes)
        seconds, code = time.monotonic() - start, done.returncode
        yield f"kill {writes}", aftermath(writer, code, done.stderr)
        writes += 1 if writes < 25 else 130  # an install writes hundreds of files
    for _ in range(RANDOM_KILLS):
        desk.restore()
        delay = f"{seconds * CHANCE.uniform(0.6, 1):.3f}"
        done = kit.cut_off(writer.words(), NEVER, ["timeout", "-s", "KILL", delay])
        yield f"kill after {delay} s", aftermath(writer, done.returncode, done.stderr)


def no_room(desk: Desk, writer: kit.Writer) -> Iterator[Trial]:
    for pages in FREE_PAGES:
        desk.restore()
        filler, done = desk.fill(pages), kit.cut_off(writer.words(), NEVER)
        filler.unlink()
        yield f"full {pages} pages", _without_room(writer, done)
    for folder in (desk.folder, desk.folder / ("D" if "D" in writer.words() else "B"), desk.folder / "state"):
        desk.restore()
        done = kit.cut_off(writer.words(), NEVER, [*BWRAP, "--ro-bind", folder, folder])
        yield f"read-only {folder.name}", _without_room(writer, done)


def _without_room(writer: kit.Writer, done: subprocess.CompletedProcess[str]) -> str:
    if writer is kit.WRITERS["deliver"] and (done.returncode or "49" not in done.stdout):
        return f"nothing was delivered: {done.stderr or done.stdout}"
    said_so = any(words in done.stdout + done.stderr for words in ("be written to", "Cannot save"))
    return aftermath(writer, done.returncode, done.stderr, may_fall_back=said_so)


def crowd(desk: Desk, writer: kit.Writer) -> Iterator[Trial]:
    desk.restore()
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda number: kit.cut_off(writer.words(number), NEVER), range(1, 9)))
    failed = [f"exit {done.returncode}: {done.stderr or done.stdout}" for done in runs if done.returncode]
    is_whole = all(map(writer.took_effect, range(1, 9))) and kit.earlier_work_is_kept()
    yield "crowd", failed[0] if failed else "" if is_whole else "work was lost"


def measure(scratch: Path, names: list[str]) -> None:
    desk, tally = Desk(scratch), Counter[str]()
    for name in ("state", "tmp"):
        (desk.folder / name).mkdir(parents=True)
    os.chdir(desk.folder)
    os.environ.update(HOME=str(desk.folder), DEEP_HOME=str(desk.folder / "state"), TMPDIR=str(desk.folder / "tmp"))
    os.environ.update(DEEP_NOW=kit.NOW, PYTHONPYCACHEPREFIX=str(scratch / "bytecode"))
    with Site() as site:
        services = {name: {"url": f"{site.url}/{name}", "delay_seconds": 0} for name in DEEP_SERVICES}
        network = {"allow_hosts": ["127.0.0.1"], "host_delay_seconds": 0, "retries": 0}
        saved(desk.folder / "state" / "config.json", {"services": services, "network": network})
        kit.furnish(site)
        shutil.copytree(desk.folder, desk.original)
        for name in names or kit.WRITERS:
            for trials in (kills, no_room, crowd):
                for fault, problem in trials(desk, kit.WRITERS[name]):
                    tally.update([fault.split()[0], *["failed"] * bool(problem)])
                    if problem:
                        print(f"{name}, {fault}: {' '.join(problem.split())}", flush=True)
    print(dict(tally))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--inside"]:
        measure(Path(sys.argv[2]), sys.argv[3:])
    else:
        with tempfile.TemporaryDirectory() as outside:
            disk = ["--bind", outside, outside, "--size", str(DISK_BYTES), "--tmpfs", f"{outside}/disk"]
            subprocess.run([*FENCE, *disk, sys.executable, __file__, "--inside", outside, *sys.argv[1:]], check=True)
