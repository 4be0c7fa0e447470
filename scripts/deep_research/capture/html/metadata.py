"""What a page says about itself: title, authors, publisher, date and DOI."""

import html
import json
import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from deep_research.capture.html.html_blocks import Block
from deep_research.capture.html.html_tree import Element, select, text_of
from deep_research.text.material import visible

_MAX_AUTHORS = 100
_DATE_KEYS = (
    *("citation_publication_date", "citation_date", "citation_online_date", "article:published_time", "datepublished"),
    *("dc.date.issued", "dcterms.issued", "dc.date", "pubdate", "publishdate", "publish_date", "parsely-pub-date"),
    *("og:published_time", "og:release_date", "sailthru.date", "date"),
)
_DATE = re.compile(r"((?:19|20)[0-9]{2})\s?[-/.年]\s?([0-9]{1,2})(?:\s?[-/.月]\s?([0-9]{1,2}))?(?![0-9])")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_WORDED_DATE = re.compile(
    rf"\b(?:([0-9]{{1,2}})(?:st|nd|rd|th)? )?{_MONTH},? (?:([0-9]{{1,2}})(?:st|nd|rd|th)?,? )?((?:19|20)[0-9]{{2}})\b"
)
_TITLE_JOINT = re.compile(r"\s[-|–—·»:]+\s|[_|｜]|(?<=[\u4e00-\u9fff])[-—]+")
_CHINESE_TITLE = re.compile(r"([^_]{6,})_(?=[\u4e00-\u9fff])")  # Headline_channel_site
_NOT_PUBLICATION = re.compile(r"(?i)updated|modified|edited|revised|reviewed|更新|修订|修改")
_DATELINE_BLOCKS = 8


@dataclass
class Metadata:
    title: str
    authors: list[str]
    publisher: str
    published_at: str
    doi: str
    is_paper: bool
    marked_paid: bool  # the page tells search engines that its text is for subscribers


def read_metadata(root: Element) -> Metadata:
    """Only what the page states: a date guessed from a copyright line would pass for a fact."""
    tags = _meta_tags(root)
    things = _linked_data(root)
    works = [thing for thing in things if "headline" in thing or "datePublished" in thing]

    def first(*keys: str) -> str:
        return next((tags[key][0] for key in keys if key in tags), "")

    def stated(key: str) -> list[str]:
        return next((found for work in works if (found := _names(work.get(key), things))), [])

    authors = tags.get("citation_author") or tags.get("dc.creator") or stated("author") or tags.get("author") or []
    publisher = first("citation_journal_title", "citation_publisher", "og:site_name") or "".join(
        stated("publisher")[:1]
    )
    tab = "".join(_clean(text_of(title)) for title in select(root, "//title[not(ancestor::svg)]")[:1])
    publisher = _as_in_the_tab(publisher, tab, first("og:title")) if publisher == first("og:site_name") else publisher
    times = select(root, "//*[@itemprop='datePublished'] | //time[@pubdate or contains(@class, 'publish')]")
    dates = [*map(first, _DATE_KEYS[:4]), *stated("datePublished"), *map(first, _DATE_KEYS[4:])]
    if "wiki" in first("generator").lower():  # its text is that of the last edit, not of the first
        dates = stated("dateModified") + dates
    dates += [time.get("datetime") or text_of(time) for time in times[:1]]
    doi = re.search(r"10\.[0-9]{4,9}/\S+", first("citation_doi", "prism.doi", "dc.identifier"))
    return Metadata(
        title=first("citation_title") or _title(root, tab, first("og:title", "twitter:title"), publisher),
        authors=[name for name in dict.fromkeys(authors) if "://" not in name and len(name) < 120][:_MAX_AUTHORS],
        publisher=publisher or first("dc.publisher"),
        published_at=next(filter(None, map(read_date, dates)), ""),
        doi=doi[0] if doi else "",
        is_paper=bool(first("citation_title", "citation_doi", "citation_journal_title", "prism.doi") or doi),
        marked_paid=any(str(thing.get("isAccessibleForFree")).lower() == "false" for thing in things)
        or first("article:content_tier") == "locked",
    )


