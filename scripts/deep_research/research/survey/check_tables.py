"""The code and authority checks as tables: for the report, for the analyst, and for the snapshot that backs them."""

from collections.abc import Mapping
from typing import Any

from deep_research.bundle.record import Record, sources_by_id
from deep_research.research.survey.state import AuthorityCheck, CodeCheck, checks_of, papers_of
from deep_research.research.survey.words import Words, cited_title, literal, table
from deep_research.research.writing.answers import as_text, cite

_COLUMNS = {
    "code": ("repository", "state", "licence", "stars", "last_push"),
    "authority": ("identity", "venue", "citations", "standing"),
}


def report_table(record: Record, kind: str) -> str:
    say, sources, checks = Words(record), sources_by_id(record), checks_of(record, kind)
    if not checks:
        return ""
    rows = []
    for name in dict.fromkeys([*(paper["source_id"] for paper in papers_of(record)), *checks]):
        if check := checks.get(name):
            cells = [*check_cells(kind, check, say), f"{literal(check['checked_on'])} {cite([check['saved_as']])}"]
        else:
            cells = [*[""] * len(_COLUMNS[kind]), say("not_checked")]
        rows.append([cited_title(sources[name]), *cells])
    return table([say(key) for key in ("paper", *_COLUMNS[kind], "checked")], rows)


def saved_text(record: Record, kind: str, checks: Mapping[str, Any]) -> str:
    say, sources = Words(record), sources_by_id(record)
    rows = [
        [f"{as_text(sources[name]['title'])} ({name})", *check_cells(kind, check, say), check["checked_on"]]
        for name, check in checks.items()
    ]
    notes = [f"- {name}: {as_text(note)}" for name, check in checks.items() if (note := check_note(check))]
    header = [say(key) for key in ("paper", *_COLUMNS[kind], "checked")]
    return "\n\n".join(filter(None, [f"# {say(kind)}", table(header, rows), "\n".join(notes)])) + "\n"


def check_cells(kind: str, check: Any, say: Words) -> list[str]:
    return _code_cells(check, say) if kind == "code" else _authority_cells(check, say)


def check_note(check: Mapping[str, Any]) -> str:
    """What the table has no room for."""
    labels = {"listed_as": "Listed as", "notice": "Notice", "failure": "Not checked"}
    return " ".join(f"{label}: {check[key].rstrip('.')}." for key, label in labels.items() if check.get(key))


def _code_cells(check: CodeCheck, say: Words) -> list[str]:
    name, exists = check.get("repository", ""), check["status"] in ("code", "empty")
    state = [say(f"status_{check['status']}"), *(say(flag) for flag in ("archived", "fork") if check.get(flag))]
    return [
        f"[{literal(name)}](https://github.com/{name})" if exists else literal(name),
        say.phrases.listed(state),
        (as_text(check.get("licence", "")) or say("no_licence")) if exists else "",
        "" if check.get("stars") is None else f"{check['stars']:,}",
        literal(check.get("last_push", "")),
    ]


def _authority_cells(check: AuthorityCheck, say: Words) -> list[str]:
    count = check.get("citations")
    absent = say("not_indexed" if "venue" in check and not check.get("failure") else "not_checked")
    return [
        say(f"identity_{check['identity']}"),
        as_text(check.get("venue", "")) or (say("none_listed") if check.get("catalogue") else absent),
        absent if count is None else f"{count:,} ({check['catalogue']})",
        say(f"standing_{check['standing']}"),
    ]
