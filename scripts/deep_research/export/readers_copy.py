"""The report as its reader gets it: the same words and links, without the pins and comments that the check needs.

Markdown is often read and forwarded unrendered, so a link's label is its own text where it can be, as in "(p. [4])".
"""

import re
from collections.abc import Iterable
from itertools import count, product
from pathlib import Path
from string import ascii_lowercase

from deep_research.bundle.record import Record, language_of, sources_by_id
from deep_research.bundle.store import READERS_COPY, REPORT, Bundle
from deep_research.export.charts import REQUEST
from deep_research.export.keeping import free_path, write_export
from deep_research.research.authored.memory_marks import with_marks_explained
from deep_research.research.authored.pin_links import prose_lines
from deep_research.research.authored.stored import without_comments
from deep_research.research.phrases import Phrases
from deep_research.research.writing.general import open_questions, unsourced_note
from deep_research.text.citations import PIN_ADDRESS, Citation, find_citations
from deep_research.text.markdown import Block, scan
from deep_research.text.recalled import LEGEND, names_memory

_PLACE = re.compile(r"([(（]?(?:pp?\. |第 )?)([^\[\]]*[0-9])( ?页?[,、)）])")
_NEXT_BRACKET = re.compile(r"(\] ?页?)[)）] [(（](?=\[)")  # between the pages of two files
_SHOWN = r"[(（](?:pp?\. |第 )?\[[^()（）\n]{1,200}\] ?页?[)）]|\[\[[0-9][^\[\]\n]{0,20}\](?:\[[a-z]+\])?\]"
_AFTER_THE_STOP = re.compile(rf"(?<![A-Z])([.。]) ?((?:{_SHOWN})(?: (?:{_SHOWN}))*)(?=$| [A-Z*]|[\u3400-\u9fff])")
_SOURCE_LINE = re.compile(r"^(\W{0,2}(?:Sources?: (?:[a-z ]+ from )?|来源：)) ?[(（]([^()（）]+)[)）]")
_LONG_LIST = 8
_NUMBER = re.compile(r"\[([0-9][^\[\]]*)\]")


def write_readers_copy(bundle: Bundle) -> Path:
    """A copy that the user has edited is left as it is, and the new one stands beside it."""
    path = free_path(bundle.path(READERS_COPY))
    write_export(path, readers_copy(bundle))
    return path


def readers_copy(bundle: Bundle) -> str:
    record, stored = bundle.record(), bundle.read(REPORT)
    say, blocks, lines = Phrases(language_of(record)), scan(stored), stored.split("\n")
    links = _Links(block.text for block in blocks if block.kind == "definition")
    known, nameless = frozenset(sources_by_id(record)), f"[{say('in_brackets', text=say('cited_source'))}]"
    for number in prose_lines(stored):
        line, pieces, position, linked = lines[number - 1], [], 0, set[str]()
        for marker in (one for one in find_citations(line, known) if one.pins):
            before, cited = line[position : marker.start], line[marker.start : marker.end]
            # "(source)" only repeats a link that the paragraph already has on that source's name.
            is_idle = marker.ids[0] in linked and cited.startswith(nameless)
            pieces += [before.rstrip(" ")] if is_idle else [before, links.shown(cited, marker)]
            position = marker.end
            linked.add(marker.ids[0])
        lines[number - 1] = _tidied("".join(pieces) + line[position:], say) if pieces else line
    charts = _charts(bundle) if REQUEST.search(stored) else {}
    for block in reversed(blocks):
        if _is_scaffolding(block):
            end = block.end_line + (lines[block.end_line : block.end_line + 1] == [""])
            lines[block.line - 1 : end] = charts.get(block.line, [])
    text = _with_short_opening(without_comments("\n".join(lines)), record, say)
    if limits := record.get("search_limits"):
        text = re.sub(rf"{re.escape(limits)}\n*", "", text)
    if record["frame"].get("words") and links.are_all_words:
        text = _without_long_list(text, record)
    return "\n\n".join(filter(None, [with_marks_explained(text.strip(), say), links.definitions()])) + "\n"


