"""Text as search terms: stemmed words without stop words, whole numbers, and bigrams of Chinese."""

import re
import unicodedata
from functools import lru_cache

_STOP_WORDS = """
a about above after again against all also am an and any are as at be because been before being below between both but
by can could did do does doing down during each few for from further had has have having he her here hers herself him
himself his how i if in into is it its itself just me more most my no nor not of off on once only or other our ours out
over own s same she should so some such t than that the their theirs them themselves then there these they this those
through to too under until up very was we were what when where which while who whom whose why will with would you your
的 了 是 在 和 与 及 或 吗 呢 什么 哪些 怎么 如何 多少 是否 我们 一个 这个 以及 可以
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# Kana and Hangul are searched by bigrams too.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3"
_TOKEN = re.compile(rf"[0-9]+(?:,[0-9]{{3}}(?![0-9]))*(?:\.[0-9]+)*|[^\W_0-9{_UNSPACED}]+|[{_UNSPACED}]+")
_FOLDABLE = re.compile("[\u00c0-\u024f\u0300-\u036f\u1e00-\u1eff\u2080-\u2089\ufb00-\ufb06\uff01-\uff5e]+")
_VOWEL = re.compile("[aeiouy]")
# Each suffix with the shortest stem that it may leave; the first that fits is taken off.
_DERIVATIONS = (
    *(("ization", 4), ("isation", 4), ("ational", 4), ("ically", 4), ("ation", 4), ("ement", 5), ("ment", 5)),
    *(("iness", 4), ("ness", 4), ("ical", 4), ("ator", 4), ("ance", 5), ("ence", 5), ("ally", 5), ("ity", 5)),
    *(("iti", 5), ("ion", 4), ("ive", 5), ("ize", 4), ("ise", 5), ("ate", 4), ("ful", 4), ("ous", 5), ("ier", 4)),
    *(("ly", 4), ("al", 6), ("ic", 5), ("iz", 4), ("at", 4), ("er", 5), ("or", 6)),
)


def terms(text: str) -> list[str]:
    """The terms of `text` in order, repeats included."""
    found: list[str] = []
    for token in _TOKEN.findall(fold(text)):
        if token in STOP_WORDS:
            continue
        if not is_unspaced(token):
            found.append(stem(token))
        elif len(token) == 1:
            found.append(token)
        else:
            found += [pair for i in range(len(token) - 1) if (pair := token[i : i + 2]) not in STOP_WORDS]
    return found


def fold(text: str) -> str:
    """Lower case, without accents, ligatures or full-width letters."""
    return (text if text.isascii() else _FOLDABLE.sub(_unaccented, text)).lower()


def is_unspaced(term: str) -> bool:
    """Whether the term is in a script that is searched by bigrams."""
    return "\u3040" <= term[0] <= "\u9fff" or "\uac00" <= term[0] <= "\ud7a3"


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The stem of a lower-case word. It is always a prefix of the word, so a plain search for it finds every form."""
    if word[:1].isdigit():
        return word.replace(",", "")
    if len(word) < 4 or not word.isascii():
        return word
    word = _uninflected(word)
    for suffix, shortest in _DERIVATIONS:
        if word.endswith(suffix) and len(word) - len(suffix) >= shortest:
            word = word[: -len(suffix)]
            break
    if len(word) > 3 and word[-1] in "eiy" and not word.endswith(("ay", "ey", "oy")):
        word = word[:-1]
    return word[:-1] if len(word) > 4 and word[-1] == word[-2] and word[-1] != "s" else word


def _uninflected(word: str) -> str:
    if word.endswith(("sses", "xes", "ches", "shes")) or (word.endswith("ies") and len(word) > 4):
        word = word[:-2]
    elif word.endswith("s") and not word.endswith(("ss", "us", "sis")) and word != "news":
        word = word[:-1]
    for suffix in ("ing", "ed"):
        base = word.removesuffix(suffix)
        if base != word and len(base) > 2 and _VOWEL.search(base) and not word.endswith("eed"):
            return base[:-1] if len(base) > 3 and base[-1] == base[-2] and base[-1] not in "lsz" else base
    return word


def _unaccented(match: re.Match[str]) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", match[0]) if not unicodedata.combining(char))
