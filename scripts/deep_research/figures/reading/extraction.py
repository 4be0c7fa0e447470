"""Read the figures of a text as values, in English and Chinese."""

import re
from collections.abc import Iterator

from deep_research.figures.figure import FACT, FAINT, LABEL, MINOR, SOFT, Figure
from deep_research.figures.reading.amounts import read_amount, scaled
from deep_research.figures.reading.date_spans import read_dates
from deep_research.figures.reading.number_roles import with_role
from deep_research.figures.reading.numerals import (
    BIG_WORDS,
    CHINESE_DIGITS,
    NUMBER_WORDS,
    ORDINAL_WORDS,
    Numeral,
    chinese_integer,
    fold,
    read_chinese,
    read_digits,
    read_words,
)
from deep_research.figures.reading.units import RATIOS, by_spelling, is_chinese, is_letter

__all__ = ["Figure", "read_everything", "read_figures"]

# Words that a page may use for what a report gives in digits.
_IDIOMS = by_spelling(
    {
        ("percent", 50.0): "half halved halves 一半 半数 过半 减半",
        ("multiple", 2.0): "twice double doubled doubles doubling twofold 翻倍 翻番",
        ("multiple", 3.0): "triple tripled triples threefold thrice",
        ("multiple", 4.0): "quadrupled fourfold",
        ("multiple", 10.0): "tenfold",
        ("rank", 1.0): "冠军 榜首 首位 居首",
        ("rank", 2.0): "亚军",
        ("rank", 3.0): "季军",
    }
)
_OPENING_WORDS = {*NUMBER_WORDS, *ORDINAL_WORDS, *BIG_WORDS, *_IDIOMS, "hundred", "dozen"}
_START = re.compile(
    r"\d|(?<![\w.])\.\d|[a-z]{3,}|半数|过半|减半|翻[倍番]|[冠亚季]军|榜首|首位|居首|[零〇一二三四五六七八九两十百千万]"
)
_ADDRESS = re.compile(r"(?:https?://|www\.|\bdoi:|\b10\.\d{4,5}/)[!#-'*-;=?-Z_a-z~]{1,2000}")
_FORMULA = re.compile(
    r"\$\$[^$]{1,600}\$\$|(?<![\\\d])\$(?![\s$])[^$\n]{1,300}(?<![\s\\])\$(?!\d)|\\\([^\n]{1,300}?\\\)"
)
# Most cells of most tables, read without the general rules.
_PLAIN_CELL = re.compile(r" *\(?(\$?([1-9][0-9]{0,2}(?:,[0-9]{3}){1,5}|[0-9]{1,3}\.([0-9][0-9]?)))\)? *")
_TRILLION = re.compile(r"兆(?=[\d,]{1,5}亿|[美日港韩欧]?[元円]|新?台[币幣])")
_TEX_UNIT = re.compile(
    r"(?<=\d)(?:\\[,;: !]|[ ~])*"
    r"(?:(?:\\(?:mathrm|text|textrm|operatorname) ?\{|\{\\rm )(?:\\[,; ]|[ ~])*([\w/%]{1,12})\}"
    r"|(?:\\times|\{\\times\})(?! ?[\d\\({a-zA-Z])|(?<=\d)times\b(?! ?\d))"
)
_VERSION = re.compile(r"\d{1,4}(?:\.\d{1,5}){2,4}(?!\d)|\d\d(?:0[1-9]|1[0-2])\.\d{4,5}(?!\d)")
_SPACED_GROUPS = re.compile(r"(?<![\d.,] )[1-9]\d{0,2}(?: \d{3}){1,4}(?:\.(\d\d?))?(?!\d|[.,]\d)")
_FRACTION = re.compile(r"([1-9])/([2-9]|10)(?![\d/])")
_DENOMINATOR = re.compile(r"[ -](half|third|quarter|fourth|fifth|sixth|eighth|tenth)s?\b")
_RANGE = re.compile(r" ?(?:[-–—~至到]|--|to|and|or|和|或|、) ?")


def read_figures(text: str) -> list[Figure]:
    """The figures of a text, in order. Digits in addresses, words, formulas and section numbers are none."""
    return [figure for figure in read_everything(text) if figure.role != LABEL]


def read_everything(text: str) -> list[Figure]:
    """The figures, and also the numbers that only label something."""
    if cell := _PLAIN_CELL.fullmatch(text):
        return [_plain_cell(cell)]
    folded = fold(text)
    if "/" in folded or "www." in folded:
        folded = _ADDRESS.sub(lambda match: " " * len(match[0]), folded)
    if "兆" in folded:
        folded = _TRILLION.sub("垓", folded)
    if "\\" in folded or "times" in folded:
        folded = _TEX_UNIT.sub(_as_plain_unit, folded)
    folded, formulas = _open_formulas(folded) if "$" in text or "\\(" in text else (folded, [])
    lowered = folded.lower()
    figures: list[Figure] = []
    position = 0
    for date in read_dates(folded, lowered):
        figures += _read_between(folded, lowered, position, date.start)
        figures.append(date)
        position = date.end
    figures += _read_between(folded, lowered, position, len(lowered))
    _complete_ranges(lowered, figures)
    _mark_formulas(figures, formulas, folded)
    return [figure._replace(text=text[figure.start : figure.end]) for figure in figures]