def _tidied(line: str, say: Phrases) -> str:
    """The pages of two files share a bracket, and a citation stands inside its sentence."""
    line = _SOURCE_LINE.sub(r"\1\2", _NEXT_BRACKET.sub(rf"\1{say('semicolon')}", line))
    return _AFTER_THE_STOP.sub(lambda found: f"{' ' * (found[1] == '.')}{found[2]}{found[1]}", line)


def _is_scaffolding(block: Block) -> bool:
    pattern = {"definition": PIN_ADDRESS, "comment": REQUEST}.get(block.kind)
    return bool(pattern and pattern.search(block.text))


def _charts(bundle: Bundle) -> dict[int, list[str]]:
    """By the line of the comment that asks for them."""
    from deep_research.export.edition import load_edition
    from deep_research.export.formats.clean_markdown import text_chart

    edition, drawn = load_edition(bundle, "numbered", passages=False), dict[int, list[str]]()
    for line, chart in zip(edition.chart_lines, edition.charts, strict=True):
        drawn.setdefault(line, []).extend([text_chart(chart), ""])
    return drawn


def _with_short_opening(text: str, record: Record, say: Phrases) -> str:
    """Where the research is over and only a source is lacking, one line says so, unless the author's opening does."""
    if not (note := unsourced_note(record, say)):
        return text
    section = "\n\n".join([record["report_sections"].get("unresolved", ""), *open_questions(record, say)])
    if not (found := re.search(rf"{re.escape(section)}(?:\n\n---)?\n*", text)):
        return text
    rest = text[found.end() :]
    opening = rest.partition("\n## ")[0]
    is_said = names_memory(opening) or LEGEND.search(opening)
    return text[: found.start()] + f"*{note}*\n\n" * (not is_said) + rest


def _without_long_list(text: str, record: Record) -> str:
    """It only repeats the links, and a reader who set a length counts it."""
    heading = re.escape(record["report_sections"].get("sources", ""))
    return re.sub(rf"(?m)^{heading}\n\n((?:[^-\n].*\n\n)*)(?:- \[.*\n?){{{_LONG_LIST},}}\s*\Z", r"---\n\n\1", text)


class _Links:
    def __init__(self, definitions: Iterable[str]) -> None:
        parts = (line.strip()[1:].partition("]:") for text in definitions for line in text.split("\n"))
        self._stored = {label.lower(): target.strip() for label, _, target in parts}
        self._targets: dict[str, str] = {}
        self.are_all_words = True
        letters = ("".join(one) for length in count(1) for one in product(ascii_lowercase, repeat=length))
        self._free_labels = (label for label in letters if label not in self._stored)

    def shown(self, stored: str, marker: Citation) -> str:
        """`stored` is a pin with its label, or alone after the words that it links."""
        start = stored.rindex("[")
        label, target = stored[1 : start - 1] if start else "", self._stored.get(stored[start + 1 : -1].lower())
        self.are_all_words &= bool(target) and not label.startswith("[") and not _PLACE.fullmatch(label)
        if not target:
            return label or f"[{marker.ids[0]}]"
        if place := _PLACE.fullmatch(label):
            return f"{place[1]}{self._link(place[2], target)}{place[3]}"
        if number := _NUMBER.fullmatch(label):
            # A bare number stands for the whole source wherever it is, so that it needs no other label.
            return f"[{self._link(number[1], target.partition('#')[0] if number[1].isdigit() else target)}]"
        return f"{stored[:start]}[{self._label(target)}]"

    def _link(self, text: str, target: str) -> str:
        if text.lower() not in self._stored and self._targets.setdefault(text, target) == target:
            return f"[{text}]"
        return f"[{text}][{self._label(target)}]"

    def _label(self, target: str) -> str:
        used = (label for label, known in self._targets.items() if known == target and label.isalpha())
        label = next(used, "") or next(self._free_labels)
        self._targets[label] = target
        return label

    def definitions(self) -> str:
        return "\n".join(f"[{label}]: {target}" for label, target in self._targets.items())
