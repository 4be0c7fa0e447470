"""What stands behind each figure of a report. The gate, the reviewer, the closing note and the exports all ask here."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from deep_research.bundle.record import Record, is_authors_own
from deep_research.evidence import voices
from deep_research.evidence.changes import change_stated, is_a_change
from deep_research.evidence.formula import Amount
from deep_research.evidence.repeats import Known, Match, Repeats, significant_digits, states, states_result
from deep_research.evidence.source_pages import Checked, SourcePages
from deep_research.evidence.statement_check import check_statement, check_statements
from deep_research.evidence.workings import Problem, Result, Workings, amount_of, main_verdict
from deep_research.figures.figure import CERTAIN, FACT, Figure, Verdict
from deep_research.figures.reading.extraction import read_figures
from deep_research.text.citations import Pin
from deep_research.text.statements import Statement, statements

# Fewer digits than this agree by chance too often to stand without a shared word.
_TELLING_DIGITS = 3
_TELLING_AMOUNT = 1000  # from here up, a round figure that is exact is no chance
_LONGEST_CHAIN = 4  # of tables whose results are the next one's inputs

State = Literal[
    "found",  # at its place in a source
    "calculated",
    "assumed",
    "advice",
    "background",
    "unlocated",  # the source has the value, and nothing shows that it is about this
    "doubtful",  # the place seems to say something else
    "unproved",  # an error, unless the request or the record gives it, or it is only a year, a name or a small count
]


class Mark(NamedTuple):
    verdict: Verdict  # its figure has the position in `Checked.text`
    state: State
    pin: Pin | None = None  # the deciding lines
    result: Result | None = None  # the declared calculation; None for one written in place
    is_repeat: bool = False  # its proof is that of the same figure elsewhere in the report


class Proof(NamedTuple):
    checked: Checked
    marks: list[Mark]


class ReportProof:
    """`proofs` has one entry for each statement with a figure, in order."""

    def __init__(self, said: Sequence[Statement], record: Record, sources: SourcePages) -> None:
        self._record, self._sources = record, sources
        checked = list(check_statements(said, record, sources))
        checked = [one for one in checked if not is_closing_note(one.statement, record)]
        checked = [_with_rereading(one, record.get("reread")) for one in checked]
        self.proofs = [Proof(one, [_plain_mark(one, verdict) for verdict in one.verdicts]) for one in checked]
        self.results: list[Result] = []
        self.problems: list[Problem] = []
        self.inputs: list[tuple[str, Proof]] = []  # the figures written into formulas, each with its line
        if is_authors_own(record):
            self._background = voices.covered_by_a_mark(said)
            # Paragraphs whose closing pin also proves an earlier sentence.
            self._sharing_pins = {
                one.statement.block
                for one in checked
                if not one.statement.own_pins and any(map(one.pin_of, _found_amounts(one)))
            }
            self._settle_the_rest(checked)

    def _settle_the_rest(self, checked: list[Checked]) -> None:
        cells = (one for one in checked if one.statement.row_label or one.statement.column_label)
        workings = Workings(formula_lines(self._record), cells, self._literal)
        self.results, self.problems = workings.results, workings.problems
        self._calculated = Repeats(Known(one.amount, one.name, one.column, one) for one in self.results)
        known = list(self._known_figures([*checked, *(one for _, one in workings.literals)]))
        self._stated = Repeats(known)
        self._found = Repeats(one for one in known if one.first and one.first[1].status == "found")
        # An input may not be proved by a result, which would then vouch for itself.
        self.proofs = [self._proved(one, may_be_result=one.number not in workings.used_cells) for one in checked]
        self._place_unstated_results(workings.cells_under)
        self._place_changes()
        self.inputs = [(line, self._proved(one, may_be_result=False)) for line, one in workings.literals]

    def _place_unstated_results(self, cells_under: Mapping[tuple[str, str], set[int]]) -> None:
        """A result that nothing states was declared for some figure, under whatever name and however round.

        It may prove an input of other formulas, once the cells that it rests on itself are proved.
        """
        stated = {mark.result.label for one in self.proofs for mark in one.marks if mark.result}
        steps = {given.name for result in self.results for given in result.inputs}
        for _ in range(_LONGEST_CHAIN):
            places = [(one, at) for one in self.proofs for at, mark in enumerate(one.marks) if _is_open(one, mark)]
            open_cells = {one.checked.number for one, _ in places}
            sound = [one for one in self.results if open_cells.isdisjoint(cells_under[one.name, one.column])]
            results, placed = Repeats(Known(one.amount, one.name, one.column, one) for one in sound), 0
            for (checked, marks), at in places if sound else ():
                figure = marks[at].verdict.figure
                if (match := results.match(checked, figure)) and (result := match.known.result):
                    digits = significant_digits(figure)
                    is_telling = digits >= _TELLING_DIGITS or (match.is_exact and abs(figure.value) >= _TELLING_AMOUNT)
                    is_likely = digits > 1 or abs(figure.value) >= 10 or result.name not in steps
                    if is_telling or (is_likely and result.label not in stated):
                        marks[at], placed = _as_result(figure, match), placed + 1
                        checked.verdicts[at] = marks[at].verdict
            if not placed:
                return

    def _place_changes(self) -> None:
        rows: dict[int, list[Proof]] = {}
        for proof in (one for one in self.proofs if one.checked.statement.row_label):
            rows.setdefault(proof.checked.statement.line, []).append(proof)
        for row in rows.values():
            proved = [cell for cell, marks in row if all(mark.state in ("found", "calculated") for mark in marks)]
            for cell, marks in (one for one in row if is_a_change(one.checked)):
                for at, mark in enumerate(marks):
                    if mark.state == "unproved" and (result := change_stated(cell, mark.verdict.figure, proved)):
                        self.results.append(result)
                        cell.verdicts[at] = Verdict(mark.verdict.figure, "calculated")
                        marks[at] = Mark(cell.verdicts[at], "calculated", result=result)

    def _literal(self, text: str, name: str) -> Checked:
        said = statements(text, self._sources.sources.keys())
        statement = said[0] if said else Statement("sentence", text, "", 0, 0, (), (), ())
        checked = check_statement(statement._replace(row_label=name), self._sources)
        return _with_rereading(checked, self._record.get("reread"))

    def _known_figures(self, checked: list[Checked]) -> Iterator[Known]:
        for one in checked:
            statement = one.statement
            for verdict in one.verdicts:
                if verdict.status == "missing" and voices.is_advice(statement, one.text, verdict.figure):
                    verdict = Verdict(verdict.figure, "assumed")
                if (
                    verdict.status in ("found", "calculated", "assumed")
                    or _plain_mark(one, verdict).state == "doubtful"
                ):
                    amount = _amount(one, verdict)
                    yield Known(
                        amount, f"{one.text} {statement.row_label}", statement.column_label, None, (one, verdict)
                    )

    def _proved(self, checked: Checked, *, may_be_result: bool) -> Proof:
        named = self._calculated.named_by(checked) if may_be_result else None
        marks = [
            _against_its_formula(checked, verdict, named)
            if named and verdict is main_verdict(checked)
            else self._mark(checked, verdict, may_be_result)
            for verdict in checked.verdicts
        ]
        return Proof(checked._replace(verdicts=[mark.verdict for mark in marks]), marks)

    def _mark(self, checked: Checked, verdict: Verdict, may_be_result: bool) -> Mark:
        statement, figure, plain = checked.statement, verdict.figure, _plain_mark(checked, verdict)
        is_pinned = plain.pin is not None and any(pin.source_id == plain.pin.source_id for pin in statement.pins)
        own = Verdict(figure, "assumed")
        if voices.is_advice_column(statement) and not statement.own_citations:
            return Mark(own, "advice")
        is_placed = plain.state == "found" and is_pinned
        if (is_placed and (verdict.sure or statement.own_pins)) or verdict.status in ("calculated", "exempt"):
            return plain
        if verdict.reason in ("arithmetic", "unreadable", "input"):
            return plain
        is_amount = figure.role == FACT or figure.kind != "number" or statement.kind == "cell"
        # A cell that the author marks as from memory is no result, whatever formula gives the same number.
        is_recalled = statement.row_label and voices.is_background(statement, checked.text, figure)
        result = self._calculated.match(checked, figure) if may_be_result and is_amount and not is_recalled else None
        # What its own pin holds is judged there, and a like figure elsewhere does not excuse it.
        is_its_pin = statement.own_pins and (statement.block not in self._sharing_pins or statement.kind == "cell")
        is_free = not (is_pinned and is_its_pin) and plain.state != "found"
        sourced = self._found.match(checked, figure) if is_free and result and result.is_at_odds else None
        if sourced and sourced.shares_words and not sourced.is_at_odds:
            result = None  # the same digits by chance
        is_reversed = verdict.reason in CERTAIN and verdict.reason != "scale"
        if result and result.shares_words and (is_free or not (result.is_at_odds or is_reversed)):
            return _as_result(figure, result)
        if verdict.status == "assumed":
            return plain
        if is_free and voices.is_background(statement, checked.text, figure):
            sourced = self._found.match(checked, figure)
            if sourced and sourced.known.first and sourced.is_exact and sourced.shares_words:
                return _as_repeat(figure, sourced, *sourced.known.first)
            return Mark(own, "background")
        if is_free and voices.is_advice(statement, checked.text, figure):
            return Mark(own, "advice")
        if (
            result
            and (is_free or verdict.reason == "scale")
            and _is_no_chance(
                result, statement, significant_digits(figure) > 1 or (result.is_exact and not figure.is_bare())
            )
        ):
            return _as_result(figure, result)
        repeat = self._stated.match(checked, figure) if is_free and _may_repeat(checked, verdict) else None
        is_telling = significant_digits(figure) >= _TELLING_DIGITS
        if repeat and repeat.known.first and _is_no_chance(repeat, statement, is_telling):
            return _as_repeat(figure, repeat, *repeat.known.first)
        if is_free and (twin := self._twin_in_its_column(checked, verdict)):
            return twin
        if is_free and checked.number in self._background:
            return Mark(own, "background")
        in_code = self._record.get("values_in_code")
        if is_free and isinstance(in_code, list) and voices.is_own_setting(statement, checked.text, figure, in_code):
            return Mark(own, "advice")
        return plain

    def _twin_in_its_column(self, checked: Checked, verdict: Verdict) -> Mark | None:
        """A table's source line may cover many rows. A cell that another table proves is not bound to its likeness."""
        is_cell = checked.statement.row_label and significant_digits(verdict.figure) >= _TELLING_DIGITS
        twin = (
            self._found.match(checked, verdict.figure)
            if is_cell and verdict.reason in ("source", "row", "cell")
            else None
        )
        if twin and twin.known.first and twin.known.column == checked.statement.column_label and twin.shares_words:
            return _as_repeat(verdict.figure, twin, *twin.known.first)
        return None


