"""A pin that is a few lines off is put right."""

from deep_research.evidence.proof import ReportProof
from deep_research.evidence.repeats import significant_digits
from deep_research.research.authored.pin_links import rewritten, written
from deep_research.text.citations import Pin
from deep_research.text.statements import Statement


class PinMoves:
    def __init__(self, said: list[Statement], proof: ReportProof) -> None:
        self._wanted: dict[tuple[int, Pin], list[Pin]] = {}  # by the line of the marker and the pin that it holds
        self._serving: set[tuple[int, Pin]] = set()
        holders: dict[Pin, list[Statement]] = {}
        for statement in said:
            for pin in statement.own_pins:
                holders.setdefault(pin, []).append(statement)
        for checked, marks in proof.proofs:
            statement = checked.statement
            for mark in marks:
                found = mark.pin if mark.state == "found" and not mark.is_repeat else None
                pins = [pin for pin in statement.pins if found and pin.source_id == found.source_id]
                if not found or not pins:
                    continue
                old = min(pins, key=lambda pin: max(pin.first - found.first, found.first - pin.last))
                holder = min(holders[old], key=lambda one: abs(one.line - statement.line))
                for line in range(holder.line, holder.end_line + 1):
                    if mark.verdict.moved:
                        self._wanted.setdefault((line, old), []).append(found)
                    # One digit is near any line by chance, so the author's line stays too.
                    is_sure_move = mark.verdict.moved and significant_digits(mark.verdict.figure) > 1
                    # A later sentence that lends its pin has words of its own there.
                    is_sure_move &= holder.raw == statement.raw or holder.kind != statement.kind
                    if not is_sure_move and mark.verdict.figure.kind != "year":
                        self._serving.add((line, old))

    def described(self) -> list[str]:
        return list(dict.fromkeys(f"{old} → {new.lines}" for (_, old), pins in self._wanted.items() for new in pins))

    def applied(self, markdown: str, known: frozenset[str]) -> str:
        def mended(line: int, ids: list[str], pins: list[Pin]) -> str:
            kept = []
            for pin in pins:
                wanted = self._wanted.get((line, pin), [])
                # A range may be the proof of the words, and only the figure stand beside it.
                kept += [pin] * (not wanted or pin.last > pin.first or (line, pin) in self._serving) + wanted
            return written(ids, list(dict.fromkeys(kept)))

        return rewritten(markdown, known, mended) if self._wanted else markdown
