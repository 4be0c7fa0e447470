"""JSON as people and models write it, with errors that name the cause and the place."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from deep_research.core.errors import InputError
from deep_research.core.files import read_text, write_atomic

MAX_NESTING = 64
_HINTS = {
    "'": "JSON needs double quotes",
    "“": "JSON needs straight quotes",
    "”": "JSON needs straight quotes",
    "，": "JSON needs an ASCII comma",
    "：": "JSON needs an ASCII colon",
    "/": "JSON has no comments",
    "#": "JSON has no comments",
}


def parse_json(text: str, name: str) -> Any:
    """One JSON value, bare or in a Markdown fence. A repeated key is refused, since one of its values would be lost."""
    text = _unfenced(text)
    if not text.strip():
        raise InputError(f"{name} is empty. It should hold JSON.")
    try:
        value = json.loads(text, object_pairs_hook=_unique_keys, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}, column {error.colno}: {_cause(error)}.") from None
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError as error:
        raise InputError(f"{name}: {str(error)[:200]}.") from None
    if _nests_too_deep(value):
        raise _too_deep(name)
    return value


def parse_checked_json(text: str) -> Any:
    """A fresh copy of what `parse_json` has accepted before, in a fraction of the time."""
    return json.loads(_unfenced(text))


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), str(path))


def json_lines(text: str) -> Iterator[tuple[int, str]]:
    """The numbered, non-blank lines of a JSON Lines file. Only LF ends a line: U+2028 is legal inside a string."""
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def dump_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def write_json(path: Path, value: object) -> None:
    write_atomic(path, dump_json(value))


def _unfenced(text: str) -> str:
    body = text.strip()
    if not (body.startswith("```") and "\n" in body):
        return text
    # The opening line's break stays, so that line numbers still match the file.
    return body[body.index("\n") :].removesuffix("```")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f'the key "{key[:60]}" occurs twice in one object; keep one')
            seen.add(key)
    return value


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value; write a number or null")


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if re.match(r",\s*[\]}]", before[-1:] + rest) or "trailing comma" in error.msg:
        return "a trailing comma; remove it"
    if not rest or error.msg.startswith("Unterminated"):
        return "the JSON is cut off before its end; send it whole"
    if error.msg.startswith("Invalid \\"):
        return "a lone backslash; write it as \\\\ or use /"
    return _HINTS.get(rest[0], f"not valid JSON ({error.msg.removesuffix(' at').lower()}) at {rest[:20]!r}")


def _nests_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True


def _too_deep(name: str) -> InputError:
    return InputError(f"{name} nests deeper than the limit of {MAX_NESTING} levels. Flatten it.")
