"""A bundle folder: its file names, and reads and writes that stay inside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from deep_research.bundle.record import DEEP_FORMAT, Record, Source
from deep_research.core.errors import InputError
from deep_research.core.files import decode_text, read_bytes, read_text, sha256, write_atomic
from deep_research.core.jsonio import dump_json, parse_json

REQUEST = "request_snapshot.md"
PLAN = "research_plan.md"
LOG = "research_log.md"
REPORT = "final_report.md"
RECORD = "research_record.json"
REVIEW = "independent_review.json"
CLAIM_REVIEW = "claim_review.json"
RECEIPT = "validation_receipt.json"
CANDIDATE_FILES = (REQUEST, PLAN, LOG, REPORT, RECORD)

_ID_KEYS = {"questions": "question_id", "sources": "source_id", "key_claims": "claim_id", "research_rounds": "round_id"}


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()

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
        return read_text(path) if path.exists() else ""

    def write(self, name: str, text: str) -> None:
        """Unchanged text leaves the file alone, line ends included, so that a review's hashes still hold."""
        path = self.path(name)
        try:
            if path.exists() and read_text(path) == text:
                return
        except InputError:
            pass  # unreadable, so it differs
        write_atomic(path, text)

    def record(self) -> Record:
        name = str(self.folder / RECORD)
        record = parse_json(self.read(RECORD), name)
        if not isinstance(record, dict) or not all(_has_entries(record, key) for key in _ID_KEYS):
            raise InputError(f"{name} is damaged. Run `deep check` on the bundle to see where.")
        if record.get("deep_format", DEEP_FORMAT) != DEEP_FORMAT:
            raise InputError(f"{name} was written by a newer deep. Upgrade deep to work on it.")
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
                write_atomic(self.path(RECORD), dump_json(record))

    def snapshot(self, source: Source) -> str:
        """The saved text of a source; empty when it has none or it is binary."""
        name = source.get("snapshot_path")
        if not name:
            return ""
        data = read_bytes(self.path(name))
        try:
            return decode_text(data, name)
        except InputError:
            return ""

    def candidate_hashes(self) -> dict[str, str]:
        return {name: sha256(read_bytes(self.path(name))) for name in CANDIDATE_FILES}


def _has_entries(record: dict[str, object], key: str) -> bool:
    entries = record.get(key)
    return isinstance(entries, list) and all(
        isinstance(entry, dict) and isinstance(entry.get(_ID_KEYS[key]), str) for entry in entries
    )
