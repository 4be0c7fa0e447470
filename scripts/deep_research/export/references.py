"""A cited source as a reference, in each citation style. What the record lacks is left out."""

import re
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from deep_research.bundle.privacy import (
    file_name,
    is_private,
    safe_link,
    shareable_link,
    shareable_text,
    without_local_paths,
)
from deep_research.bundle.provenance import is_witness, provenance_of, weaker_text
from deep_research.bundle.record import Source, is_opened, is_users_own
from deep_research.evidence.places import address_at
from deep_research.export.export_words import Words
from deep_research.text.printable import printable_line

STYLES = ("numbered", "apa", "gbt7714")
RELATIONS = ("independent", "first_party", "interested_third_party", "user_provided", "unknown")
_RELATION_SYNONYMS = {"first-party": "first_party", "third-party": "interested_third_party"}
_HAN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_PARTICLES = {"van", "von", "der", "den", "de", "del", "da", "di", "du", "la", "le", "dos", "bin", "al", "ter"}
_SUFFIXES = {"Jr", "Jr.", "Sr", "Sr.", "II", "III", "IV"}
_GROUP = re.compile(
    r"\b(?:team|labs?|inc|ltd|llc|corp|group|institute|university|foundation|staff|press|news|research|ai|of|for"
    r"|organi[sz]ation|association|agency|office|committee|consortium|collaboration|project|editors|contributors)\b",
    re.IGNORECASE,
)
_MONTHS = "January February March April May June July August September October November December"


@dataclass
class Reference:
    source: Source
    title: str
    number: int = 0
    authors: list[str] = field(default_factory=list)
    publisher: str = ""
    published: str = ""  # YYYY, YYYY-MM or YYYY-MM-DD
    accessed: str = ""
    link: str = ""  # empty for a file or an unsafe address
    doi: str = ""
    arxiv_id: str = ""
    withheld: bool = False  # private, in a shareable export
    year_suffix: str = ""  # APA's a and b, for works of one author and year
    copy: str = ""  # a relative link to the bundle's copy of a local file
    is_doubted: bool = False  # it is labelled independent, and seems not to be
    origin: str = ""  # where it came from, in the reader's words, unless the script fetched it
    weaker: str = ""  # that its text was read off a picture

    @property
    def source_id(self) -> str:
        return self.source["source_id"]

    @property
    def relation(self) -> str:
        if is_users_own(self.source):
            return "user_provided"
        relation = _RELATION_SYNONYMS.get(stated := self.source.get("stakeholder_relation", ""), stated)
        is_overstated = relation == "independent" and (self.is_doubted or not is_witness(self.source))
        return relation if relation in RELATIONS and not is_overstated else "unknown"

    def link_to(self, fragment: str) -> str:
        link = self.link or self.copy
        return link and address_at(self.source, link, fragment)

    @property
    def is_weak(self) -> bool:
        """No copy of the page itself stands behind it."""
        source = self.source
        return source.get("captured_by") == "host" or not is_opened(source) or not source.get("snapshot_path")

    def tags(self, words: Words) -> list[tuple[str, str]]:
        """What kind of evidence it is, each with the name of its colour."""
        source, tags = self.source, [(self.relation, words["relation"][self.relation])]
        if self.relation == "user_provided" and self.origin:
            tags = [("user_provided", self.origin)]
        elif self.is_doubted:
            tags = [("caution", words["independence_doubted"])]
        if source.get("captured_by") == "host":
            tags.append(("caution", words["host_captured"][0]))
        if self.weaker:
            tags.append(("caution", self.weaker))
        if access := words["access"].get(source.get("access_status")):
            tags.append(("caution", access))
        if is_opened(source) and not source.get("snapshot_path"):
            tags.append(("caution", words["no_snapshot"][0]))
        return tags


@dataclass
class Entry:
    """A formatted reference. The title stands apart so that each format can stress it or link it."""

    before: str
    title: str
    after: str

    def text(self) -> str:
        return self.before + self.title + self.after


def reference_to(source: Source, share: bool, words: Words) -> Reference:
    accessed = _day(source.get("accessed_at"))
    if share and is_private(source):
        return Reference(source, words["private_source"], accessed=accessed, withheld=True)
    url, details = source.get("public_url") or source.get("url", ""), source.get("details", {})
    provenance, weaker = provenance_of(source), weaker_text(source)
    is_plain = provenance == "fetched" or (provenance == "host_copy" and source.get("captured_by") != "host")
    link = shareable_link(url) if share else safe_link(url)
    title = printable_line(source.get("title", ""))
    if not title or title == url or not without_local_paths(title, ""):
        title = link or file_name(title or url) or source["source_id"]
    elif share:  # a page that failed to open is titled by its address
        title = shareable_text(title)
    publisher = printable_line(source.get("publisher", ""))
    publisher = "" if publisher == words[f"provenance_{provenance}"] else publisher
    return Reference(
        source,
        title,
        authors=[name for name in source.get("authors", []) if name],
        publisher="" if publisher.lower() in ("unknown", "n/a", "未知") else without_local_paths(publisher, ""),
        published=_day(source.get("published_at")),
        accessed=accessed,
        link=link,
        doi=printable_line(details.get("doi", "")),
        arxiv_id=printable_line(details.get("arxiv_id", "")),
        origin="" if is_plain else words[f"provenance_{provenance}"],
        weaker=words[f"read_by_{weaker}"] if weaker else "",
    )