def _is_open(proof: Proof, mark: Mark) -> bool:
    verdict = mark.verdict
    is_amount = verdict.figure.role == FACT or proof.checked.statement.kind == "cell"
    is_unproved = mark.state == "unproved" and verdict.reason != "arithmetic"
    return is_unproved and is_amount and _may_repeat(proof.checked, verdict)


def _found_amounts(checked: Checked) -> list[Verdict]:
    return [one for one in checked.verdicts if one.status == "found" and one.figure.role == FACT]


def _is_no_chance(match: Match, statement: Statement, has_telling_digits: bool) -> bool:
    if has_telling_digits or match.shares_words or (match.shares_topic and statement.kind != "cell"):
        return True
    # An assumed value is shown as assumed, so a coincidence would prove nothing.
    result, first = match.known.result, match.known.first
    is_assumed = all(one.origin == "assumed" for one in result.inputs) if result else False
    is_declared = bool(first and any(one is first[1] and one.status == "assumed" for one in first[0].verdicts))
    return match.is_exact and not statement.own_citations and (is_assumed or is_declared)


def _may_repeat(checked: Checked, verdict: Verdict) -> bool:
    """Not where a pin can only have been meant for this figure."""
    statement = checked.statement
    is_pinned = statement.own_pins or (statement.row_label and statement.pins and not statement.introduced)
    serves_another = any(one.status == "found" and one.figure.kind != "year" for one in checked.verdicts)
    is_unplaced = verdict.status == "missing" or verdict.reason == "unlocated"
    return is_unplaced and (not is_pinned or serves_another)