def dateline(blocks: list[Block], title: str) -> str:
    """The day in a short line just under the headline, where pages without a date tag state it."""
    for place, block in enumerate(blocks):
        if block.kind == "heading" and len(block.text) > 0.4 * len(title) and block.text in title:
            for below in blocks[place + 1 : place + 1 + _DATELINE_BLOCKS]:
                if len(below.text.encode()) > 300 or below.kind in ("table", "code"):
                    break
                is_label = len(below.text) < 70 and not below.text.endswith(("。", ".")) and below.kind != "heading"
                if is_label and not _NOT_PUBLICATION.search(below.text) and len(day := read_date(below.text)) == 10:
                    return day
    return ""


def read_date(text: str) -> str:
    """The first date in `text` as YYYY-MM-DD or YYYY-MM, else nothing."""
    if match := _DATE.search(text):
        year, month, day = int(match[1]), int(match[2]), match[3]
    elif match := _WORDED_DATE.search(text.lower()):
        year, month, day = int(match[4]), _MONTHS.index(match[2]) + 1, match[1] or match[3]
    else:
        return ""
    try:
        return date(year, month, int(day or 1)).isoformat()[: 10 if day else 7]
    except ValueError:
        return ""


def _clean(text: str) -> str:
    return " ".join(visible(html.unescape(text[:1000])).split())[:300]


def _meta_tags(root: Element) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {}
    for meta in root.iter("meta"):
        key = meta.get("name") or meta.get("property") or meta.get("itemprop")
        if key and (content := _clean(meta.get("content") or "")):
            tags.setdefault(key.lower(), []).append(content)
    return tags


def _linked_data(root: Element) -> list[dict[str, Any]]:
    things: list[dict[str, Any]] = []
    for script in select(root, "//script[@type='application/ld+json']"):
        try:
            queue = [json.loads(script.text or "", strict=False)]
        except (ValueError, RecursionError):
            continue
        for value in queue:
            if isinstance(value, list):
                queue += value
            elif isinstance(value, dict):
                things.append(value)
                queue += [value.get("@graph"), value.get("mainEntity")]
    return things


def _names(value: object, things: list[dict[str, Any]]) -> list[str]:
    found = []
    for entry in value[:_MAX_AUTHORS] if isinstance(value, list) else [value]:
        if isinstance(entry, dict):
            same = (thing for thing in things if "@id" in entry and thing.get("@id") == entry["@id"])
            entry = entry.get("name") or next(same, {}).get("name")
        if isinstance(entry, str) and _clean(entry):
            found.append(_clean(entry))
    return found


def _as_in_the_tab(site: str, tab: str, headline: str) -> str:
    """A site may give only its edition as its name, as "U.S.", and its real one after the headline."""
    joint = _TITLE_JOINT.match(tab, len(headline)) if headline and tab.startswith(headline) else None
    name = tab[joint.end() :] if joint else ""
    is_edition = site.isupper() and site not in tab
    return name if is_edition and name and not _TITLE_JOINT.search(name) else site


def _title(root: Element, tab: str, shared_title: str, site: str) -> str:
    """The page's title, less the site's name where a heading or the site's own word shows which part that is."""
    headings = [text for heading in select(root, "//h1")[:5] if (text := _clean(text_of(heading)).rstrip("¶# "))]
    title = (shared_title if shared_title != site else "") or tab or "".join(headings[:1])
    for heading in headings:
        is_most = len(heading) > 0.4 * len(title) and heading != site
        if is_most and title.startswith(heading) and _TITLE_JOINT.match(title, len(heading)):
            return heading
    # Tags often reword the headline for search and sharing, and a reader looks for the one on the page.
    seen, tagged = set(" ".join(headings).lower().split()), set(title.lower().split())
    if len(headings) == 1 and len(seen) > 4 and 2 * len(seen & tagged) > len(seen) > len(seen & tagged):
        return headings[0]
    if chinese := _CHINESE_TITLE.match(title):
        return chinese[1].strip()
    joints = list(_TITLE_JOINT.finditer(title))
    if joints and joints[-1].start() and title[joints[-1].end() :].strip().lower() == site.lower():
        return title[: joints[-1].start()].strip()
    return title
