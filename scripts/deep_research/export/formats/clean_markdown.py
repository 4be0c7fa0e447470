"""The report as clean Markdown: no comments, raw HTML, remote images or unsafe links."""

import re

from deep_research.bundle.privacy import safe_link
from deep_research.evidence.shown import UNSETTLED
from deep_research.export.charts import Chart, as_bars
from deep_research.export.edition import Edition
from deep_research.export.marks import CHART, MARK, without_marks
from deep_research.export.notices import Notice
from deep_research.export.references import Reference, entry, remarks_on
from deep_research.export.table_widths import text_width
from deep_research.text.markdown import scan
from deep_research.text.plain import escape_markdown, mask_verbatim

_LONGEST_BAR = 30
_ACTIVE = re.compile(
    r"<(?!br ?/?>|/?su[bp]>|https?://[^\s<>]*>)(?=[A-Za-z/?!])|!(?=\[)"
    r"|(?<=\])\((?!\s*<?(?:https?://|mailto:|#))|(?<=\]):(?!\s*<?(?:https?://|mailto:))",
    re.IGNORECASE,
)


def to_markdown(edition: Edition) -> str:
    parts = [f"# {escape_markdown(edition.title)}", escape_markdown(edition.byline)]
    parts += [*map(_notice, edition.opening_notices), _unmarked(edition.body, edition)]
    if edition.references:
        parts.append("\n".join(_entry(reference, edition) for reference in edition.references))
    parts += [_unmarked(edition.appendix, edition), *map(_notice, edition.closing_notices)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _notice(notice: Notice) -> str:
    lines = [f"**{escape_markdown(notice.title)}** {escape_markdown(notice.text)}".rstrip()]
    lines += [f"- {escape_markdown(item)}" for item in notice.items]
    return "\n".join(f"> {line}" for line in lines)


def _unmarked(body: str, edition: Edition) -> str:
    text = MARK.sub(lambda mark: _written(mark, edition), _inert(body))
    return without_marks(CHART.sub(lambda mark: text_chart(edition.charts[int(mark[1])]), text)).strip()


def text_chart(chart: Chart) -> str:
    """Bars of block characters, which every viewer shows and none has to load."""
    lines = [chart.title] * bool(chart.title)
    bars = as_bars(chart)
    widest = max(text_width(label) for label, _, _ in bars)
    for label, share, text in bars:
        bar = ("░" if share < 0 else "█") * round(_LONGEST_BAR * abs(share))
        lines.append(f"{label}{' ' * (widest - text_width(label))} {bar or '▏'} {text}")
    return "```text\n" + "\n".join(lines).replace("```", "'" * 3) + "\n```"


def _inert(body: str) -> str:
    lines = body.split("\n")
    for block in reversed(scan(body)):
        if block.kind != "code":
            text = "\n".join(lines[block.line - 1 : block.end_line])
            for found in reversed(list(_ACTIVE.finditer(mask_verbatim(text)))):
                text = f"{text[: found.start()]}\\{text[found.start() :]}"
            lines[block.line - 1 : block.end_line] = text.split("\n")
    return "\n".join(lines)


def _written(mark: re.Match[str], edition: Edition) -> str:
    if mark["figure"]:
        return mark["shown"] + " ⚠" * (edition.figures[int(mark["figure"])].state in UNSETTLED)
    if mark["formula"]:
        formula = edition.formulas[int(mark["formula"])]
        # A reader without formulas shows this as Markdown, where it must stay text as well.
        tex = re.sub(r"\](?=[(\[:])", "] ", re.sub(r"<(?=\S)", "< ", formula.tex))
        return f"$${tex}$$" if formula.display else f"${tex}$"
    text = ""
    for words, citation in edition.citation_parts([int(index) for index in mark["citations"].split(",")]):
        shown = escape_markdown(words) if citation else words
        target = citation.link.replace("(", "%28").replace(")", "%29") if citation else ""
        text += f"[{shown}]({target})" if target else shown
    before = mark.string[mark.start() - 1 : mark.start()].strip()
    is_link_like = text.endswith("]") and mark.string[mark.end() : mark.end() + 1] in ("(", ":")
    gap = " " if edition.style == "apa" or (before and edition.words["space"]) else ""
    return gap + text + "\\" * is_link_like


def _entry(reference: Reference, edition: Edition) -> str:
    formatted = entry(reference, edition.style, edition.words)
    title = escape_markdown(formatted.title)
    text = escape_markdown(formatted.before) + (f"*{title}*" if edition.style == "apa" else title)
    text += escape_markdown(formatted.after + remarks_on(reference, edition.words))
    text += f" <{safe_link(reference.link)}>" if reference.link else ""
    return f"- {text}" if edition.style == "apa" else f"- [{reference.number}] {text}"