def _with_rereading(checked: Checked, reread: object) -> Checked:
    """The value is at its pin. Where the script only suspects another subject, the author's reading settles it."""
    if not isinstance(reread, list) or not checked.statement.pins:
        return checked

    def settled(verdict: Verdict) -> Verdict:
        is_doubt = _plain_mark(checked, verdict).state == "doubtful" and verdict.reason not in CERTAIN
        is_settled = is_doubt and reread_key(str(checked.pin_of(verdict)), verdict.figure.text) in reread
        return verdict._replace(status="found", reason="", sure=True) if is_settled else verdict

    return checked._replace(verdicts=list(map(settled, checked.verdicts)))


def reread_key(place: str, figure: str) -> str:
    return f"{place} {''.join(filter(str.isdigit, figure))}"


def is_closing_note(statement: Statement, record: Record) -> bool:
    """The script's own account of the check, whose counts claim nothing of a source."""
    note, sections = record.get("closing_note"), record.get("report_sections", {})
    is_at_the_end = any(sections.get(key) in statement.headings for key in ("scope_and_method", "sources"))
    return isinstance(note, str) and is_at_the_end and statement.raw in note


def formula_lines(record: Record) -> list[str]:
    text = record.get("workings")
    lines = (line.strip() for line in text.split("\n")) if isinstance(text, str) else ()
    return [line for line in lines if line and not line.startswith(("|", "#"))]


