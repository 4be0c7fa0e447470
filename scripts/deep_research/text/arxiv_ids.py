"""arXiv identifiers, as people paste them: bare, with `arXiv:`, as a DOI or in the address of a paper's page."""

import re
from typing import NamedTuple

_MONTH = r"\d\d(?:0[1-9]|1[0-2])"
# An old-style id may carry a subject class (math.GT/0309136), which arXiv itself leaves out.
_ID = (
    rf"(?:(?P<new>{_MONTH}\.\d{{4,5}})|(?P<archive>[a-z]+(?:-[a-z]+)?)(?:\.[a-z]{{2}})?/(?P<old>{_MONTH}\d{{3}}))"
    r"(?:v(?P<version>\d{1,4}))?"
)
_PAGE = (
    r"(?:https?://)?(?:[a-z0-9-]+\.)*"
    r"(?:(?:arxiv|alphaxiv)\.org/(?:abs|pdf|html)|huggingface\.co/papers|hf\.co/papers)/"
)
_DOI = r"(?:(?:https?://)?(?:dx\.)?doi\.org/|doi:\s*)?10\.48550/arxiv\."
_WHOLE = re.compile(rf"(?:{_PAGE}|{_DOI}|arxiv\s*[:：]\s*)?{_ID}(?:\.pdf)?/?(?:[?#]\S*)?", re.I | re.A)


class ArxivId(NamedTuple):
    id: str  # without the version
    version: int  # 0 when none is given, which means the latest


def parse_arxiv_id(text: str) -> ArxivId | None:
    """The paper that the whole of `text` names."""
    match = _WHOLE.fullmatch(text.strip())
    return _from_match(match) if match else None


def abstract_url(arxiv_id: str) -> str:
    return f"https://arxiv.org/abs/{arxiv_id}"


def _from_match(match: re.Match[str]) -> ArxivId:
    return ArxivId(match["new"] or f"{match['archive'].lower()}/{match['old']}", int(match["version"] or 0))
