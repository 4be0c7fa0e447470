"""How long the author's text is, as its reader would count."""

import re

from deep_research.bundle.record import Record, language_of
from deep_research.research.authored.body import Body
from deep_research.text.citations import find_citations, without_citations
from deep_research.text.plain import plain_text


def counts_characters(record: Record) -> bool:
    return language_of(record) in ("zh", "ja")


def length_line(body: Body, record: Record) -> str:
    unit = "characters" if counts_characters(record) else "words"
    return f"Length: {length_of(body, record)} {unit}."


def length_of(body: Body, record: Record) -> int:
    known = frozenset(source["source_id"] for source in record["sources"])
    lines = (without_citations(line, find_citations(line, known)) for line in body.markdown().split("\n"))
    return words_in(" ".join(map(plain_text, lines)))


def words_in(text: str) -> int:
    """A Chinese or Japanese character or sign counts as one, as in a word processor."""
    return len(re.findall(r"[\u3001-\u30ff\u3400-\u9fff\uff01-\uff65]|[^\W_][^\s|\u3000-\u9fff\uff00-\uffef]*", text))
