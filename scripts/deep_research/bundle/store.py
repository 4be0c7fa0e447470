"""A bundle folder: its file names, and reads and writes that stay inside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from deep_research.bundle.record import DEEP_FORMAT, Record, Source
from deep_research.bundle.shape import shape_problem
from deep_research.core.errors import InputError
from deep_research.core.files import (
    MAX_INPUT_BYTES,
    MEGABYTE,
    decode_snapshot,
    read_bytes,
    read_text,
    sha256,
    write_atomic,
)
from deep_research.core.jsonio import dump_json, parse_checked_json, parse_json

REQUEST = "request_snapshot.md"
PLAN = "research_plan.md"
LOG = "research_log.md"
REPORT = "final_report.md"
RECORD = "research_record.json"
REVIEW = "independent_review.json"
CLAIM_REVIEW = "claim_review.json"
RECEIPT = "validation_receipt.json"
APPENDIX = "appendix.md"
READERS_COPY = "report.md"
FINDS = "work/finds.jsonl"
CANDIDATE_FILES = (REQUEST, PLAN, LOG, REPORT, RECORD)
MAX_MARKDOWN_BYTES = 4 * MEGABYTE
MAX_JSON_BYTES = 32 * MEGABYTE
_LIMITS = {REPORT: MAX_MARKDOWN_BYTES, RECORD: MAX_JSON_BYTES}
_KEEP_BYTES = "# These files are hashed, so git must leave their line ends alone.\n* -text\n"


class DamagedRecord(InputError):
    def __init__(self, bundle: "Bundle", problem: str) -> None:
        super().__init__(f"{bundle.folder / RECORD} is damaged: {problem}. Mend that, or restore the file.")


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self._sound_text = ""  # the record as last checked; a command reads it several times

    @classmethod
    def open(cls, folder: str | Path) -> "Bundle":
        bundle = cls(Path(folder))
        if not (bundle.folder / RECORD).is_file():
            raise InputError(f"{folder} is not a bundle: it has no {RECORD}. Find one with `deep list`.")
        return bundle

    def path(self, name: str) -> Path:
        path = (self.folder / name.replace("\\", "/")).resolve()
        if not path.is_relative_to(self.folder):
            raise InputError(f"{name} leads out of the bundle {self.folder}. Put the file itself in the bundle.")
        return path

    def read(self, name: str) -> str:
        """The file's text; empty when there is no such file."""
        path = self.path(name)
        return read_text(path, _LIMITS.get(name, MAX_INPUT_BYTES)) if path.exists() else ""

    def write(self, name: str, text: str) -> None:
        """Unchanged text leaves the file alone, line ends included, so that a review's hashes still hold."""
        path, limit = self.path(name), _LIMITS.get(name)
        if limit and len(text.encode("utf-8", "replace")) > limit:
            raise InputError(f"{name} would be over the limit of {limit // MEGABYTE} MB. Split the research.")
        try:
            if path.exists() and read_text(path) == text:
                return
        except InputError:
            pass  # unreadable, so it differs
        write_atomic(path, text)

    def record(self) -> Record:
        name, text = str(self.folder / RECORD), self.read(RECORD)
        if text and text == self._sound_text:
            return cast(Record, parse_checked_json(text))
        record = parse_json(text, name)
        if not isinstance(record, dict):
            raise DamagedRecord(self, "it should hold one JSON object")
        if type(version := record.get("deep_format")) is int and version > DEEP_FORMAT:
            raise InputError(f"{name} was written by a newer deep. Upgrade deep to work on it.")
        if problem := shape_problem(record):
            raise DamagedRecord(self, problem)
        self._sound_text = text
        return cast(Record, record)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keeps other writers out. Not re-entrant."""
        from deep_research.core.locks import locked

        with locked(self.path("work/lock")):
            yield

    @contextmanager
    def edit(self) -> Iterator[Record]:
        """The record, under the lock. It is saved when the block ends without an error, if it changed."""
        with self.lock():
            record = self.record()
            yield record
            if record != self.record():
                self.write(RECORD, dump_json(record))
                if not self.path(".gitattributes").exists():
                    self.write(".gitattributes", _KEEP_BYTES)

    def snapshot(self, source: Source) -> str:
        """The saved text of a source; empty when it has none or it is binary."""
        name = source.get("snapshot_path")
        if not name:
            return ""
        data = read_bytes(self.path(name))
        try:
            return decode_snapshot(data, name)
        except InputError:
            return ""

    def candidate_hashes(self) -> dict[str, str]:
        return {name: sha256(read_bytes(self.path(name))) for name in CANDIDATE_FILES}
