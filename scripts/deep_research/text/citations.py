"""Citation markers: `[S1]`, `[S1, S2]`, `[S1-S3]`, `[S1](url)`, `[^S1]`, `[S1, p. 4]` and their full-width forms.

A pin names lines of the snapshot. The author writes `[S1:12]`, `[S1:12-14,30]` or `[S1:12, S2:5]`. The report stores
`[[S1] p. 4][S1:12-14,30]`, a reference link that shows the reader the place and holds the `[S1]` that the shared format
wants. A source with a short name gives `[(Acme p. 4)][S1:12]`, a survey `[[3]][S1:12]`, and
`[some words][S1:12]` makes those words the link. The addresses stand at the end of the report, so that its text reads
well unrendered too.
"""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from deep_research.text.plain import LINK_TARGET, mask_verbatim

_MARKER = re.compile(rf"(\[)?[\[【［][*^]{{0,2}} ?([A-Z][^\[\]【】［］]{{0,400}})[\]】］](?(1)\])({LINK_TARGET})?")
# A link's title and an image's description, which a reader does not see.
_UNSEEN = r'\]\([^\s()]* "[^"\n\[]{0,200}\[[^"\n]{0,200}"\)|!\[[^\[\]]{0,200}\[[^\[\]]{0,200}\][^\[\]]{0,200}\]\('
_SEPARATOR = re.compile(r"[,;，；、&/\s]+")
_ID = re.compile(r"[A-Z][A-Z0-9_-]*")
_USUAL_ID = re.compile(r"S[0-9]+|[A-Z][0-9]{1,2}|[A-Z]9+|[A-Z]+_[0-9]+")
_RANGE = re.compile(r"([A-Z][A-Z_-]{0,20})([0-9]{1,6})[-–—~]\1?([0-9]{1,6})")
_PLACE = re.compile(r"[:：]|[,，]? ?(?:pp?\.|§|第|(?:page|line|section|table|figure|para)s? )")
_FAMILY = re.compile(r"[A-Z]+(?:[_-]|(?=[0-9]))")
# Labels that writers put in brackets, for bundles whose own ids are bare words too.
_LABELS = ("NOTE", "TIP", "WARNING", "CAUTION", "IMPORTANT", "UPDATE", "NEW", "PDF", "SIC", "DRAFT", "X")
_LINES = r"[0-9]{1,8}(?: ?[-–—~] ?L?[0-9]{1,8})?"
_PINNED = re.compile(rf"([A-Z][A-Z0-9_-]*)(?: ?[:：] ?L?({_LINES}(?: ?[,，、] ?L?{_LINES})*))?(?: ?[,;，；、] ?| |$)")
STORED_PIN = (
    r"\[\[(?P<source>[A-Z][A-Z0-9_-]*)\] ?(?P<place>[^\[\]\n]{0,200})\]\[(?P=source):(?P<lines>[0-9,-]{1,900})\]"
)
PIN_ADDRESS = re.compile(r"\[[A-Z][A-Z0-9_-]*:[0-9,-]+\]: +\S+(?: +\"[^\"]*\")? *$")
# "(Acme p. 4)", a piece of "(Acme pp. 4, 9, 12)", or "(source)". Other words in brackets are the author's.
# The full stop may have been blanked, in looking for the ends of sentences.
_PAGE_LABEL = (
    r"[(（](?:[^\[\]()（）\n]{0,100}(?:pp?[. ] |第 )[0-9][0-9,、 ]{0,200}(?:页?[)）]|[,、])"
    r"|(?:source|my test|来源|实测)[)）])"
    r"|[0-9]{1,5}(?:[,、]| ?页?[)）])"
)
_NUMBER_LABEL = r"\[[0-9]{1,3}(?:, [^\[\]\n]{1,60})?\]"
NAMED_PIN = rf"\[(?:{_PAGE_LABEL}|{_NUMBER_LABEL})\]\[(?P<named>[A-Z][A-Z0-9_-]*):(?P<at>[0-9,-]{{1,900}})\]"
_STORED = re.compile(f"{STORED_PIN}|{NAMED_PIN}")
_LINKED_WORDS = re.compile(r"(?<![A-Za-z0-9_\]\\!])\[((?:[^\[\]`]|`[^`]{1,100}`){1,300})\]\Z")


class Pin(NamedTuple):
    source_id: str
    first: int  # lines of the snapshot, counted from 1
    last: int

    @property
    def lines(self) -> str:
        return f"{self.first}-{self.last}" if self.last > self.first else str(self.first)

    def __str__(self) -> str:
        return f"{self.source_id}:{self.lines}"