def _plain_cell(cell: re.Match[str]) -> Figure:
    currency = "$" if cell[1][0] == "$" else ""
    value, step = float(cell[2].replace(",", "")), 10.0 ** -len(cell[3] or "")
    return Figure(*cell.span(1), cell[1], "money" if currency else "number", value, step, currency=currency)


def _as_plain_unit(match: re.Match[str]) -> str:
    """`200\\,\\mathrm{ms}` and `3.00\\times` read as 200 ms and 3.00×. Some abstracts have lost the backslash."""
    return (match[1] or "×").rjust(len(match[0]))


def _open_formulas(text: str) -> tuple[str, list[tuple[int, int]]]:
    """Blank the delimiters of TeX, so that they are not read as dollars."""
    spans = []

    def blank(match: re.Match[str]) -> str:
        inner = match[0].strip("$")
        is_tex = any(mark in inner for mark in ("\\", "^", "_", "=", "{", "    ")) or (
            " " not in inner and "|" not in inner
        )
        if any(map(is_chinese, inner)) or (inner[0].isdigit() and not is_tex):
            return match[0]
        spans.append(match.span())
        return match[0].replace("$", " ").replace("\\(", "  ").replace("\\)", "  ")

    return _FORMULA.sub(blank, text), spans


def _mark_formulas(figures: list[Figure], formulas: list[tuple[int, int]], text: str) -> None:
    """A formula's numbers are labels, unless it only states one: $92.4\\%$, $n = 500$."""
    pending = formulas[::-1]
    for index, figure in enumerate(figures):
        while pending and pending[-1][1] <= figure.start:
            pending.pop()
        if pending and pending[-1][0] <= figure.start and figure.role != LABEL:
            before, after = text[pending[-1][0] : figure.start].strip(), text[figure.end : pending[-1][1]].strip()
            if before or after:
                is_setting = (not after or after.startswith("\\pm")) and before.endswith(("=", "\\approx", "\\sim"))
                figures[index] = figure._replace(role=MINOR if is_setting else LABEL)


def _read_between(text: str, lowered: str, position: int, stop: int) -> Iterator[Figure]:
    for match in _START.finditer(lowered, position, stop):
        word = match[0]
        if (len(word) > 2 and word not in _OPENING_WORDS) or (start := match.start()) < position:
            continue
        if word[-1].isdecimal():
            figure: Figure | None = _from_digits(text, lowered, start)
        elif word.isascii():
            figure = _from_words(text, lowered, start, word)
        else:
            figure = _from_chinese(text, lowered, start)
        if figure:
            if figure.end <= stop:
                # A currency between two amounts goes with both.
                yield figure._replace(start=position) if figure.start < position else figure
            position = figure.end


def _from_digits(text: str, lowered: str, start: int) -> Figure:
    numeral = read_digits(lowered, start)
    version = _VERSION.match(lowered, start)
    if version and (version.end() > numeral.end or version[0].count(".") == 1):
        return with_role(text, lowered, Figure(start, version.end(), "", "version", 0.0, noun=version[0]))
    if not lowered[numeral.end : numeral.end + 1].isascii() or lowered[numeral.end : numeral.end + 1] == " ":
        continued = read_chinese(lowered, numeral.end, numeral)
        numeral = continued if continued.end > numeral.end else numeral
    figure = read_amount(text, lowered, start, numeral, spelled=False)
    spaced = _SPACED_GROUPS.match(lowered, start)
    if spaced:
        figure = _with_spaced_groups(text, lowered, figure, spaced)
    elif fraction := _FRACTION.match(lowered, start):
        share = 100 * int(fraction[1]) / int(fraction[2])
        figure = figure._replace(readings=(figure._replace(kind="percent", value=share, role=FAINT),))
    return with_role(text, lowered, figure)


def _with_spaced_groups(text: str, lowered: str, first: Figure, spaced: re.Match[str]) -> Figure:
    """12 000 is one number; 12 345 may as well be two cells of a table that lost its rules."""
    groups = spaced[0].split()
    whole = Numeral(spaced.end(), float("".join(groups)), 10.0 ** -len(spaced[1] or ""))
    joined = read_amount(text, lowered, spaced.start(), whole, spelled=False)
    if len(groups) == 2 and groups[1][0] != "0" and joined.kind != "money":
        return first._replace(readings=(joined, *first.readings))
    parts = (first._replace(value=float(group), role=FAINT, readings=()) for group in groups)
    return joined._replace(readings=(*joined.readings, *parts))


def _idiom(start: int, word: str) -> Figure:
    kind, value = _IDIOMS[word]
    return Figure(start, start + len(word), "", kind, value, role=FAINT, spelled=True)


