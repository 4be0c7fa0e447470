"""The verdicts on a claim that is not a plain copy of its page."""

from collections.abc import Sequence

from deep_research.text.figure_amounts import scaled
from deep_research.text.figure_context import Context, hedge_of
from deep_research.text.figure_marks import ASSUMED, mark_of, may_be_marked
from deep_research.text.figure_page import Page
from deep_research.text.figure_placement import Doubt, Sighting, doubt_about
from deep_research.text.figure_search import describe, find_matches, nearest_figure
from deep_research.text.figure_tables import declared_scales
from deep_research.text.figure_types import FACT, SOFT, Figure, Verdict
from deep_research.text.figure_values import EXACT
from deep_research.text.numerals import fold


class Judge:
    def __init__(self, claim: str, pages: Sequence[Page], row_label: str, column_label: str) -> None:
        self._claim = claim
        self._lowered = fold(claim).lower()
        self._pages = pages
        self._labels = f"{row_label} | {column_label}" if row_label or column_label else ""
        self._may_be_marked = may_be_marked(self._lowered + self._labels.lower())

    def verdicts(self, figures: list[Figure], has_calculation: bool) -> list[Verdict]:
        settled = self._calculations(figures) if has_calculation else {}
        verdicts = [verdict for group in settled.values() for verdict in group]
        covered = {position for start, end in settled for position in range(start, end)}
        covered.update(verdict.figure.start for verdict in verdicts)
        verdicts += [self._judge(figure) for figure in figures if figure.start not in covered]
        return sorted(verdicts, key=lambda verdict: verdict.figure.start)

    def _calculations(self, figures: list[Figure]) -> dict[tuple[int, int], list[Verdict]]:
        """For the span of each declared calculation, the verdicts on its result and its inputs."""
        from deep_research.text.figure_sums import CONSTANTS, find_calculations, recompute

        settled, pending, previous_end = {}, figures[::-1], 0
        for calculation in find_calculations(self._claim, self._lowered):
            before = []
            while pending and pending[-1].end <= calculation.start:
                before.append(pending.pop())
            before = [figure for figure in before if figure.start >= previous_end]
            if not before:
                continue
            previous_end = calculation.end
            # In "$1,764 over 3 years (calculated: ...)" the result is not the last figure.
            results = sorted(before[:-4:-1], key=lambda figure: figure.role != FACT)
            outcomes = [recompute(result, calculation, hedge_of(self._claim, result)) for result in results]
            right = [result for result, (is_right, _) in zip(results, outcomes, strict=True) if is_right]
            value = outcomes[0][1]
            if right and len(calculation.inputs) > 1:
                group = [Verdict(right[0], "calculated")]
            elif value is None or right:
                group = [Verdict(results[0], "missing", reason="unreadable")]
            else:
                group = [Verdict(results[0], "missing", nearest=f"{value:,.10g}", reason="arithmetic")]
            for figure in calculation.inputs:
                is_constant = figure.kind != "money" and (figure.role != FACT or figure.value in CONSTANTS)
                is_constant = is_constant and (figure.kind != "percent" or figure.value == 100)
                group.append(Verdict(figure, "exempt", reason="constant") if is_constant else self._judge_input(figure))
            settled[calculation.start, calculation.end] = group
        return settled

    def _judge_input(self, figure: Figure) -> Verdict:
        verdict = self._judge(figure, is_placed=False)
        return verdict._replace(reason="input") if verdict.status == "missing" else verdict

    def _judge(self, figure: Figure, is_placed: bool = True) -> Verdict:
        context = Context(self._claim, self._with_header_scale(figure), self._labels)
        hedge = hedge_of(self._claim, figure)
        is_placed = is_placed and figure.role == FACT
        matches: list[Sighting] = []
        doubt: Doubt | None = None
        for whole_page in (False, True):
            matches = find_matches(context, self._pages, hedge, whole_page)
            doubt = doubt_about(context, matches, self._pages) if matches and is_placed else None
            if matches and not doubt:
                return _verdict(figure, "found", matches[0])
        mark = self._mark(figure)
        if mark:
            return Verdict(figure, "assumed") if mark == ASSUMED else Verdict(figure, "exempt", reason=mark)
        if doubt is None:
            return self._not_found(figure, context)
        if doubt.reason == "wording" and all(match.level != EXACT for match in matches):
            # Some other figure happens to round to it, while the very sentence gives another value.
            return _verdict(figure, "missing", doubt.sighting)._replace(nearest=describe(doubt.sighting))
        return _verdict(figure, "misplaced", matches[0])._replace(nearest=describe(doubt.sighting), reason=doubt.reason)

    def _with_header_scale(self, figure: Figure) -> Figure:
        """120 under "Revenue ($M)" is 120 million."""
        if not self._labels or figure.scale != 1 or figure.kind not in ("number", "money"):
            return figure
        readings = [scaled(figure, scale)._replace(role=FACT) for _, scale in declared_scales(f"|{self._labels}|")]
        return figure._replace(readings=(*figure.readings, *readings))

    def _mark(self, figure: Figure) -> str:
        if not self._may_be_marked:
            return ""
        is_cited = bool(self._pages)
        # A header such as "Yearly cost (assumed)" marks its cells.
        at_start = figure._replace(start=0, end=0)
        in_labels = (mark_of(fold(label).lower().strip(), at_start, is_cited) for label in self._labels.split("|"))
        return mark_of(self._lowered, figure, is_cited) or (ASSUMED if ASSUMED in in_labels else "")

    def _not_found(self, figure: Figure, context: Context) -> Verdict:
        if figure.role != FACT and not self._pages:
            return Verdict(figure, "exempt")
        nearest = nearest_figure(context, self._pages)
        verdict = _verdict(figure, "missing", nearest) if nearest else Verdict(figure, "missing")
        verdict = verdict._replace(nearest=describe(nearest) if nearest else "")
        if figure.role != SOFT:
            return verdict
        if figure.spelled and not (nearest and context.shared_frame(nearest.context) >= 1):
            return Verdict(figure, "exempt")  # the author counted what the page lists
        return verdict._replace(status="misplaced", reason="unseen")


def _verdict(figure: Figure, status: str, sighting: Sighting) -> Verdict:
    shown = sighting.context.figure
    return Verdict(figure, status, sighting.page, (shown.start, shown.end))