class Citation(NamedTuple):
    start: int
    end: int
    ids: tuple[str, ...]  # known ids, and unknown ones that are shaped like them
    url: str = ""  # the target of `[S1](url)`
    pins: tuple[Pin, ...] = ()
    place: str = ""  # what a stored pin shows the reader: a page or a section


def find_citations(inline_markdown: str, known_ids: Collection[str]) -> list[Citation]:
    """The markers outside code, comments and escapes. When calling it often, pass one frozenset each time."""
    if "[" not in inline_markdown and "【" not in inline_markdown and "［" not in inline_markdown:
        return []
    known = frozenset(known_ids)
    shown = mask_verbatim(inline_markdown)
    stored = [
        Citation(*link.span(), (name,), "", pins_in(name, link["lines"] or link["at"]), link["place"] or "")
        for link in (_STORED.finditer(inline_markdown) if "][" in shown else ())
        if shown.startswith("[", link.start())
        for name in [link["source"] or link["named"]]
    ]
    for citation in stored:
        shown = shown[: citation.start] + " " * (citation.end - citation.start) + shown[citation.end :]
    if "](" in shown:
        shown = re.sub(_UNSEEN, lambda part: " " * len(part[0]), shown)
    written = [
        Citation(marker.start(), marker.end(), ids, _target(inline_markdown[marker.start(3) : marker.end(3)]), pins)
        for marker in _MARKER.finditer(shown)
        for ids, pins in [_ids_and_pins(marker[2].rstrip("*"), known)]
        if ids
    ]
    return sorted([*stored, *written]) if stored else written


def pins_in(source_id: str, lines: str) -> tuple[Pin, ...]:
    """`12-14,30` as two pins."""
    spans = ([int(number) for number in re.findall("[0-9]+", span)] for span in re.findall(_LINES, lines))
    return tuple(Pin(source_id, min(span), max(span)) for span in spans)


def linked_words(before_pin: str) -> re.Match[str] | None:
    """The words in brackets with which the text before a pin ends."""
    return _LINKED_WORDS.search(before_pin, max(0, len(before_pin) - 400)) if before_pin.endswith("]") else None


def unlinked(before_pin: str) -> str:
    words = linked_words(before_pin)
    return before_pin[: words.start()] + words[1] if words else before_pin


def without_citations(inline_markdown: str, citations: list[Citation]) -> str:
    """The text with its markers, and the space before each, taken out."""
    pieces, position = [], 0
    for citation in citations:
        before = inline_markdown[position : citation.start]
        pieces.append((unlinked(before) if citation.pins else before).rstrip())
        position = citation.end
        following = inline_markdown[position : position + 1]
        if following.isascii() and following.isalnum():
            pieces.append(" ")
    return "".join(pieces) + inline_markdown[position:]


def _target(link: str) -> str:
    return link[1:-1].split(' "')[0].strip("<>")


def _ids_and_pins(inside: str, known: frozenset[str]) -> tuple[tuple[str, ...], tuple[Pin, ...]]:
    parts = list(_PINNED.finditer(inside)) if ":" in inside or "：" in inside else []
    if not parts or "".join(part[0] for part in parts) != inside:
        return _ids(inside, known), ()
    ids = _ids(" ".join(dict.fromkeys(part[1] for part in parts)), known)
    return ids, tuple(pin for part in parts for pin in pins_in(part[1], part[2] or ""))


def _ids(inside: str, known: frozenset[str]) -> tuple[str, ...]:
    if inside in known:
        return (inside,)
    ids: list[str] = []
    for word in _SEPARATOR.split(_PLACE.split(inside, maxsplit=1)[0].strip()):
        if word not in known and (span := _RANGE.fullmatch(word)) and 0 < int(span[3]) - int(span[2]) < 50:
            ids += (f"{span[1]}{number:0{len(span[2])}}" for number in range(int(span[2]), int(span[3]) + 1))
        elif word not in ("", "and"):
            ids.append(word)
    shaped = [name in known or _looks_like_id(name, known) for name in ids]
    beside_an_id = any(shaped) and all(_ID.fullmatch(name) and name[-1].isdigit() for name in ids)
    return tuple(ids) if all(shaped) or beside_an_id else ()


def _looks_like_id(word: str, known: frozenset[str]) -> bool:
    if _USUAL_ID.fullmatch(word):
        return True
    return bool(_ID.fullmatch(word)) and word not in _LABELS and _family(word) in _families(known)


def _family(name: str) -> str:
    """SRC1 and SRC27 are one family, WEB-A and WEB-B another, and bare words a third."""
    prefix = _FAMILY.match(name)
    return prefix[0] if prefix else ""


@lru_cache(maxsize=8)
def _families(known: frozenset[str]) -> frozenset[str]:
    return frozenset(_family(name) for name in known if _ID.fullmatch(name))
