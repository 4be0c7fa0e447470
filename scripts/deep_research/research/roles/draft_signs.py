"""What a script can tell a critic about a draft: its length, crowded citations, and sources for what it recalls."""

from collections.abc import Iterator, Sequence

from deep_research.bundle.record import Record, is_opened
from deep_research.bundle.store import Bundle
from deep_research.research.authored.body import Body
from deep_research.research.authored.length import length_line
from deep_research.research.authored.skimming import skimming_lines
from deep_research.text.passages import search
from deep_research.text.plain import one_line
from deep_research.text.statements import BACKGROUND_MARK, Statement, statements
from deep_research.text.terms import terms

_MOST_LOOKED_UP = 30
_FEWEST_SHARED_TERMS = 2


def noticed(bundle: Bundle, record: Record, body: Body) -> str:
    said = statements(body.markdown(), [source["source_id"] for source in record["sources"]])
    asked = record["frame"].get("words")
    length = length_line(body, record) + f" The limit is {asked}." * bool(asked)
    return "\n".join([length, *skimming_lines(body, record), *_recalled(bundle, record, said)])


def _recalled(bundle: Bundle, record: Record, said: Sequence[Statement]) -> Iterator[str]:
    marked = [one.text for one in said if BACKGROUND_MARK in one.text]
    if not marked:
        return
    texts = {source["source_id"]: bundle.snapshot(source) for source in record["sources"] if is_opened(source)}
    for text in marked[:_MOST_LOOKED_UP]:
        wanted = set(terms(text))
        passages = search(text.replace(BACKGROUND_MARK, ""), texts=texts, budget=800)
        least = max(_FEWEST_SHARED_TERMS, len(wanted) / 2)
        for found in [one for one in passages if len(wanted.intersection(terms(one.text))) >= least][:1]:
            place = f"{found.source_id}:{found.first_line}"
            yield f'"{one_line(text, 80)}" may have a source at {place}: {one_line(found.text, 240)}'
