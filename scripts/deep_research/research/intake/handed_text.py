"""Text that the host hands in: a page from its own browser, a transcript, a search snippet, a script's output."""

import re
from dataclasses import replace
from urllib.parse import unquote

from deep_research.capture.convert import convert
from deep_research.capture.document import Document
from deep_research.core.errors import InputError
from deep_research.gate.rules.snapshot_rules import authored_marker
from deep_research.text.arxiv_ids import parse_arxiv_id
from deep_research.text.plain import one_line

PAGE_NOTE = "Text from the host, not fetched by deep: it may be shortened or reworded."
TRANSCRIPT_NOTE = "Transcribed by the host: check figures against the original."
LEAD_NOTE = "A lead: it supports no claim. Add it without --lead to read it."


def host_page(address: str, text: str) -> Document:
    """Never `full_text`: deep cannot tell whether the host's tool cut or reworded the page."""
    document = _converted(text)
    if document.access_status == "full_text":
        document.access_status, document.access_note = "substantive_sections", PAGE_NOTE
    paper = parse_arxiv_id(address)
    document.details = {"arxiv_id": paper.id} if paper else {}
    return replace(document, url=address, final_url="", captured_by="host")


def transcript(original: Document, text: str) -> Document:
    """The text of a scan, picture or recording, tied to the hash of that file."""
    if "original_sha256" not in original.details:
        raise InputError(original.access_note)
    document = _converted(text)
    if document.access_status == "full_text":
        document.access_status = "substantive_sections"
    document.access_note = document.access_note or TRANSCRIPT_NOTE
    details = original.details | {"read_by": "model"}
    return replace(document, url=original.url, title=original.title, captured_by="host", details=details)


def lead(address: str, snippet: str) -> Document:
    text = _converted(snippet).text if snippet.strip() else ""
    return Document(text=text, url=address, access_status="metadata_only", access_note=LEAD_NOTE, captured_by="host")


def measurement(output: Document, command: str) -> Document:
    """The command is recorded so that a reader can run it again. deep never runs it."""
    title = f"Output of {one_line(command, 80)}" if unquote(output.url).endswith(output.title) else output.title
    return replace(output, title=title, captured_by="measurement", details=output.details | {"command": command})


def _converted(text: str) -> Document:
    if not text.strip():
        raise InputError("The text that was handed in is empty. Hand in the source's own words.")
    if marker := authored_marker(text, text.encode("utf-8", "replace")):
        raise InputError(f'The text says "{marker}", so it is a summary. Hand in the source in its own words.')
    is_html = re.match(r"\s*<(?:!doctype html|html|head|body)\b", text, re.IGNORECASE)
    name = "text.html" if is_html else "text.md"
    document = convert(text.encode("utf-8", "replace"), name, "text/html; charset=utf-8" if is_html else "")
    if document.access_status == "unavailable":
        raise InputError(f"The text that was handed in is not the source's own: {document.access_note}")
    return replace(document, title="" if document.title == name else document.title)
