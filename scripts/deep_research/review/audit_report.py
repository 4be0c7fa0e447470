"""The report of an audit, in the language of the report that was audited."""

from collections.abc import Sequence
from typing import Any

from deep_research.bundle.record import Record, language_of
from deep_research.review.audit_table import page_state, wording
from deep_research.text.material import visible

_ROWS = 40
_WORDS = {
    "title": ("Audit of {name}", "核查报告：{name}"),
    "request": (
        "Check the report {name} (SHA-256 {digest}) against the pages that it cites.",
        "对照所引网页，核查报告 {name}（SHA-256 {digest}）。",
    ),
    "Q1": ("Are the report's figures on the pages that it cites?", "报告中的数字是否见于所引网页？"),
    "Q2": ("Can the cited pages be read?", "所引网页能否读取？"),
    "Q3": ("Which claims have no citation?", "哪些论断没有引用？"),
    "summary": (
        "The script looked for each cited figure on its page. It did not judge what the claims mean.",
        "脚本在所引网页中逐个查找数字，未判断论断的含义。",
    ),
    "summary_header": ("Result | Count", "结果 | 数量"),
    "figures_confirmed": ("Figures confirmed", "已核到的数字"),
    "figures_not_on_page": ("Figures not on the page", "网页上没有的数字"),
    "figures_doubtful": ("Figures in doubt", "存疑的数字"),
    "figures_not_checked": ("Figures not checked", "未能核对的数字"),
    "dead_links": ("Dead links", "失效链接"),
    "pages_not_read": ("Pages not read", "未读取的网页"),
    "claims_without_citation": ("Claims without a citation", "没有引用的论断"),
    "citations_without_address": ("Citations without an address", "没有网址的引用"),
    "Q1_intro": (
        "A figure counts as absent only when every page cited for it was read in full. One in doubt is a year that is"
        " absent, or is on the page but apparently about something else. Line numbers are those of the audited report.",
        "只有所引网页全部完整读取时，才判定数字缺失。存疑是指年份缺失，或数字虽在网页上，却似乎另有所指。行号指被核查报告的行号。",
    ),
    "Q1_header": (
        "Line | Figure | Nearest on the page | Claim | Cited",
        "行 | 数字 | 网页上最接近的内容 | 论断 | 引用",
    ),
    "not_on_page": (" (not on the page)", "（未核到）"),
    "doubtful": (" (unconfirmed)", "（未核实）"),
    "Q2_intro": (
        "A link is dead when its server says that the page is gone. Any other failure leaves the page not read,"
        " which says nothing against the report.",
        "服务器答复网页不存在时，链接记为失效。其他原因导致的失败记为未读取，这并不说明报告本身有错。",
    ),
    "Q2_header": ("State | Address | Why", "状态 | 网址 | 原因"),
    "dead": ("dead", "失效"),
    "not_read": ("not read", "未读取"),
    "Q3_intro": (
        "These sentences and cells have no citation of their own or later in their paragraph, or cite an entry that"
        " gives no address. Those with figures come first.",
        "以下句子或单元格自身及所在段落的后文都没有引用，或所引条目没有给出网址。含有数字的排在前面，其余按行号排列。",
    ),
    "Q3_header": ("Line | Claim", "行 | 论断"),
    "none": ("There are none.", "没有此类情况。"),
    "more": ("The rest are in `audit.csv`.", "其余见 `audit.csv`。"),
    "limitations": (
        "A confirmed figure is on the cited page; the sentence around it may still be wrong. A page may have changed"
        " since the report was written. `audit.csv` lists every claim with its best passage, and with a reviewer's"
        " verdict once there is one.",
        "已核到只表示数字见于所引网页，整句话仍可能有误。报告写成后，网页也可能已经改动。"
        "`audit.csv` 列出每条论断及最相关的原文，复核之后还会列出复核结论。",
    ),
}
SUMMARY_KEYS = [key for key in _WORDS if key.startswith(("figures_", "dead_", "pages_", "claims_", "citations_"))]


def say(key: str, language: str = "en") -> str:
    return _WORDS[key][language == "zh"]


def audit_frame(name: str, digest: str, language: str) -> dict[str, Any]:
    return {
        "profile": "audit",
        "language": language,
        "title": say("title", language).format(name=name),
        "request": say("request", language).format(name=name, digest=digest[:16]),
        "questions": [say(key, language) for key in ("Q1", "Q2", "Q3")],
    }


def audit_sections(record: Record) -> str:
    language, audit = language_of(record), record["audit"]
    counts = [(say(key, language), _verbatim(str(audit["counts"][key]))) for key in SUMMARY_KEYS]
    parts = [
        "## 摘要" if language == "zh" else "## Summary",
        say("summary", language),
        _table("summary", counts, language),
    ]
    tables = {
        "Q1": _figure_rows(audit["claims"], language),
        "Q2": _page_rows(record, language),
        "Q3": _uncited_rows(audit["claims"]),
    }
    for name, rows in tables.items():
        parts += [f"## {name}: {say(name, language)}", say(f"{name}_intro", language), _table(name, rows, language)]
    return "\n\n".join([*parts, "## 局限" if language == "zh" else "## Limitations", say("limitations", language)])


def _figure_rows(claims: list[dict[str, Any]], language: str) -> list[Sequence[str]]:
    return [
        (
            _verbatim(str(claim["line"])),
            _verbatim(figure["text"]) + say(state, language),
            _verbatim(figure.get("page_says", ""), 80),
            _verbatim(wording(claim)),
            "".join(f"[{name}]" for name in claim["source_ids"]),
        )
        for state in ("not_on_page", "doubtful")
        for claim in claims
        for figure in claim["figures"]
        if figure["state"] == state
    ]


def _page_rows(record: Record, language: str) -> list[Sequence[str]]:
    return [
        (say(state, language), _verbatim(source["url"], 300), _verbatim(source.get("access_note", "")))
        for state in ("dead", "not_read")
        for source in record["sources"]
        if page_state(source) == state
    ]


def _uncited_rows(claims: list[dict[str, Any]]) -> list[Sequence[str]]:
    uncited = sorted((claim for claim in claims if not claim["source_ids"]), key=lambda claim: not claim["figures"])
    return [(_verbatim(str(claim["line"])), _verbatim(wording(claim))) for claim in uncited]


def _table(name: str, rows: Sequence[Sequence[str]], language: str) -> str:
    if not rows:
        return say("none", language)
    header = say(f"{name}_header", language)
    lines = [f"| {header} |", "|" + "---|" * len(rows[0]), *(f"| {' | '.join(row)} |" for row in rows[:_ROWS])]
    return "\n".join(lines) + (f"\n\n{say('more', language)}" if len(rows) > _ROWS else "")


def _verbatim(text: str, limit: int = 160) -> str:
    """A code span: the audit quotes these words and figures, and does not assert them."""
    line = " ".join(visible(text).split()).replace("`", "'").replace("|", "¦")
    line = line if len(line) <= limit else f"{line[:limit]}…"
    return f"`{line.rstrip(chr(92))}`" if line.strip("\\") else ""