def _from_words(text: str, lowered: str, start: int, word: str) -> Figure | None:
    if is_letter(lowered[start - 1 : start]):
        return None
    if word in ORDINAL_WORDS:
        ordinal = Figure(start, start + len(word), "", "rank", ORDINAL_WORDS[word], spelled=True)
        if word in ("third", "fifth", "tenth") and lowered.endswith(" a ", 0, start):
            ordinal = ordinal._replace(readings=(ordinal._replace(kind="percent", value=100 / ordinal.value),))
        return with_role(text, lowered, ordinal)
    numeral = read_words(lowered, start)
    if not numeral:
        return _idiom(start, word) if word in _IDIOMS else None
    fraction = _DENOMINATOR.match(lowered, numeral.end)
    parts = {"half": 2, "quarter": 4}.get(fraction[1]) or ORDINAL_WORDS[fraction[1]] if fraction else 0
    if fraction and numeral.value < parts:
        return Figure(start, fraction.end(), "", "percent", 100 * numeral.value / parts, role=FAINT, spelled=True)
    figure = with_role(text, lowered, read_amount(text, lowered, start, numeral, spelled=True))
    is_loose = word not in NUMBER_WORDS and word != "half"  # "a million reasons", "several hundred"
    return figure._replace(role=FAINT) if is_loose and figure.kind != "money" else figure


def _from_chinese(text: str, lowered: str, start: int) -> Figure | None:
    if lowered[start : start + 2] in _IDIOMS:
        return _idiom(start, lowered[start : start + 2])
    if all(character in CHINESE_DIGITS for character in lowered[start : start + 4]) and lowered.startswith(
        "年", start + 4
    ):
        return Figure(start, start + 5, "", "year", chinese_integer(lowered[start : start + 4]), role=SOFT)
    if lowered.startswith("百分之", start):
        return _chinese_fraction(lowered, start, Numeral(start + 1, 100.0))
    numeral = read_chinese(lowered, start)
    if numeral.end == start or lowered.startswith("零下", start):
        return None
    if lowered.startswith("分之", numeral.end):
        return _chinese_fraction(lowered, start, numeral)
    figure = with_role(text, lowered, read_amount(text, lowered, start, numeral, spelled=True))
    is_vague = numeral.vague or lowered[start] in "百千万零" or lowered[start - 1 : start] in ("几", "数", "好")
    return figure._replace(role=FAINT) if is_vague else figure


def _chinese_fraction(lowered: str, start: int, whole: Numeral) -> Figure | None:
    position = whole.end + 2 + lowered.startswith(" ", whole.end + 2)
    is_digits = lowered[position : position + 1].isdecimal()
    part = read_digits(lowered, position) if is_digits else read_chinese(lowered, position)
    if part.end == position or not whole.value:
        return None
    size = 100 / whole.value
    role = FACT if whole.value in (100, 1000, 10000) and not part.vague else FAINT
    return Figure(start, part.end, "", "percent", part.value * size, min(part.step, 1) * min(size, 1), role=role)


def _complete_ranges(lowered: str, figures: list[Figure]) -> None:
    """In "3 to 5 million dollars" the first end takes the scale and unit of the second, and "$3-5" shares its $."""
    for index in range(len(figures) - 1, 0, -1):
        low, high = figures[index - 1], figures[index]
        joiner = _RANGE.fullmatch(lowered, low.end, high.start)
        if not joiner or LABEL in (low.role, high.role) or {low.kind, high.kind} & {"date", "time", "version", "rank"}:
            continue
        is_list = joiner[0].strip() in ("and", "or", "和", "或", "、")
        if low.kind == "year":
            if (
                high.kind in ("number", "quantity")
                and high.unit in ("", "year")
                and low.value % 100 < high.value < 100
                and not is_list
                and high.step == 1
                and joiner[0] != " to "
            ):
                figures[index] = high._replace(
                    kind="year", unit="", value=low.value // 100 * 100 + high.value, role=FAINT
                )
            continue
        if low.kind == "money" and high.kind == "number" and not is_list and high.value >= low.value:
            figures[index] = high = high._replace(kind="money", currency=low.currency, role=low.role, readings=(high,))
        if low.is_bare() and high.noun == "times":
            low = low._replace(readings=(*low.readings, low._replace(kind="multiple")))
        whole = low
        if low.kind == "number" and high.kind not in ("number", "year"):
            whole = low._replace(kind=high.kind, currency=high.currency, unit=high.unit)
            if high.kind in ("percent", "points"):  # a basis point is a hundredth at both ends
                size = next((size for word, (_, size) in RATIOS.items() if lowered.endswith(word, 0, high.end)), 1.0)
                whole = whole._replace(value=whole.value * size, step=whole.step * size)
        if low.scale == 1 and high.scale > 1 and whole.kind == high.kind and low.value * high.scale < high.value * 9:
            whole = scaled(whole, high.scale)
        if whole is low:
            figures[index - 1] = low._replace(period=low.period or ("" if is_list else high.period))
        elif is_list and not lowered.endswith("between ", 0, low.start):
            figures[index - 1] = low._replace(readings=(*low.readings, whole))
        else:
            # "from $900 to $2 million" does not rise if the scale is shared, so the plain reading stays too.
            plain = (low,) if abs(whole.value) > abs(high.value) or joiner[0].strip() == "to" else ()
            figures[index - 1] = whole._replace(role=high.role, period=high.period, noun="", readings=plain)
