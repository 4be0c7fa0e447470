"""One thing wrong with a bundle. The receipt lists these as `findings`."""

from typing import NamedTuple

ERROR = "error"
WARNING = "warning"


class Fault(NamedTuple):
    code: str
    severity: str  # error or warning
    file: str
    line: int  # counted from 1; 0 when it concerns the whole file
    message: str  # what is wrong, with the offending value
    fix: str
    detail: str = ""  # what follows the code in the receipt's `errors` or `warnings`, such as "Q1:S2"

    @property
    def label(self) -> str:
        return f"{self.code}:{self.detail}" if self.detail else self.code


def fault(severity: str, label: str, file: str, line: int, message: str, fix: str) -> Fault:
    """A fault from its whole error string, such as `duplicate_source_url:S1:S2`."""
    code, _, detail = label.partition(":")
    return Fault(code, severity, file, line, message, fix, excerpt(detail, 300))


def excerpt(value: object, limit: int = 80) -> str:
    """A value on one line, short enough for a message."""
    text = " ".join(str(value)[: limit * 4].split())
    return text if len(text) <= limit else text[: limit - 1] + "…"
