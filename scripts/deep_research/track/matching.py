"""Finding a keyword in a paper: as whole words, in the singular or plural, with or without hyphens."""

import re
from functools import lru_cache

from deep_research.text.terms import fold, is_unspaced
from deep_research.track.papers import TrackedPaper

_WORD = re.compile(r"[a-z0-9]+(?:\+\+|#)?|[^\W_a-z0-9]+")
# No punctuation that ends a clause: "the world. Models" is no world model.
_BETWEEN_WORDS = r"[\s\-‐‑–/_]{0,3}"


def occurrences(keyword: str, folded_text: str) -> int:
    return len(_pattern(keyword).findall(folded_text))


def mentions(paper: TrackedPaper, keyword: str) -> bool:
    pattern = _pattern(keyword)
    return bool(pattern.search(paper.folded_title) or pattern.search(paper.folded_abstract))


def contains(text: str, keyword: str) -> bool:
    return bool(_pattern(keyword).search(fold(text)))


def is_searchable(keyword: str) -> bool:
    """Titles and abstracts on arXiv are in English."""
    words = _WORD.findall(fold(keyword))
    return bool(words) and not any(map(is_unspaced, words))


def singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies") and word not in ("series", "species"):
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] not in "siu" else word


@lru_cache(maxsize=4096)
def _pattern(keyword: str) -> re.Pattern[str]:
    text = fold(keyword)
    words = list(_WORD.finditer(text))
    if not words:
        return re.compile("(?!)")
    pattern = ""
    for position, word in enumerate(words):
        root, endings = _forms(word[0], is_last=position == len(words) - 1)
        if position:
            typed = text[words[position - 1].end() : word.start()]
            pattern += f"(?:{_BETWEEN_WORDS}|{re.escape(typed)})" + re.escape(root)
        else:
            # The boundary is checked after the first word, since a pattern that opens with a literal is far faster.
            pattern += re.escape(root) + (f"(?<![a-z0-9]{re.escape(root)})" if root.isascii() else "")
        pattern += endings
    return re.compile(pattern + ("(?![a-z])" if words[-1][0].isalpha() else "(?![0-9])") * words[-1][0].isascii())


def _forms(word: str, is_last: bool) -> tuple[str, str]:
    """The part of a word that all its forms share, and a pattern for what may follow."""
    if not (word.isascii() and word.isalpha()):
        return word, ""
    root = singular(word)
    if len(root) > 3 and root[-1] == "y" and root[-2] not in "aeou":
        return root[:-1], "(?:y|ies|ie)"
    if not is_last or len(root) < 5:
        return root, "(?:e?s)?" if len(root) > 3 else "s?"
    if root[-1] == "e":
        return root[:-1], "(?:e[sdr]?|ers|ing)"
    return root, f"(?:e?s|{root[-1]}?(?:ed|ers?|ing)|ic)?"
