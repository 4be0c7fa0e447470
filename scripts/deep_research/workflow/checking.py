"""Validating a bundle that is being worked on."""

from deep_research.bundle.record import is_authors_own
from deep_research.bundle.store import REPORT, Bundle, DamagedRecord
from deep_research.core.errors import InputError
from deep_research.core.files import read_bytes, sha256
from deep_research.figures.check import remembered_verdicts
from deep_research.gate.validate import Receipt, validate_bundle, write_receipt
from deep_research.research.frame.shelf import is_writable
from deep_research.research.writing.report import is_authored, is_ours, settle
from deep_research.research.writing.views import write_views
from deep_research.review.reviewer.progress import retire_stale_review
from deep_research.workflow.lifecycle import is_delivered


def settle_and_validate(bundle: Bundle) -> Receipt:
    """Our own bundles are first brought in line with their report, which may have been edited by hand."""
    with remembered_verdicts():
        return _settled_receipt(bundle)


def _is_left_as_it_was(bundle: Bundle) -> Receipt | None:
    """A sound bundle that is delivered, or of format 1, keeps its bytes, and so its review, until it is edited."""
    record = bundle.record()
    if not (is_delivered(bundle) or (is_authored(record) and not is_authors_own(record))):
        return None
    receipt = validate_bundle(bundle.folder)
    is_stale = any(warning.startswith("bibliography_incomplete") for warning in receipt["warnings"])
    return None if receipt["errors"] or is_stale else receipt


def _settled_receipt(bundle: Bundle) -> Receipt:
    if not can_settle(bundle) or _has_changed_snapshot(bundle):
        receipt = validate_bundle(bundle.folder)
        if not receipt["errors"]:
            _refuse_damage(bundle)
    elif sound := _is_left_as_it_was(bundle):
        receipt = sound
    else:
        with bundle.edit() as record:
            settle(bundle, record)
            write_views(bundle, record)
        with bundle.lock():
            retire_stale_review(bundle)
            receipt = validate_bundle(bundle.folder)
    write_receipt(bundle.folder, receipt)
    return receipt


def _has_changed_snapshot(bundle: Bundle) -> bool:
    """Pins must not be moved to suit a page that someone has altered. The validator names it."""
    record = bundle.record()
    used = {finding["source_id"] for finding in record["findings"]}
    saved = {
        s.get("snapshot_path") or "": s.get("snapshot_sha256") for s in record["sources"] if s["source_id"] in used
    }
    paths = {bundle.path(name): digest for name, digest in saved.items() if name}
    return any(not path.is_file() or sha256(read_bytes(path)) != digest for path, digest in paths.items())


def _refuse_damage(bundle: Bundle) -> None:
    """The validator knows the shared format, and not the keys that deep adds to it."""
    try:
        bundle.record()
    except DamagedRecord:
        raise
    except InputError:
        return  # a newer deep's bundle can still be checked


def can_settle(bundle: Bundle) -> bool:
    try:
        bundle.read(REPORT)
        return is_ours(bundle.record()) and is_writable(bundle.folder)
    except InputError:
        return False  # the validator names the damage
