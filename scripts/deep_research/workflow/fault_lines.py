"""A receipt's findings, as lines for a reader."""

from collections.abc import Sequence

from deep_research.gate.faults import Fault
from deep_research.gate.validate import Receipt

MOST_SHOWN = 20
# Of faults with one cause, only so many are spelled out.
_MOST_ALIKE = 8
_UNPROVED = ("quantitative_uncited", "quantitative_not_in_opened_page")


def fault_lines(receipt: Receipt) -> list[str]:
    findings = receipt["findings"]
    return lines_of([Fault(f["code"], f["severity"], f["file"], f["line"], f["message"], f["fix"]) for f in findings])


def lines_of(faults: Sequence[Fault]) -> list[str]:
    """One line a fault, errors first, then a count of those left out. A fix that repeats is given once."""
    alike: dict[tuple[str, str, str], list[Fault]] = {}
    # A formula that cannot be read leaves every figure that follows from it unproved.
    for fault in sorted(faults, key=lambda one: one.code != "workings_unreadable"):
        alike.setdefault((fault.severity, fault.code, fault.fix), []).append(fault)
    lines, given, left_out = list[str](), set[str](), list[Fault]()
    for same in alike.values():
        follows = same[0].code in _UNPROVED and any(one.code == "workings_unreadable" for one in faults)
        shown = same[: max(0, min(1 if follows else _MOST_ALIKE, MOST_SHOWN - len(lines)))]
        for fault in shown:
            place = f"{fault.file}:{fault.line}" if fault.line else fault.file
            lines.append(
                f"{fault.severity} {place} {fault.code}: {fault.message}"
                + f" Fix: {fault.fix}" * (fault.fix not in given)
            )
            given.add(fault.fix)
        if shown and (rest := same[len(shown) :]):
            named = ", ".join(dict.fromkeys(f"{one.message.split()[0]} (line {one.line})" for one in rest[:30]))
            lines[-1] += f" Likewise {len(rest)} more: {named}"
        left_out += [] if shown else same
    if left_out:
        errors = sum(fault.severity == "error" for fault in left_out)
        lines.append(f"And {len(left_out)} more, {errors} of them errors. All are in validation_receipt.json.")
    # Messages quote pages and records, whose control characters must not reach a terminal.
    return [" ".join("".join(c if c.isprintable() else " " for c in line).split()) for line in lines]
