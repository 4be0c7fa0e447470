"""Where the author's text is hard to skim. The limits are those of reports that blind readers preferred."""

from collections.abc import Iterator

from deep_research.bundle.record import Record
from deep_research.figures.figure import FACT
from deep_research.figures.reading.extraction import read_figures
from deep_research.research.authored.body import Body
from deep_research.research.authored.length import counts_characters, length_of, words_in
from deep_research.text.citations import find_citations, without_citations
from deep_research.text.markdown import scan
from deep_research.text.plain import one_line, plain_text

_MOST_WORDS, _MOST_FIGURES = 55, 5  # in a paragraph or bullet
_WORDS_TO_A_CITATION = 33
_ALWAYS_ALLOWED = 8
_MOST_NAMED = 8


def skimming_lines(body: Body, record: Record) -> Iterator[str]:
    known = frozenset(source["source_id"] for source in record["sources"])
    characters_to_a_word = 2 if counts_characters(record) else 1
    blocks = [block for block in scan(body.markdown()) if block.kind in ("paragraph", "row")]
    markers = [find_citations(block.text, known) for block in blocks]
    paragraphs = (
        plain_text(without_citations(block.text, own))
        for block, own in zip(blocks, markers, strict=True)
        if block.kind == "paragraph"
    )
    if dense := [text for text in paragraphs if _is_dense(text, characters_to_a_word)]:
        named = ", ".join(f'"{one_line(text, 36 // characters_to_a_word)}"' for text in dense[:_MOST_NAMED])
        yield f"Too dense to skim ({len(dense)}): {named}. Make each a list or a table, or cut its weakest fact."
    words = length_of(body, record) // characters_to_a_word
    if (count := sum(map(len, markers))) > (most := max(_ALWAYS_ALLOWED, words // _WORDS_TO_A_CITATION)):
        yield f"{count} citations crowd the text; {most} is plenty. Join those of one source in a paragraph or table."


def _is_dense(text: str, characters_to_a_word: int) -> bool:
    amounts = (one for one in read_figures(text) if one.role == FACT and one.kind not in ("year", "date", "version"))
    return words_in(text) > _MOST_WORDS * characters_to_a_word or len(list(amounts)) > _MOST_FIGURES
