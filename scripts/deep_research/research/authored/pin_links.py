"""Pins as the author writes them, `[S1:12]`, and as the report stores them: a link that shows the page or section."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from operator import add
from pathlib import Path
from urllib.parse import quote, urlsplit

from deep_research.bundle.provenance import provenance_of
from deep_research.bundle.record import Record, Source, is_opened, language_of, sources_by_id
from deep_research.bundle.store import Bundle
from deep_research.core.errors import InputError
from deep_research.core.files import read_bytes, sha256, write_atomic
from deep_research.evidence.places import Places, address_at, place_label
from deep_research.research.phrases import Phrases
from deep_research.text.citations import PIN_ADDRESS, Citation, Pin, find_citations, linked_words, unlinked
from deep_research.text.markdown import scan
from deep_research.text.plain import mask_verbatim

_ESCAPED = re.compile(r"\\\[((?:[A-Z]+\d+[^\[\]\\]{0,60}))\\?\]")
_LONGEST_PLACE = 12
_AFTER_A_PAGE = re.compile(r"(?<=[0-9][,、])")
ADDRESS_SIGNS = "%/:?#&=@+,;~!*"
Rewrite = Callable[[int, list[str], list[Pin]], str]
Join = Callable[[str, str], str]


def after_plain_words(before: str, citation: str) -> str:
    return f"{unlinked(before)} {citation}"


def rewritten(markdown: str, known: Collection[str], rewrite: Rewrite, join: Join = add) -> str:
    """Each run of markers that holds a pin, replaced by `rewrite(line, ids, pins)`. Code is left alone.

    `join` puts that after linked words.
    """
    lines, ids = markdown.split("\n"), frozenset(known)
    for number in prose_lines(markdown):
        line, pieces, position = lines[number - 1], [], 0
        for run in _runs(line, find_citations(line, ids)):
            if pins := list(dict.fromkeys(pin for marker in run for pin in marker.pins)):
                new = rewrite(number, list(dict.fromkeys(name for marker in run for name in marker.ids)), pins)
                before, position = line[position : run[0].start], run[-1].end
                joined = join(before, new) if linked_words(before) else before + " " * before.endswith("!") + new
                pieces += [joined, " " * (line[position:][:1] + new[-1] == "(]")]
        lines[number - 1] = "".join(pieces) + line[position:]
    return "\n".join(lines)


def as_written(markdown: str, known: Collection[str]) -> str:
    """With plain pins and no addresses for them, and without the backslashes that some editors put before brackets."""
    lines = markdown.split("\n")
    for block in scan(markdown) if "]: " in markdown else ():
        if block.kind == "definition" and PIN_ADDRESS.match(block.text):
            lines[block.line - 1] = ""
    for number in prose_lines(markdown) if "\\[" in markdown else ():
        lines[number - 1] = _unescaped(lines[number - 1], known)
    return rewritten("\n".join(lines), known, lambda _, ids, pins: written(ids, pins))


def written(ids: Sequence[str], pins: Sequence[Pin]) -> str:
    return "".join(f"[{name}{':' * bool(lines)}{lines}]" for name in ids for lines in [_lines_of(name, pins)])


class Linker:
    def __init__(self, bundle: Bundle, record: Record, snapshot: Callable[[Source], str]) -> None:
        self._bundle, self._snapshot, self._sources = bundle, snapshot, sources_by_id(record)
        self._say = Phrases(language_of(record))
        self._places = cache(lambda name: Places(self._sources[name], snapshot(self._sources[name])))
        self.address = cache(self._address)
        self._is_only_source = len(self._sources) == 1 and record["frame"].get("fixed_sources")
        self.numbers: dict[str, int] = {}  # by source, where the report numbers its references
        self.by_name = False  # where it links words, and so shows neither numbers nor ids
        self._last_section = (0, "", "")
        self._targets: dict[str, str] = {}  # by pin

    def linked(self, markdown: str) -> str:
        def links(line: int, ids: list[str], pins: list[Pin]) -> str:
            return " ".join(self._link(line, name, pins) for name in ids)

        return rewritten(markdown, self._sources, links, self._on_words)

    def _on_words(self, before: str, links: str) -> str:
        """The words lead to a web page's passage. A page or a reference's number has to be shown."""
        first = find_citations(links, frozenset(self._sources))[0]
        if not first.pins or self.numbers or self._is_paged(first.ids[0], first.pins[0].first):
            return after_plain_words(before, links)
        return f"{before}{written(first.ids, first.pins)}{links[first.end :]}"

    def is_mostly_on_words(self, markdown: str) -> bool:
        """Whether the author cites web pages by linking words. The few other citations then follow that style."""
        on_words = [
            bool(linked_words(line[: run[0].start]))
            for line in markdown.split("\n")
            for run in _runs(line, find_citations(line, frozenset(self._sources)))
            if run[0].pins and not self._is_paged(run[0].ids[0], run[0].pins[0].first)
        ]
        return 2 * sum(on_words) >= len(on_words) > 0

    def _is_paged(self, name: str, line: int) -> bool:
        is_saved = name in self._sources and self._sources[name].get("snapshot_path")
        return not is_saved or self._places(name).at(line).unit in ("page", "slide")

    def take_definitions(self) -> str:
        """The addresses of the pins that were linked since the last call."""
        targets, self._targets = self._targets, {}
        return "\n".join(f"{pin}: {target}" for pin, target in targets.items())

    def _link(self, line: int, name: str, pins: list[Pin]) -> str:
        own, source = [pin for pin in pins if pin.source_id == name], self._sources.get(name)
        if not own or not source or not is_opened(source) or not source.get("snapshot_path"):
            return written([name], own)
        places, address = [self._places(name).at(pin.first) for pin in own], self.address(name)
        short_name = "" if self._is_only_source else source.get("short_name")
        if short_name is not None and places[0].unit == "page":
            return self._page_links(short_name, own)
        # The page's own title, or a line of our copy of a web page, tells the reader nothing.
        is_bare = places[0].is_whole or (places[0].unit == "line" and "://" in address)
        label = "" if is_bare else f" {place_label(places, self._say)}"
        if places[0].unit == "section":
            # Where the link leads there, half a name or the same name again is only clutter.
            is_again, self._last_section = self._last_section == (line, name, label), (line, name, label)
            label = "" if "://" in address and (is_again or label.endswith("…")) else label
        if name in self.numbers:
            is_short = len(label) <= _LONGEST_PLACE and label[-1:].isdigit() and places[0].unit != "line"
            return self._link_to(own, f"[{self.numbers[name]}{f',{label}' * is_short}]")
        if self.by_name and places[0].unit not in ("page", "slide"):
            what = "cited_test" if provenance_of(source) == "own_test" else "cited_source"
            return self._link_to(own, self._say("in_brackets", text=self._say(what)))
        return self._link_to(own, f"[{name}]{label}")

    def _page_links(self, short_name: str, pins: list[Pin]) -> str:
        """As in "(Acme pp. 4, 9)", in which each number opens its own page."""
        places, by_page = self._places(pins[0].source_id), dict[str, list[Pin]]()
        for pin in sorted(pins):
            by_page.setdefault(places.at(pin.first).name, []).append(pin)
        pages = place_label([places.at(pin.first) for pin in pins], self._say)
        label = self._say("in_brackets", text=f"{short_name} {pages}".strip())
        start = label.rindex(pages)
        pieces = _AFTER_A_PAGE.split(label[start:])
        if len(pieces) != len(by_page):
            return self._link_to(pins, label)
        pieces[0] = label[:start] + pieces[0]
        links = (self._link_to(own, piece.strip()) for own, piece in zip(by_page.values(), pieces, strict=True))
        return (" " * (", " in pages)).join(links)

    def _link_to(self, pins: list[Pin], label: str) -> str:
        name, first = pins[0].source_id, pins[0].first
        source, address = self._sources[name], self.address(name)
        fragment = f"L{first}" if address == source["snapshot_path"] else self._places(name).at(first).fragment
        self._targets[written([name], pins)] = quote(address_at(source, address, fragment), safe=ADDRESS_SIGNS)
        return f"[{label}]{written([name], pins)}"

    def _address(self, name: str) -> str:
        """A cited local PDF is copied into the bundle, so that its pages open wherever the bundle goes."""
        source, copy = self._sources[name], f"files/{name}.pdf"
        if source["url"].startswith("http"):
            return source["url"]
        digest = source.get("details", {}).get("original_sha256")
        if source["url"].lower().endswith(".pdf") and not self._bundle.path(copy).exists():
            from urllib.request import url2pathname

            with suppress(InputError, OSError):
                data = read_bytes(Path(url2pathname(urlsplit(source["url"]).path)))
                if sha256(data) == digest:
                    write_atomic(self._bundle.path(copy), data)
        return copy if self._bundle.path(copy).exists() else source.get("snapshot_path") or ""


def _lines_of(name: str, pins: Sequence[Pin]) -> str:
    return ",".join(pin.lines for pin in pins if pin.source_id == name)


def prose_lines(markdown: str) -> list[int]:
    blocks = (block for block in scan(markdown) if block.kind in ("paragraph", "row", "heading") and "[" in block.text)
    return [number for block in blocks for number in range(block.line, block.end_line + 1)]


def _runs(line: str, markers: list[Citation]) -> list[list[Citation]]:
    count, numbered = 0, []
    for earlier, marker in zip([None, *markers], markers, strict=False):
        # A marker with words or a link of the author's own is not ours to rewrite.
        if marker.pins or line[marker.start : marker.end] == f"[{marker.ids[0]}]":
            count += earlier is None or bool(line[earlier.end : marker.start].strip())
            numbered.append((count, marker))
        else:
            count += 1
    return [[marker for _, marker in run] for _, run in groupby(numbered, lambda entry: entry[0])]


def _unescaped(line: str, known: Collection[str]) -> str:
    in_code = mask_verbatim(line.replace("\\", " "))

    def plain(found: re.Match[str]) -> str:
        markers = find_citations(f"[{found[1]}]", frozenset(known))
        is_citation = markers and markers[0].ids[0] in known and in_code[found.start()] == " "
        return f"[{found[1]}]" if is_citation else found[0]

    return _ESCAPED.sub(plain, line)
