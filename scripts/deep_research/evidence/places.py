"""Where lines of a snapshot are in the original: the page or section to show, and the address that opens there."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from deep_research.bundle.record import Source, is_abstract
from deep_research.core.wording import Wording
from deep_research.text.plain import letters_and_digits, plain_text

_PAGE = re.compile(r"## (Page|Slide) (\d+)\b")
_HEADING = re.compile(r"#{1,6} +(.+?)(?: \(page \d+\))?[ ¶#]*$")
_SECTION_NUMBER = re.compile(r"((?:[A-Z]\.|\d{1,2}\.)(?:\d+\.)*\d+)\.? ")
_LONGEST_SECTION = 32
_FRAGMENT_WORDS = 4


class Place(NamedTuple):
    unit: str  # page, slide, section or line
    name: str
    fragment: str  # for the end of the source's address, without the "#"; empty when nothing opens there
    is_whole: bool = False  # its heading adds nothing to the source's title


class Places:
    def __init__(self, source: Source, snapshot: str) -> None:
        self._lines = snapshot.split("\n")
        self._anchors = source.get("anchors", {})
        self._is_web_page = source.get("url", "").startswith("http")
        self._title = letters_and_digits(source.get("title", ""))
        # The headings of a news page are mostly teasers for other articles.
        self._is_one_piece = source.get("source_kind") == "journalism" or is_abstract(source)
        self._pages: list[int] = []
        self._headings: list[int] = []
        in_code = False
        for number, line in enumerate(self._lines, 1):
            in_code ^= line.startswith("```")
            if line.startswith("#") and not in_code and _HEADING.match(line):
                (self._pages if _PAGE.match(line) else self._headings).append(number)

    def at(self, line: int) -> Place:
        if (start := _last_up_to(self._pages, line)) and (page := _PAGE.match(self._lines[start - 1])):
            return Place(page[1].lower(), page[2], f"page={page[2]}" if page[1] == "Page" else "")
        start = _last_up_to(self._headings, line)
        is_whole = self._headings[:1] == [start] and self._lines[start - 1].startswith("# ")
        anchor = "" if is_whole else quote(self._anchors.get(str(start), ""), safe=":.")
        fragment = anchor or (self._text_fragment(line) if self._is_web_page else "")
        if start and (heading := _HEADING.match(self._lines[start - 1])):
            name = plain_text(heading[1])
            is_whole = is_whole or self._is_one_piece or letters_and_digits(name) == self._title
            return Place("section", _shortened(name), fragment, is_whole)
        return Place("line", str(line), fragment)

    def _text_fragment(self, line: int) -> str:
        """A browser matches whole words within one block, so a table row gives its first cell."""
        text = self._lines[line - 1] if 0 < line <= len(self._lines) else ""
        words = plain_text(text.strip("|#->* ").split(" | ")[0]).split()[:_FRAGMENT_WORDS]
        start = re.split("[，。；：]", " ".join(words))[0]
        return f":~:text={quote(start, safe='').replace('-', '%2D')}" if 0 < len(start.encode()) <= 60 else ""


def address_at(source: Source, address: str, fragment: str) -> str:
    """A paper is cited by its abstract's page, which has none of the places of its full text."""
    if not fragment:
        return address
    details = source.get("details", {})
    if "arxiv_id" in details and details.get("format") in ("html", "pdf") and not is_abstract(source):
        address = address.replace("arxiv.org/abs/", f"arxiv.org/{details['format']}/", 1)
    return f"{address.partition('#')[0]}#{fragment}"


def place_label(places: Sequence[Place], say: Wording) -> str:
    """`p. 4`, `pp. 4, 9` or `§ Pricing`, for places in one source. Of sections, the first stands for all."""
    unit = places[0].unit
    names = list(dict.fromkeys(place.name for place in places if place.unit == unit))
    if unit == "section":
        return say("place_section", names=names[0])
    return say(f"place_{unit}{'s' * (len(names) > 1)}", names=say.listed(sorted(names, key=int)))


def _last_up_to(starts: list[int], line: int) -> int:
    index = bisect_right(starts, line)
    return starts[index - 1] if index else 0


def _shortened(name: str) -> str:
    name = " ".join(re.sub(r"[\[\]|\\`*<>$&]", " ", name).split())
    if number := _SECTION_NUMBER.match(name):
        return number[1]
    if len(name) <= _LONGEST_SECTION:
        return name
    return (name[: _LONGEST_SECTION + 1].rpartition(" ")[0] or name[:_LONGEST_SECTION]).rstrip(",;:") + "…"
