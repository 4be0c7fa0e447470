"""Bytes of a page to text: the mark, then the header, then the page's own word, checked against the bytes."""

import codecs
import re
from collections.abc import Iterator

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Browsers read these labels as a superset, and pages rely on it.
_SUPERSETS = {
    "gb18030": "gb2312 gbk x-gbk gb_2312 gb_2312-80 chinese csgb2312 cp936",
    "cp1252": "ascii us-ascii iso-8859-1 iso8859-1 latin1 latin-1 l1 x-user-defined",
    "cp1254": "iso-8859-9 latin5",
    "cp874": "tis-620 iso-8859-11 windows-874",
    "cp932": "shift_jis shift-jis sjis x-sjis ms_kanji windows-31j",
    "cp949": "euc-kr ks_c_5601-1987 korean windows-949",
    "big5hkscs": "big5 cn-big5 x-x-big5",
    "euc_jp": "x-euc-jp",
    "iso8859-8": "iso-8859-8-i",
}
_CODEC_OF = {label: codec for codec, labels in _SUPERSETS.items() for label in labels.split()}
_WEB_CODEC = re.compile(r"utf-8$|utf-16|cp\d{3,4}$|iso8859|iso2022_jp$|koi8|mac-|gb18030|big5|euc_")
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w.:-]{2,30})""", re.IGNORECASE)
_DECLARATION = re.compile(r"""<meta\s[^<>]{0,400}|<\?xml\s[^<>]{0,100}?encoding=["']([\w-]+)""", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# Frequent characters that text decoded with the wrong codec hardly holds.
_FREQUENT = {
    "gb18030": "的一是在不了有和人这中为上个国年月日，。",
    "big5hkscs": "的一是在不了有和人這中為上個國年月日，。",
    "cp932": "のにはをたがでてとしれ、。",
    "euc_jp": "のにはをたがでてとしれ、。",
    "cp949": "이다는의에을를하고가은로",
}
_HEAD_BYTES = 65536
_SAMPLE_BYTES = 2**19


def decode_page(data: bytes, content_type: str = "") -> str:
    """Never fails: a byte that fits nothing becomes U+FFFD."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return data.decode(codec, "replace")
    if data[:200].count(0) > len(data[:200]) // 3:
        return data.decode("utf-16-le" if data[1:200:2].count(0) > data[:200:2].count(0) else "utf-16-be", "replace")
    declared = list(_declared_codecs(data, content_type))
    if "iso2022_jp" in declared and data.isascii():
        return data.decode("iso2022_jp", "replace")
    # Legacy text is almost never valid UTF-8 by chance, so valid UTF-8 outranks any label.
    text = data.decode("utf-8", "replace")
    if _fits(text, text.count("\ufffd") - data.count("\ufffd".encode()), tolerance=0.2):
        return text
    # Servers send Latin-1 by default, so that label is believed only when nothing else fits.
    for codec in declared:
        if codec not in ("utf-8", "cp1252") and not codec.startswith("utf-16"):
            text = data.decode(codec, "replace")
            if _fits(text, text.count("\ufffd"), tolerance=0.02):
                return text
    return data.decode(_guess(data[:_SAMPLE_BYTES]), "replace")


def _declared_codecs(data: bytes, content_type: str) -> Iterator[str]:
    labels = _CHARSET.findall(content_type)
    for match in _DECLARATION.finditer(_COMMENT.sub("", data[:_HEAD_BYTES].decode("latin-1"))):
        labels += [match[1]] if match[1] else _CHARSET.findall(match[0])
    for label in labels:
        try:
            codec = _CODEC_OF.get(label.lower()) or codecs.lookup(label).name
        except LookupError:
            continue
        if _WEB_CODEC.match(codec):
            yield codec


def _beyond_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _fits(text: str, broken: int, tolerance: float) -> bool:
    return broken <= tolerance * _beyond_ascii(text)


def _guess(sample: bytes) -> str:
    shares = {}
    for codec, frequent in _FREQUENT.items():
        text = sample.decode(codec, "replace")
        shares[codec] = (sum(map(text.count, frequent)) - text.count("\ufffd")) / max(1, _beyond_ascii(text))
    best = max(shares, key=lambda codec: shares[codec])
    if shares[best] > 0.03:
        return best
    # Western text has accented letters here and there; Cyrillic has whole words of them.
    in_words = sum(map(len, re.findall(rb"[\xc0-\xff]{4,}", sample)))
    return "cp1251" if in_words > 0.5 * _beyond_ascii(sample.decode("latin-1")) else "cp1252"