def in_list_order(references: list[Reference], style: str) -> list[Reference]:
    """Number references that are given in order of use, and order them as the style lists them."""
    for number, reference in enumerate(references, 1):
        reference.number = number
    if style != "apa":
        return references
    ordered = sorted(references, key=lambda one: (_apa_lead(one).casefold(), one.published[:4], one.title.casefold()))
    labels = [_apa_label(reference) for reference in ordered]
    totals, seen = Counter(labels), Counter[str]()
    for reference, label in zip(ordered, labels, strict=True):
        if totals[label] > 1:
            laps, letter = divmod(seen[label], 26)
            reference.year_suffix = ("" if reference.published else "-") + "z" * laps + chr(ord("a") + letter)
            seen[label] += 1
    return ordered


def in_text(reference: Reference, style: str) -> str:
    """The citation, without its brackets."""
    return _apa_label(reference) if style == "apa" else str(reference.number)


def entry(reference: Reference, style: str, words: Words) -> Entry:
    if style == "apa":
        return _apa(reference)
    return _gbt7714(reference) if style == "gbt7714" else _numbered(reference, words)


def remarks_on(reference: Reference, words: Words) -> str:
    """What a list of sources without tags adds to an entry."""
    said = [reference.origin, reference.weaker, words["independence_doubted"] * reference.is_doubted]
    return "".join(f" {text}." for text in said if text)


def split_name(name: str) -> tuple[str, list[str]]:
    """Family name and given names. A Chinese name, a single word or an organisation stays whole."""
    if _HAN.search(name) or _GROUP.search(name) or re.search(r"[\d@&/]", name):
        return name, []
    parts = [part for part in name.split() if part not in _SUFFIXES]
    family, comma, given = " ".join(parts).rstrip(",").partition(",")
    if comma:
        return family, given.replace(".", ". ").split()
    parts = re.sub(r"\.(?=\w)", ". ", family).split() or [name]
    start = next((i for i, part in enumerate(parts[1:-1], 1) if part in _PARTICLES), len(parts) - 1)
    return " ".join(parts[start:]), parts[:start]


def _day(value: str | None) -> str:
    found = re.match(r"\d{4}(?:-(?:0[1-9]|1[0-2])(?:-\d\d)?)?", value or "")
    return found[0] if found else ""


def _stop(text: str) -> str:
    return "" if text.endswith((".", "?", "!", "。", "？", "！")) else "."


def _numbered(reference: Reference, words: Words) -> Entry:
    names = ", ".join(reference.authors[:3]) + (words["et_al"] if len(reference.authors) > 3 else "")
    facts = ", ".join(filter(None, (reference.publisher, reference.published)))
    saved = words["accessed"].format(day=reference.accessed) if reference.accessed else ""
    after = "".join(f" {part}{_stop(part)}" for part in (facts, saved) if part)
    return Entry(f"{names}{_stop(names)} " if names else "", reference.title, _stop(reference.title) + after)


def _group_author(reference: Reference) -> str:
    """The publisher speaks as the author of its own documents only."""
    is_address = "." in reference.publisher and reference.publisher in (urlsplit(reference.link).hostname or "")
    is_own = reference.relation == "first_party" and not (reference.arxiv_id or reference.doi)
    return reference.publisher if is_own and not is_address else ""


def _apa_names(reference: Reference) -> str:
    names = []
    for family, given in map(split_name, reference.authors):
        initials = " ".join("-".join(f"{piece[0]}." for piece in part.split("-") if piece) for part in given)
        names.append(f"{family}, {initials}" if initials else family)
    if len(names) > 20:
        return f"{', '.join(names[:19])}, … {names[-1]}"
    return f"{', '.join(names[:-1])}, & {names[-1]}" if len(names) > 1 else "".join(names) or _group_author(reference)


def _apa_lead(reference: Reference) -> str:
    return _apa_names(reference) or reference.title


def _apa_label(reference: Reference) -> str:
    families = [split_name(name)[0] for name in reference.authors]
    who = f"{families[0]} et al." if len(families) > 2 else " & ".join(families) or _group_author(reference)
    if not who:
        short = " ".join(reference.title.split()[:4])[: 14 if _HAN.search(reference.title) else 40]
        who = f"“{short.rstrip(' ,:;-|')}”"
    return f"{who}, {reference.published[:4] or 'n.d.'}{reference.year_suffix}"


def _apa(reference: Reference) -> Entry:
    year, month, day = (*reference.published.split("-"), "", "")[:3]
    date = (year or "n.d.") + reference.year_suffix
    if month and not (reference.arxiv_id or reference.doi):
        date += f", {_MONTHS.split()[int(month) - 1]} {day.lstrip('0')}".rstrip()
    names, title = _apa_names(reference), reference.title
    site = f" {reference.publisher}{_stop(reference.publisher)}" if reference.publisher not in ("", names) else ""
    closing = f" (arXiv:{reference.arxiv_id})." if reference.arxiv_id else _stop(title)
    if names:
        return Entry(f"{names}{_stop(names)} ({date}). ", title, closing + site)
    return Entry("", title, f"{closing} ({date}).{site}")


def _gbt7714(reference: Reference) -> Entry:
    names = [
        " ".join([family.upper(), *(part[0].upper() for part in given)]) if given else family
        for family, given in map(split_name, reference.authors[:3])
    ]
    if len(reference.authors) > 3:
        names.append("等" if _HAN.search(names[0]) else "et al")
    who = ", ".join(names) or _group_author(reference)
    dates = f"({reference.published})" if reference.published else ""
    dates += f"[{reference.accessed}]" if reference.accessed else ""
    after = ("[EB/OL]." if reference.link else "[Z].") + (f" {dates}." if dates else "")
    after += f" DOI:{reference.doi}." if reference.doi else ""
    return Entry(f"{who}{_stop(who)} " if who else "", reference.title, after)
