"""What the script adds at the end: one short note on what was and was not checked, and the sources."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from urllib.parse import quote, unquote, urlsplit

from deep_research.bundle import provenance
from deep_research.bundle.record import Record, Source, is_abstract, sources_by_id
from deep_research.bundle.store import APPENDIX
from deep_research.evidence.proof import Mark, Proof
from deep_research.figures.figure import FACT
from deep_research.research.authored.pin_links import ADDRESS_SIGNS
from deep_research.research.coverage.grades import SINGLE_SOURCE, Grader
from deep_research.research.hooks import hooks_of
from deep_research.research.phrases import Phrases
from deep_research.research.writing.answers import as_text, cite
from deep_research.research.writing.general import conflicts, source_entry
from deep_research.text.plain import one_line
from deep_research.text.recalled import LEGEND
from deep_research.text.statements import BACKGROUND_MARK

_MOST_NAMED = 8
_MOST_IN_LINE = 2
_TITLE_AND_SITE = re.compile(r"(.+) [-–—|] (.+)")


def counted_marks(proofs: Iterable[Proof], *, with_repeats: bool = False) -> list[Mark]:
    """The amounts, each once. Years and names would only swell the counts."""
    marks = (mark for one in proofs for mark in one.marks)
    marks = (mark for mark in marks if with_repeats or not mark.is_repeat or mark.state == "doubtful")
    return [mark for mark in marks if mark.verdict.figure.role == FACT or mark.state in ("calculated", "doubtful")]


def what_was_checked(marks: list[Mark], say: Phrases) -> str:
    counts = Counter(mark.state for mark in marks)
    parts = [say(f"checked_{state}", count=counts[state]) for state in ("found", "calculated") if counts[state]]
    return say.sentence(say("checked_figures", items=say("checked_and").join(parts))) if parts else ""


def doubts(marks: list[Mark], say: Phrases) -> list[str]:
    lines = []
    for state in ("doubtful", "unlocated"):
        figures = list(dict.fromkeys(as_text(mark.verdict.figure.text) for mark in marks if mark.state == state))
        named = say.listed(figures[:_MOST_NAMED]) + "…" * (len(figures) > _MOST_NAMED)
        lines += [say(f"checked_{state}", items=named)] if figures else []
    return lines


def source_caveats(
    record: Record, cited: Collection[str], say: Phrases, *, as_counts: bool = False, said: str = ""
) -> list[str]:
    """`as_counts` suits a reader who has no list of sources. What the author has `said` is not repeated."""
    used = [source for source in record["sources"] if source["source_id"] in cited]
    tests: dict[str, Callable[[Source], object]] = {
        "limit_abstract": lambda source: is_abstract(source) and not re.search(say("abstracts_named"), said),
        "limit_host": lambda source: source.get("captured_by") == "host" and not provenance.weaker_text(source),
        "limit_own": lambda source: provenance.provenance_of(source) == "author_file",
        "limit_pictures": provenance.weaker_text,
    }
    named = {}
    for key, test in tests.items():
        ids = [source["source_id"] for source in used if test(source)]
        is_counted = ids and (as_counts or key == "limit_abstract")  # which the list of sources marks
        named[key] = say("some_sources", count=len(ids), total=len(used)) if is_counted else cite(ids)
    named["limit_orders"] = cite(source["source_id"] for source in record["sources"] if source.get("orders_line"))
    return [say(key, items=items) for key, items in named.items() if items]


def in_plain_words(marks: list[Mark], say: Phrases, workings: str = "", date: str = "") -> str:
    """What was checked and what was not, as an author would say it. `workings` is the file to link to."""
    states = {mark.state for mark in marks}
    calculations = f"[{say('calculations')}]({workings})" if workings else say("calculations")
    done = [say("plain_found_on" if date else "plain_found", date=date)] * ("found" in states)
    done += [say("plain_calculated", calculations=calculations)] * ("calculated" in states or bool(workings))
    sentences = [say("plain_and").join(done) or say("plain_none"), say("plain_not")]
    return say.joined(say.sentence(sentence[0].upper() + sentence[1:]) for sentence in sentences)


def closing_note(
    record: Record,
    marks: list[Mark],
    text: str,
    cited: Collection[str],
    say: Phrases,
    *,
    has_workings: bool,
    is_written: bool,
) -> str:
    """Only what bears on trusting the text. Readers forward it, and dislike a note that sounds like a machine."""
    is_unexplained = BACKGROUND_MARK in text and not LEGEND.search(text)
    date = "" if record["frame"].get("fixed_sources") else record["research_as_of"][:10]
    sentences = [
        in_plain_words(marks, say, APPENDIX * has_workings, date) if is_written else say("plain_unwritten"),
        say("checked_pages")
        * any(one["source_id"] in cited and one["url"].lower().endswith(".pdf") for one in record["sources"]),
        say("checked_background") * is_unexplained,
    ]
    caveats = [
        *doubts(marks, say),
        *source_caveats(record, cited, say, said=text),
        *map(as_text, hooks_of(record).alarms(record)),
    ]
    grader = Grader(record)
    lone = [f["source_id"] for f in record["findings"] if f.get("key") and grader.of_finding(f) == SINGLE_SOURCE]
    caveats += [say("single_source", sources=cite(lone))] if lone else []
    disputes = list(filter(None, conflicts(record, say, kinds=("open", "disagreement"))))
    if len(caveats) <= _MOST_IN_LINE and not disputes and not doubts(marks, say) and "[" not in "".join(caveats):
        sentences, listed = sentences + caveats, ""
    elif len(caveats) <= _MOST_IN_LINE:
        listed = "\n\n".join(filter(None, [say.joined(caveats), "\n".join(disputes)]))
    else:
        listed = "\n".join(filter(None, [*(f"- {line}" for line in caveats), *disputes]))
    return "\n\n".join(filter(None, [say.joined(sentences), listed]))


def search_limits(record: Record, cited: Collection[str], say: Phrases) -> str:
    """What was sought and not found. The reader's copy leaves this to the author's own words."""
    hooks = hooks_of(record)
    lines = [
        say("not_found", what=as_text(one["what"]).rstrip(".。"), measure=say.sentence(as_text(one["measure"])))
        for one in record.get("unknowns", [])
    ]
    lines += [say("limit_first_party")] if _lacks_a_witness(record, cited) else []
    lines += _without_wanted_kind(record, say)
    lines += [as_text(line) for line in hooks.caveats(record) if line not in hooks.alarms(record)]
    return "\n".join(f"- {line}" for line in dict.fromkeys(lines))


def _without_wanted_kind(record: Record, say: Phrases) -> list[str]:
    lacking = [question.get("lacks_wanted_kind") for question in record["questions"]]
    return [say("limit_secondary" if all(lacking) else "limit_secondary_some")] if any(lacking) else []


def _lacks_a_witness(record: Record, cited: Collection[str]) -> bool:
    """A comparison that was let off its independent source says so."""
    frame, used = record["frame"], [source for source in record["sources"] if source["source_id"] in cited]
    is_owed = frame.get("options") and not frame.get("fixed_sources")
    return bool(is_owed and used and provenance.independent_ids(record).isdisjoint(cited))


def source_list(record: Record, cited: Collection[str], address: Callable[[str], str], say: Phrases) -> str:
    used = (source for source in record["sources"] if source["source_id"] in cited)
    return "\n".join(_entry(source, address) + _remarks(record, source, say) for source in used) or say("no_sources")


def list_without_ids(
    record: Record,
    cited: Sequence[str],
    address: Callable[[str], str],
    say: Phrases,
    numbers: Mapping[str, int],
    said: str,
) -> str:
    """In the order of citing. Unless they are numbered, the undated pages of one site share a line."""
    groups: dict[str, list[Source]] = {}
    sources = list(map(sources_by_id(record).__getitem__, cited))
    # Said of most entries, it is said once for all.
    mostly_abstracts = sum(map(is_abstract, sources)) > max(_MOST_IN_LINE, len(sources) / 2)
    for source in sources:
        is_alone = numbers or source.get("published_at") or _remarks(record, source, say)
        groups.setdefault((not is_alone and urlsplit(source["url"]).hostname) or source["source_id"], []).append(source)

    def link(source: Source, without: str = "") -> str:
        parts = _TITLE_AND_SITE.fullmatch(source["title"])
        title = as_text(one_line(parts[1] if parts and parts[2] == without else source["title"], 300)).rstrip(".")
        return f"[{title}]({quote(address(source['source_id']), safe=ADDRESS_SIGNS)})"

    lines = []
    for source, *others in groups.values():
        if others:
            site = _site_of([source, *others])
            entry = say("semicolon").join(link(one, site) for one in (source, *others))
            entry = say("pair", name=as_text(site), value=entry) if site else entry
        else:
            entry = link(source) + _imprint(source) + _remarks(record, source, say, mostly_abstracts)
        lines.append(f"{numbers[source['source_id']]}. {entry}" if numbers else f"- {entry}")
    is_unsaid = mostly_abstracts and not re.search(say("abstracts_named"), said)
    return f"{say('mostly_abstracts')}\n\n" * is_unsaid + "\n".join(lines)


def _site_of(pages: Sequence[Source]) -> str:
    """The name after the dash that titles share, as in "event - Apache HTTP Server"; else the publisher."""
    endings = Counter(parts[2] for page in pages if (parts := _TITLE_AND_SITE.fullmatch(page["title"])))
    return next((name for name, count in endings.most_common(1) if count > 1), _publisher(pages[0]))


def _imprint(source: Source) -> str:
    details = source.get("details", {})
    is_given = provenance.provenance_of(source) != "own_test" and source["url"].startswith("file:")
    publisher = f"arXiv:{details['arxiv_id']}" if "arxiv_id" in details else _publisher(source) * (not is_given)
    imprint = ", ".join(filter(None, [as_text(publisher), (source.get("published_at") or "")[:10]]))
    return f". {imprint}" * bool(imprint)


def _remarks(record: Record, source: Source, say: Phrases, mostly_abstracts: bool = False) -> str:
    inherited = record.get("continuation", {}).get("inherited_sources", len(record["sources"]))
    is_new = record["sources"].index(source) >= inherited
    how_read = f" ({say('full_text' if mostly_abstracts else 'abstract_only')})"
    return how_read * (is_abstract(source) != mostly_abstracts) + f" ({say('new')})" * is_new


def _publisher(source: Source) -> str:
    """Nothing, if it is only the host that the address names."""
    host = urlsplit(source["url"]).hostname or ""
    return "" if source["publisher"].removeprefix("www.") == host.removeprefix("www.") else source["publisher"]


def _entry(source: Source, address: Callable[[str], str]) -> str:
    if not source["url"].startswith("file:"):
        return source_entry({**source, "publisher": _publisher(source)})
    title, name = (
        as_text(one_line(source["title"], 300)).rstrip("."),
        as_text(PurePosixPath(unquote(source["url"])).name),
    )
    link = address(source["source_id"])
    made_by = source_entry({**source, "url": ""}) if source.get("details", {}).get("command") else ""
    return (made_by or f"- [{source['source_id']}] {title}.") + " " + (f"[{name}]({quote(link)})" if link else name)
