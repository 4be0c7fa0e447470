"""When does one figure state the same fact as another?"""

import math

from deep_research.figures.figure import FACT, FAINT, LABEL, MINOR, Figure
from deep_research.figures.reading.date_spans import date_parts
from deep_research.figures.reading.units import PERIODS, UNITS, same_currency

# How well a page's figure bears out a claim's.
NO, LOOSE, EXACT = 0, 1, 2
# Hedges: "about 50", "over 1,000", "nearly 3 million".
ABOUT, OVER, UNDER = "about", "over", "under"

# Beyond this a figure is no rounding of another: 0.6 billion is not "1 billion".
_FURTHEST_ROUNDING = 0.2
_TIME_PERIODS = frozenset(PERIODS.values())
_MEASURING_NOUNS = ("degrees", "points", "times", "plus", "度", "分", "点", "日")


def same_value(a: Figure, b: Figure) -> bool:
    """Whether the two state one fact: other spellings, exact unit conversions, and one a rounding of the other."""
    return a.kind == b.kind and (agreement(a, b) > NO or agreement(b, a) > NO) and (a.value < 0) == (b.value < 0)


def agreement(claimed: Figure, shown: Figure, hedge: str = "") -> int:
    """Signs are left aside: a page says "fell 5%" for -5%, so they are judged with the direction."""
    periods = {claimed.period, shown.period}
    if len(periods) == 2 and (periods <= _TIME_PERIODS or periods == {"thousand", "million"}):
        return NO
    if shown.role == LABEL and claimed.role == FACT and claimed.is_bare() and not _may_count(shown):
        return NO
    best = NO
    for ours in claimed.claimed_readings():
        for theirs in shown.all_readings():
            level = _agreement(ours, theirs, hedge)
            best = max(best, min(level, LOOSE) if theirs.role == FAINT and theirs is not shown else level)
    return best


def _may_count(label: Figure) -> bool:
    """Snapshots often glue a number to the word before it, so a label may be a count after all."""
    return label.step < 1 or "," in label.text or label.scale > 1


def _agreement(ours: Figure, theirs: Figure, hedge: str) -> int:
    kinds = (ours.kind, theirs.kind)
    if "date" in kinds:
        return _date_agreement(ours, theirs)
    if "version" in kinds:
        wanted, given = (figure.noun if figure.kind == "version" else figure.text for figure in (ours, theirs))
        return EXACT if wanted and (given == wanted or given.startswith(f"{wanted}.")) else NO
    if ours.kind in ("year", "time", "rank") or theirs.kind in ("year", "time", "rank"):
        may_count = ours.is_bare() or ours.unit == "year"  # "65 years" for "the 65th year"
        comparable = ours.kind == theirs.kind or (may_count and theirs.kind == "rank")
        return EXACT if comparable and ours.value == theirs.value else NO
    if _may_be_version(ours) and theirs.step < 1 and ours.step != theirs.step and theirs.role != FACT:
        return NO
    if ours.kind == theirs.kind:
        # Scores are printed as 0.4834 and as 48.3.
        is_score = ours.is_bare() and ours.step < 1 and abs(theirs.value) < 1 and theirs.step < 0.005
        return _same_kind(ours, theirs, hedge) or (min(LOOSE, closeness(ours, theirs.value * 100)) if is_score else NO)
    if ours.kind == "number":
        if theirs.kind == "percent" and abs(ours.value) < 1 and closeness(ours, theirs.value / 100, hedge):
            return LOOSE
        is_plural = ours.noun.endswith("s") or (ours.noun and not ours.noun.isascii())
        is_count = is_plural and ours.noun not in _MEASURING_NOUNS and (ours.step >= 1 or ours.scale > 1)
        return NO if is_count else min(LOOSE, closeness(ours, theirs.value, hedge))
    if kinds == ("percent", "number") and abs(theirs.value) < 1 and theirs.step < 1:
        return min(LOOSE, closeness(ours, theirs.value * 100, hedge))
    return NO


