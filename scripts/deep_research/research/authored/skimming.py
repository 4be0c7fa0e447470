"""Whether citations crowd the author's text. The limit is that of reports that blind readers preferred."""

from deep_research.bundle.record import Record
from deep_research.research.authored.body import Body
from deep_research.research.authored.length import counts_characters, length_of
from deep_research.text.citations import find_citations
from deep_research.text.markdown import scan

_WORDS_TO_A_CITATION = 33
_ALWAYS_ALLOWED = 8


def skimming_lines(body: Body, record: Record) -> list[str]:
    known = frozenset(source["source_id"] for source in record["sources"])
    blocks = (block for block in scan(body.markdown()) if block.kind in ("paragraph", "row"))
    count = sum(len(find_citations(block.text, known)) for block in blocks)
    words = length_of(body, record) // (2 if counts_characters(record) else 1)
    most = max(_ALWAYS_ALLOWED, words // _WORDS_TO_A_CITATION)
    advice = f"{count} citations crowd the text; {most} is plenty. Join those of one source in a paragraph or table."
    return [advice] * (count > most)
