"""The legacy encoding of a table or a short note, where there are too few running words to judge by."""

import re

# For each codec, the two-byte codes of its everyday characters. Text in another encoding seldom keeps to them.
_EVERYDAY = {
    "gb18030": rb"[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]",
    "cp932": rb"[\x81-\x83\x88-\x98][\x40-\xfc]",
    "big5hkscs": rb"[\xa1-\xc6][\x40-\x7e\xa1-\xfe]",
}
_PAIR = re.compile(rb"[\x80-\xff].?", re.DOTALL)
_SIDE_BY_SIDE = re.compile(rb"[\x80-\xff].[\x80-\xff].", re.DOTALL)


def east_asian_codec(data: bytes) -> str:
    """Empty when none fits. Western text has its accented letters singly, so it does not pass."""
    sample = data[: 2**18]
    pairs = _PAIR.findall(sample)
    if not pairs or 4 * len(_SIDE_BY_SIDE.findall(sample)) < len(pairs):
        return ""
    shares = {
        codec: sum(bool(re.fullmatch(everyday, pair)) for pair in pairs[:5000]) / len(pairs[:5000])
        for codec, everyday in _EVERYDAY.items()
        if sample.decode(codec, "replace")[:-1].count("\ufffd") <= len(pairs) // 100
    }
    best = max(shares, key=lambda codec: shares[codec], default="")
    if shares.get(best, 0) < 0.8:
        return ""
    # Hangul fills only the first two thirds of the rows that everyday Chinese does.
    is_korean = best == "gb18030" and len(pairs) >= 12 and all(pair[0] <= 0xC8 for pair in pairs)
    return "cp949" if is_korean else best
