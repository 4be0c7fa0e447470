"""A web page as a snapshot: all of its visible text, with the main text marked."""

from deep_research.capture.document import Document
from deep_research.capture.encoding import decode_page
from deep_research.capture.html_blocks import Block, read_blocks
from deep_research.capture.html_metadata import read_metadata
from deep_research.capture.html_notation import write_formulas, write_marks
from deep_research.capture.html_tables import adopt_role_tables
from deep_research.capture.html_tree import drop_unseen, parse
from deep_research.capture.main_text import main_blocks


def convert_html(data: bytes, url: str = "", content_type: str = "") -> Document:
    root = parse(decode_page(data, content_type))
    metadata = read_metadata(root)
    write_formulas(root)
    drop_unseen(root)
    adopt_role_tables(root)
    write_marks(root)
    blocks = read_blocks(root)
    main = main_blocks(root, blocks, metadata.title)
    document = Document(
        title=metadata.title,
        url=url,
        final_url=url,
        authors=metadata.authors,
        publisher=metadata.publisher,
        published_at=metadata.published_at,
        details={"doi": metadata.doi} if metadata.doi else {},
    )
    _lay_out(document, blocks, main)
    return document


def _lay_out(document: Document, blocks: list[Block], main: set[Block]) -> None:
    lines: list[str] = []
    runs: list[list[int]] = []
    previous = None
    for block in blocks:
        if previous and not previous.kind == block.kind == "item":
            lines.append("")
        if block in main:
            if previous not in main:
                runs.append([len(lines) + 1, 0])
            runs[-1][1] = len(lines) + len(block.lines)
        lines += block.lines
        previous = block
    document.text = "".join(f"{line}\n" for line in lines)
    document.main_lines = runs
    document.main_text = "\n\n".join("\n".join(lines[first - 1 : last]) for first, last in runs)
