"""Where a profile adds to the loop. Each kind that has hooks keeps them in `profiles/KIND/hooks.py`, as `HOOKS`."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from deep_research.bundle.record import Record, Source
from deep_research.bundle.store import Bundle
from deep_research.bundle.traits import traits_of

if TYPE_CHECKING:
    from deep_research.evidence.claims import Claim
    from deep_research.review.reviewer.verdicts import ClaimReview

_KINDS_WITH_HOOKS = ("survey", "scan", "audit")


class Hooks:
    """Plain research adds nothing."""

    def appendix(self, record: Record) -> dict[str, str]:
        """Tables that back the report, as Markdown by heading."""
        return {}

    def caveats(self, record: Record) -> list[str]:
        """Plain sentences for the report's closing note."""
        return []

    def alarms(self, record: Record) -> list[str]:
        """Those of the caveats that must also stand under the author's reply."""
        return []

    def lenses_owed(self, record: Record) -> list[str]:
        return []

    def lenses_undone(self, record: Record) -> list[str]:
        return []

    def lens_material(self, bundle: Bundle, record: Record, lens: str) -> str:
        return ""

    def accept_lens(self, bundle: Bundle, record: Record, lens: str, reply: dict[str, Any]) -> list[str]:
        return []

    def sources_to_read(self, bundle: Bundle, record: Record) -> list[Source] | None:
        """None leaves the choice to the loop."""
        return None

    def work_left(self, bundle: Bundle, record: Record) -> list[str]:
        """What the profile still lacks, each with the command that mends it."""
        return []

    def has_more_to_find(self, record: Record) -> bool:
        return False

    def last_step(self, bundle: Bundle, record: Record) -> list[str]:
        """What to do with a sound report instead of having it reviewed."""
        return []

    def text_under_review(self, bundle: Bundle) -> str | None:
        """None for the bundle's own report."""
        return None

    def claims_under_review(self, bundle: Bundle, record: Record) -> "list[Claim] | None":
        return None

    def reviewed(self, bundle: Bundle, record: Record, review: "ClaimReview", is_last: bool) -> list[str]:
        """Called under the lock after each packet. Only the last may change the report. Returns what to tell."""
        return []

    def chat_summary(self, bundle: Bundle, record: Record, title: str, room: int) -> list[str] | None:
        """About `room` lines, before the status and the path. None leaves the summary to the loop."""
        return None

    def delivered(self, bundle: Bundle) -> None:
        """Called as a valid report is delivered. An error leaves it undelivered."""


def hooks_of(record: Mapping[str, object]) -> Hooks:
    kind = traits_of(record).kind
    hooks: Hooks = import_module(f"deep_research.profiles.{kind}.hooks").HOOKS if kind in _KINDS_WITH_HOOKS else Hooks()
    return hooks