def _same_kind(ours: Figure, theirs: Figure, hedge: str) -> int:
    if ours.kind == "money" and not same_currency(ours.currency, theirs.currency):
        return NO
    if ours.kind != "quantity" or ours.unit == theirs.unit:
        return closeness(ours, theirs.value, hedge)
    (dimension, size, _), (their_dimension, their_size, _) = UNITS[ours.unit], UNITS[theirs.unit]
    if (dimension, their_dimension) == ("celsius", "fahrenheit"):
        return min(LOOSE, closeness(ours, (theirs.value - 32) / 1.8, hedge))
    if (dimension, their_dimension) == ("fahrenheit", "celsius"):
        return min(LOOSE, closeness(ours, theirs.value * 1.8 + 32, hedge))
    if dimension != their_dimension or (ours.value == theirs.value and not 0.9 < size / their_size < 1.1):
        return NO
    return min(LOOSE, closeness(ours, theirs.value * their_size / size, hedge))


def _date_agreement(ours: Figure, theirs: Figure) -> int:
    if theirs.kind != "date":
        return NO
    their_year, their_month, their_day = date_parts(theirs)
    if ours.kind != "date":
        is_year = ours.kind == "year" or (ours.role != FACT and ours.is_bare()) or ours.unit == "year"
        is_day = ours.role != FACT and their_day and ours.value == their_day and ours.noun in ("日", "号", "")
        return EXACT if (is_year and their_year and ours.value == their_year) or is_day else NO
    year, month, day = date_parts(ours)
    if month != their_month or day not in (0, their_day) or (year and their_year and year != their_year):
        return NO
    # News pages leave the year to their dateline.
    return LOOSE if year and not their_year else EXACT


def closeness(ours: Figure, value: float, hedge: str = "") -> int:
    """EXACT for the same number, LOOSE if `ours` is that number written with fewer digits."""
    claimed, shown = abs(ours.value), abs(value)
    gap = abs(claimed - shown)
    if gap <= claimed * 1e-12:
        return EXACT
    if ours.role != FACT and ours.kind == "number" and not hedge and (ours.step >= 1 or _may_be_version(ours)):
        return NO
    if hedge == (OVER if shown > claimed else UNDER):
        return LOOSE if gap < min(shown / 2, rounding_step(ours, True) * (1 - 1e-6)) else NO
    step = rounding_step(ours, hedge == ABOUT) * (1 + 1e-9)
    # "About 660" may also be 666 cut short.
    slack = max(step / 2, min(step * 0.99, shown / 100)) if hedge == ABOUT else step / 2
    is_decimal = claimed < ours.scale and ours.step < ours.scale  # "0.2 billion" shows how far it is rounded
    return LOOSE if gap <= min(shown * _FURTHEST_ROUNDING * (1 + is_decimal), slack) else NO


def _may_be_version(figure: Figure) -> bool:
    """Python 3.1 is neither 3.10 nor 3.11 rounded; MMLU 79.5 is a score."""
    return figure.role == MINOR and figure.is_bare() and figure.step < 1 <= figure.value < 30


def rounding_step(figure: Figure, hedged: bool) -> float:
    """Zeros at the end are rounding in "about 50" and "12,000", but not in "$50" or "100%"."""
    digits = round(abs(figure.value) / figure.step) if figure.step else 0
    if not digits or figure.step < figure.scale:
        return figure.step
    zeros = len(str(digits)) - len(str(digits).rstrip("0"))
    if not hedged:
        zeros = min(zeros, int(math.log10(digits)) - 1) if digits >= 1000 or figure.scale > 1 else 0
    return figure.step * 10.0 ** max(0, zeros)


def are_rivals(claimed: Figure, shown: Figure) -> bool:
    """Whether `shown` is the sort of figure that could stand in the claimed one's place."""
    if claimed.kind != shown.kind or shown.role == LABEL:
        return False
    return claimed.kind != "quantity" or UNITS[claimed.unit][0] == UNITS[shown.unit][0]