def shown_amount(amount: Amount, scales: dict[str, str]) -> str:
    """A result, rounded. `scales` has the language's pattern for each large number, such as "{} million"."""
    size = abs(amount.value)
    if amount.is_ratio and size < 1.5:
        percent = amount.value * 100
        is_exact = round(percent, 2) == round(percent, 9) != round(percent, 1)  # 14.85%, midway between two rates
        return f"{percent:.{2 if is_exact else 1}f}%" if size >= 0.01 or not size else f"{percent:.2g}%"
    if dict(amount.units) == {"data": 1}:
        scales = {"1e3": "{} kB", "1e6": "{} MB", "1e9": "{} GB", "1e12": "{} TB"}
    if is_time := dict(amount.units) == {"time": 1}:
        scales = {"1": "{} s", "60": "{} min", "3600": "{} h", "86400": "{} d"} if size >= 1 else {"0.001": "{} ms"}
    scale = max((name for name in scales if float(name) <= size), key=float, default="")
    value = amount.value / float(scale or 1)
    digits = f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 2):g}" if abs(value) >= 0.1 else f"{value:.3g}"
    return scales[scale].format(digits) if scale else digits + " s" * is_time


def is_in_request(record: Record, figure: Figure, checked: Checked) -> bool:
    texts = [record.get("frame", {}).get("request", ""), *record.get("decision_assumptions", [])]
    given = (one for text in texts if isinstance(text, str) for one in read_figures(text))
    return any(
        states(checked, figure, amount_of(one, one.value)) or (figure.is_bare() and figure.value == one.value)
        for one in given
    )


def _amount(checked: Checked, verdict: Verdict) -> Amount:
    value = verdict.figure.value * checked.scale_of(verdict.figure)
    is_rounded = verdict.status == "found" and verdict.stated and value and 0.8 < verdict.stated / value < 1.25
    return amount_of(verdict.figure, verdict.stated if is_rounded and verdict.stated else value)


def _plain_mark(checked: Checked, verdict: Verdict) -> Mark:
    state: State = "unproved"
    if verdict.status in ("found", "calculated", "assumed"):
        state = verdict.status
    elif verdict.status == "misplaced" and verdict.reason != "unseen":
        state = "unlocated" if verdict.reason in ("unlocated", "language") else "doubtful"
    return Mark(verdict, state, checked.pin_of(verdict))


def _against_its_formula(checked: Checked, verdict: Verdict, known: Known) -> Mark:
    figure = verdict.figure
    unit = amount_of(figure, checked.scale_of(figure))
    # A column keeps one number of decimals, or whole thousands, however small a cell is.
    step = figure.step if figure.step < 1 else 1000 * bool(figure.value and figure.value % 1000 == 0)
    is_rounded = abs(known.amount.value / unit.value - figure.value) <= step / 2
    if is_rounded or states_result(checked, figure, known.amount):
        return Mark(Verdict(figure, "calculated"), "calculated", result=known.result)
    gives = f"{known.amount.value / unit.value:,.5g}{'%' * unit.is_ratio}"
    return Mark(Verdict(verdict.figure, "missing", nearest=gives, reason="arithmetic"), "unproved", result=known.result)


def _as_result(figure: Figure, match: Match) -> Mark:
    result = match.known.result
    label = result.label if result else ""
    if match.is_at_odds:
        return Mark(Verdict(figure, "misplaced", reason="subject", readback=label), "doubtful", result=result)
    state: State = "assumed" if result and all(one.origin == "assumed" for one in result.inputs) else "calculated"
    return Mark(Verdict(figure, "calculated", readback=label, sure=match.shares_words), state, result=result)


def _as_repeat(figure: Figure, match: Match, checked: Checked, verdict: Verdict) -> Mark:
    first, statement = _plain_mark(checked, verdict), checked.statement
    if match.is_at_odds:
        label = f"{statement.row_label}, {statement.column_label}"
        return Mark(Verdict(figure, "misplaced", reason="subject", readback=label), "doubtful", first.pin, None, True)
    again = Verdict(figure, "exempt", readback=verdict.readback, sure=match.shares_words)
    return first._replace(verdict=again, is_repeat=True)
