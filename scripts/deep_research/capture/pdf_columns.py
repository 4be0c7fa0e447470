"""Reading order. A page's own drawing order is kept, except that columns of prose are read one after the other."""

from collections import Counter
from dataclasses import replace

from deep_research.capture.pdf_lines import Cell, Line

_PROSE_WIDTH = 11  # in font sizes
_FEWEST_LINES = 4


def reading_order(lines: list[Line]) -> list[Line]:
    if not lines:
        return []
    weights: Counter[int] = Counter()
    for line in lines:
        weights[line.turns] += len(line.text)
    upright = weights.most_common(1)[0][0]
    return _by_columns([line for line in lines if line.turns == upright]) + [
        line for line in lines if line.turns != upright
    ]


def _by_columns(lines: list[Line]) -> list[Line]:
    gutter = _gutter(lines)
    if gutter is None:
        return lines
    parts = [part for line in lines for part in _split(line, gutter)]
    # What crosses the gutter (a title, a wide table) divides the page into bands.
    dividers = sorted(line.baseline for line in parts if line.left < gutter < line.right)
    bands: dict[tuple[int, int], list[Line]] = {}
    for line in parts:
        band = sum(divider > line.baseline + 0.5 * line.size for divider in dividers)
        side = 0 if line.right <= gutter else 1 if line.left >= gutter else 2
        bands.setdefault((band, side), []).append(line)
    if len(bands) == 1:
        return parts
    return [line for key in sorted(bands) for line in (_by_columns(bands[key]) if key[1] < 2 else bands[key])]


def _is_prose(cell: Cell, line: Line) -> bool:
    return cell.right - cell.left > _PROSE_WIDTH * line.size


def _gutter(lines: list[Line]) -> float | None:
    """An x just left of where many lines of prose start, with as many lines of prose beside them to its left."""
    prose = [(cell, line) for line in lines for cell in line.cells if _is_prose(cell, line)]
    starts = Counter(round(cell.left) for cell, _ in prose)
    for start in sorted(start for start, count in starts.items() if count + starts[start + 1] >= _FEWEST_LINES):
        gutter = start - 2.0
        heights = [line.baseline for cell, line in prose if gutter <= cell.left <= start + 2]
        beside = [cell for cell, line in prose if min(heights) - line.size <= line.baseline <= max(heights) + line.size]
        on_the_left = [cell for cell in beside if cell.right <= gutter]
        crossing = sum(cell.left < gutter < cell.right for cell in beside)
        if len(on_the_left) >= max(_FEWEST_LINES, crossing) and not _is_table(lines, gutter):
            return gutter
    return None


def _is_table(lines: list[Line], gutter: float) -> bool:
    """Lines of running text fill their column, while the cells of a table end anywhere or stand far apart."""
    pairs = [line for line in lines if len(_split(line, gutter)) == 2]
    if len(pairs) < _FEWEST_LINES:
        return False
    ends = [max(cell.right for cell in line.cells if cell.right <= gutter) for line in pairs]
    full = sum(end > max(ends) - 0.25 * (max(ends) - line.left) for end, line in zip(ends, pairs, strict=True))
    openings = [line.text[0] for line in pairs]
    starts_afresh = sum(opening.isupper() or opening.isdigit() for opening in openings)
    return full < 0.5 * len(pairs) or (starts_afresh > 0.9 * len(pairs) and len(pairs) < 15)


def _split(line: Line, gutter: float) -> list[Line]:
    """A line drawn across two columns becomes two. A row of a wide table stays whole."""
    before = [cell for cell in line.cells if cell.right <= gutter]
    after = [cell for cell in line.cells if cell.left >= gutter]
    if not before or not after or len(before) + len(after) < len(line.cells):
        return [line]
    both_end_paragraphs = len(line.cells) == 2 and after[0].left - gutter < 3 * line.size
    beside_prose = any(len(side) == 1 and _is_prose(side[0], line) for side in (before, after))
    if both_end_paragraphs or beside_prose or all(any(_is_prose(c, line) for c in side) for side in (before, after)):
        return [replace(line, cells=before), replace(line, cells=after)]
    return [line]
