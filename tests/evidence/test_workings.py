"""Pins, workings and voices, as an author meets them through `write`."""

from datetime import date, timedelta

import pytest

from deep_research.evidence.formula import Amount, FormulaError, evaluate, read_formula
from deep_research.gate.validate import validate_bundle
from loop_kit import Run
from support import deep

ACME = """# Acme annual report

## Page 12

(Dollars in millions)

|  | 2025 | 2024 |
| --- | --- | --- |
| Total revenue | 66,608 | 62,286 |
| Gross profit | 3,502 | 3,017 |
| Operating loss | (3,547) | (2,902) |

We received a tax refund of $1.5 billion in the year.
"""
BOREALIS = """# Borealis annual report

## Page 30

(Dollars in millions)

|  | 2025 | 2024 |
| --- | --- | --- |
| Total revenue | 65,984 | 67,044 |
| Gross profit | 8,287 | 9,061 |
"""
MANUAL = """# Queue manual

## Timeouts

The `visibility_timeout` is how long a job may run. The default is 3600 seconds.
`append_only` writes each job to disk. The default is `off`.
`sync_mode` says when. The default is `everysec`.
"""
TABLE = """| $ million | Acme 2024 | Acme 2025 | Borealis 2024 | Borealis 2025 |
|---|---|---|---|---|
| Revenue [S4:9][S5:9] | 62,286 | 66,608 | 67,044 | 65,984 |
| Gross profit [S4:10][S5:10] | 3,017 | 3,502 | 9,061 | 8,287 |
| Gross margin | 4.8% | 5.3% | 13.5% | 12.6% |
"""
CALC = "Gross margin = Gross profit ÷ Revenue\nGrowth = Revenue / previous(Revenue) - 1"


@pytest.fixture
def run(tmp_path):
    run = Run(tmp_path).finish()
    run.add({"https://acme.example/10k.pdf": ACME, "https://borealis.example/10k.pdf": BOREALIS})
    run.add({"https://queue.example/manual": MANUAL})
    return run


def faults(run, text, calc=""):
    run.write(f"## More\n\n{text}\n\n" + f"```calc\n{calc}\n```\n" * bool(calc))
    return [(one["severity"], one["code"]) for one in validate_bundle(run.bundle.folder)["findings"]]


@pytest.mark.parametrize(
    "sentence",
    [
        "Acme's growth was 6.9%, while Borealis fell 1.6%.",
        "Acme's revenue was $66.6 billion.",
        "Acme's gross margin is about 5%.",
    ],
)
def test_one_formula_serves_a_row_and_its_results_stand_anywhere(run, sentence):
    assert faults(run, f"{TABLE}\n{sentence}", CALC) == []
    assert "| Gross margin | 4.8% | 5.3% | 13.5% | 12.6% | Gross profit ÷ Revenue |" in run.bundle.read("appendix.md")
    assert "Gross profit ÷" not in run.report and "[calculations](appendix.md)" in run.report
    deep("export", run.bundle.folder, "--format", "md")
    assert "and the calculations were verified" in run.bundle.read("exports/report.md")


def test_a_table_of_inputs_is_checked_though_only_the_appendix_shows_it(run):
    text, calc = "Acme's gross margin was 5.3% in 2025.", "Gross margin = Gross profit / Revenue"
    assert faults(run, text, TABLE + calc) == []
    assert "62,286" not in run.report and "62,286" in run.bundle.read("appendix.md") and "- [S5]" in run.report
    assert "figure_contradicted" in str(faults(run, text, TABLE.replace("3,017 | 3,502", "3,502 | 3,017") + calc))


def test_a_few_sums_are_not_worth_a_link_to_the_appendix(run):
    assert faults(run, "A year costs $588.", "Year = $49 [S1:2] * 12") == []
    assert "$49 × 12" in run.bundle.read("appendix.md") and "appendix.md" not in run.report


def test_one_pin_serves_the_figures_of_its_formula(run):
    formula = "Gross margin = 3,502 / 66,608 [S4:9-10]"
    assert faults(run, "Acme's gross margin was 5.3%.", formula) == []
    assert ("error", "workings_input_uncited") in faults(run, "It was 5.3%.", formula.replace("3,502", "3,520"))


def test_a_row_in_dollars_is_not_scaled_by_its_table(run):
    inputs = "| $ million | 2025 |\n| Revenue [S4:9] | 66,608 |\n| Price in dollars (assumed) | 400 |\n"
    assert faults(run, "That buys 166.5 million shares.", f"{inputs}Shares = Revenue / Price in dollars") == []


def test_a_pin_after_a_divisor_serves_the_figures_before_it(run):
    assert faults(run, "Revenue averaged $64.4 billion.", "Average revenue = (66,608 + 62,286) / 2 [S4:9]") == []


def test_an_estimate_may_be_rounded_to_ten_cents(run):
    formula = "Daily price = $49 [S1:2] / 30"
    assert faults(run, "The daily price is about $1.60.", formula) == []
    assert faults(run, "The daily price is about $1.70.", formula) != []


def test_a_length_of_time_is_shown_in_a_fitting_unit(run):
    assert faults(run, "Keep it for 180 days.", "Kept = 90 days (assumed) * 2") == []
    assert "| Kept | 180 d |" in run.bundle.read("appendix.md")


def test_a_bare_input_takes_a_chinese_sources_scale(run):
    run.add({"https://news.example/tram": "# 有轨电车\n\n该线年收入160万元，年运营成本约4000万元。\n"})
    assert faults(run, "收入只够成本的 4%。", "收入成本比 = 160 [S7:3] / 4000 [S7:3]") == []


def test_an_unreadable_formula_is_named_first_and_what_follows_from_it_once(run):
    text = "## More\n\nIt grows to $1,629.\n\nThat is $629 more.\n\n```calc\nSum = 1.05 ^ 10 years (assumed)\n```"
    lines = deep("write", run.bundle.folder, stdin=text, expect=1).stdout.split("\n")
    errors = [line for line in lines if line.startswith("error")]
    assert "an exponent is a plain count" in errors[0] and "Likewise 1 more: $629" in errors[1]


@pytest.mark.parametrize(
    ("sound", "slip"),
    [
        ("An expired login returns 401.", "An expired login returns 401 rows."),
        ("Spread it over 365 days.", "It took 356 days."),
        (
            'Ask "why did the timeout grow so much this year?" It is [S6:5].',
            'It says "the timeout grew so much this year" [S6:5].',
        ),
        ("Most of each $100 goes on storage.", "About $100 goes on storage."),
        ("| Case | Saving |\n|---|---|\n| No change | $0 |", "| Case | Saving |\n|---|---|\n| No change | $70 |"),
        ("Set `QUEUE_VISIBILITY_TIMEOUT` [S6:5].", "Set `QUEUE_VISIBLE_TIMEOUT` [S6:5]."),
    ],
)
def test_what_claims_nothing_new_needs_no_source(run, sound, slip):
    assert faults(run, sound) == [] and faults(run, slip) != []


def test_a_day_in_the_readers_diary_needs_no_source(run):
    today = date.fromisoformat(run.record["research_as_of"][:10])
    assert faults(run, f"The board meets on {today + timedelta(40)}.") == []
    assert faults(run, f"The board met on {today - timedelta(40)}.") != []


def test_a_multiple_whose_backslash_was_lost_is_found(run):
    run.add({"https://papers.example/kernel": "# Kernel\n\nOur kernel delivers a 3.00times speedup.\n"})
    assert faults(run, "The kernel gives a 3× speedup [S7:3].") == []
    assert faults(run, "The kernel gives a 4× speedup [S7:3].") != []


def add_log(run, text):
    run.add({"https://logs.example/run": text})
    with run.bundle.edit() as record:
        record["sources"][-1]["captured_by"] = "measurement"


def test_a_tests_output_may_print_the_unit_first(run):
    add_log(run, "# Run\n\nerrors 0 peak log MB 49 exit 0\n")
    assert "error" not in str(faults(run, "The log peaked at 49 MB [S7:3]."))
    assert "error" in str(faults(run, "The log peaked at 49 GB [S7:3]."))


def test_a_tests_output_may_have_per_cent_in_a_columns_name(run):
    add_log(run, "# Run\n\ntries|found %: 250|47\n\ntries|found: 250|58\n")
    assert "error" not in str(faults(run, "It found 47% [S7:3]."))
    assert "error" in str(faults(run, "It found 58% [S7:5]."))


def test_the_users_own_count_may_stand_before_a_pinned_sentence(tmp_path):
    run = Run(tmp_path, request="My script gets 5,000 images. What does Acme Pro cost, and how reliable is it?")
    run.finish()
    assert faults(run, "An hour for 5,000 images is slow. Acme costs $49 per month [S1:2].") == []
    assert faults(run, "Acme stores 5,000 images [S1:2].") != []


def test_an_assumed_value_may_be_named_in_other_words(run):
    assert faults(run, "Each 10% recovered is welcome.", "Step = 10% (assumed)") == []
    assert faults(run, "Each 20% recovered is welcome.", "Step = 10% (assumed)") != []


def test_a_dagger_covers_its_paragraph(run):
    assert faults(run, "Rivals charge $85 a month. They add $15 for backups.†") == []
    assert faults(run, "Rivals charge $85 a month.\n\nThey add $15 for backups.†") != []


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("5.3% | 13.5%", "13.5% | 5.3%", ("error", "quantitative_calculation_wrong")),
        ("growth was 6.9%", "growth was 6.5%", ("error", "quantitative_uncited")),
        ("Acme's growth", "Borealis's growth", ("warning", "figure_misplaced")),
        ("in 2025", "in 2024", ("warning", "figure_misplaced")),
    ],
)
def test_a_slip_in_a_result_is_flagged(run, old, new, fault):
    assert fault in faults(run, f"{TABLE}\nAcme's growth was 6.9% in 2025.".replace(old, new), CALC)


def test_inputs_may_be_pinned_assumed_or_earlier_results(run):
    calc = "Refund = $1.5 billion [S4:13]\nYears = 3 (assumed)\nRefunds in all = Refund * Years"
    assert faults(run, "Refunds in all would come to $4,500 million.", calc) == []


@pytest.mark.parametrize(
    ("calc", "code"),
    [
        ("Total = $1.7 billion [S4:13] * 2", "quantitative_not_in_opened_page"),
        ("Total = $815 * 2", "workings_input_uncited"),
        ("Total = Profit * 2", "workings_unreadable"),
        ("Total = $49 [S1:2] + 500 GB [S1:2]", "workings_unreadable"),
        ("Total = 3 / 0\nMore = Total * 2", "workings_unreadable"),
    ],
)
def test_faulty_workings_are_named_once(run, calc, code):
    assert [
        one for one in faults(run, "Nothing more to say here.", calc) if one[1].startswith("workings") or one[1] == code
    ][:1] == [("error", code)]


def test_an_input_cannot_vouch_for_itself(run):
    table = "| | Acme 2025 |\n|---|---|\n| Profit | $9,876 |"
    assert ("error", "quantitative_uncited") in faults(run, table, "Same profit = Profit * 1")


@pytest.mark.parametrize(
    "text",
    [
        "| Setting | Default | Set to |\n|---|---|---|\n| `visibility_timeout` [S6:5] | `3600` | 14,400 seconds |",
        "| Setting | Default | Set to |\n|---|---|---|\n| `append_only` [S6:6] | `off` | `on` |",
        "Set it to 4 hours. The default is 1 hour [S6:5].",
        "建议把超时设为 4 小时。",
        "Card processors drop keys after 36 hours†.",
    ],
)
def test_advice_and_marked_background_need_no_source(run, text):
    assert faults(run, text) == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("The Pro plan costs `$9 per month` [S1:2].", "quantitative_not_in_opened_page"),
        ("Raise `visibility_window` [S6:5].", "name_not_in_sources"),
        ("For `append_only` the default is `on` [S6:6].", "default_not_at_pin"),
        ("| Setting | Default |\n|---|---|\n| `sync_mode` [S6:7] | `always` |", "default_not_at_pin"),
        ("Card processors drop keys after 36 hours.", "quantitative_uncited"),
        ("Jobs are written to disk [S6:70].", "pin_outside_source"),
    ],
)
def test_what_is_not_the_authors_own_is_checked(run, text, code):
    assert ("error", code) in faults(run, text)


def test_a_report_does_not_open_on_background(run):
    run.write("## Summary\n\nAcme has 12,500 customers†.")
    assert validate_bundle(run.bundle.folder)["errors"] == ["background_key_figure:12,500"]


@pytest.mark.parametrize("formula", ["__import__('os')", "2 ^ 9 ^ 9 ^ 9", "(" * 300 + "1" + ")" * 299, "1 +"])
def test_a_formula_is_only_arithmetic(formula):
    with pytest.raises(FormulaError):
        expression, terms = read_formula(formula, ())
        evaluate(expression, [Amount(9.0)] * len(terms))


def test_a_coincidence_does_not_vouch_for_itself(run):
    filler = "".join(
        f"Note {number}: the group kept {number * 7} items of equipment in store.\n" for number in range(900)
    )
    run.add({"https://long.example/": f"# Filing\n{filler}The pension plan held $686 million in bonds.\n"})
    sentence = "Advertising on television cost $686 million [S7]."
    assert ("warning", "figure_not_located") in faults(run, f"{sentence}\n\n{sentence}")
    assert "Not located in the source: $686 million." in run.report


def test_a_difference_of_shares_may_be_given_in_points(run):
    calc = "Gross margin = Gross profit / Revenue\nGap = Gross margin[Borealis 2025] - Gross margin[Acme 2025]"
    assert faults(run, f"{TABLE}\nThe gap is 7.3 points.", calc) == []
    assert faults(run, f"{TABLE}\nThe gap is 8.3 points.", calc) != []


def test_a_pages_own_date_needs_no_pin(run):
    page = "# News\n\nNovember 19, 2025\n" + "\nWords.\n" * 9 + "\nAcme said on Tuesday that it will raise prices.\n"
    run.add({"https://news.example/acme": page}, published_at="2025-11-19")
    assert faults(run, "On November 19 Acme said that it will raise prices [S7:23].") == []
    assert faults(run, "On November 12 Acme said that it will raise prices [S7:23].") != []


def test_prose_may_name_a_setting_from_the_reports_own_code(run):
    config = "```ini\nthreads = 300  # default 400\n```\n\n"
    assert faults(run, f"{config}That gives 300 threads in all.") == []
    assert faults(run, f"{config}That gives 400 threads in all.") != []
    assert faults(run, f"{config}The default is 300 threads.") != []


FILING = """# 3M annual report

For the year ended December 31, 2025

## Page 4

| (Millions) | 2025 | 2024 |
| --- | --- | --- |
| Accounts payable | 5,687 | 6,803 |
| Contract unit^((b)) | 1,731 | 926 |
| Cash | 3,916 | 4,792 |

Debt of $1,938 million is due in 2026.
"""


@pytest.mark.parametrize(
    ("text", "calc"),
    [
        ("3M 年报显示现金为 39.16 亿美元 [S7:11]，见其 10-K 年报。", ""),
        ("The contract unit sold $1.7 billion [S7:10].", ""),
        ("In 2026 $1.9 billion of debt is due, and cash is $3.9 billion [S7:11,13].", ""),
        ("This rests on the year to December 31, 2025.", ""),
        ("Tighter terms would take $569 million.", "Squeeze = 5,687 [S7:9] * 10% (assumed)"),
        ("| | Low | High |\n|---|---|---|\n| Payout, assumed ($bn) | 50 | 200 |", ""),
        (
            "| Assumed payout | $5 billion | $9 billion |\n|---|---|---|\n| Years | 2 | 3 |",
            "Low = $5 billion (assumed)",
        ),
    ],
)
def test_true_statements_about_a_filing_pass(run, text, calc):
    run.add({"https://3m.example/10k.pdf": FILING})
    assert faults(run, text, calc) == []


def test_a_row_named_accounts_keeps_its_tables_scale(run):
    run.add({"https://3m.example/10k.pdf": FILING})
    assert "figure_contradicted" in str(faults(run, "Accounts payable were $5,687 [S7:9]."))


@pytest.mark.parametrize(("cash", "is_true"), [("39.2", True), ("3.92", False), ("47.9", False)])
def test_a_unit_declared_at_the_top_holds_for_prose(run, cash, is_true):
    run.add({"https://3m.example/10k.pdf": FILING})
    run.write(f"# 现金\n\n金额单位为亿美元。\n\n## 现金 {{Q1,Q2}}\n\n公司 2025 年末的现金为 {cash} [S7:11]。")
    assert (validate_bundle(run.bundle.folder)["errors"] == []) == is_true


def test_the_period_before_is_never_another_companys(run):
    table = TABLE.replace("2024", "before").replace("2025", "now")
    faults(run, table, CALC)
    said = deep("write", run.bundle.folder, stdin="```calc\nRise = Revenue / previous(Revenue) - 1\n```").stdout
    assert "(Acme now | Borealis now)" in said and "Rise = 6.9% | -1.6%" in said


def test_a_small_amount_may_keep_its_columns_one_decimal(run):
    run.add({"https://3m.example/10k.pdf": FILING.replace("1,731 | 926", "1,731 | 154")})
    table = "| $ billion | 2024 | 2025 |\n|---|---|---|\n| Contract unit [S7:10] | {} | 1.7 |"
    assert faults(run, table.format("0.2")) == [] and faults(run, table.format("0.3")) != []


def test_a_pin_in_one_cell_leaves_the_source_line_to_the_other_rows(run):
    table = "| $ million | 2025 |\n|---|---|\n| Total revenue | 66,608 [S4:9] |\n| Gross profit | 3,502 |\n"
    assert faults(run, f"{table}\nSource: [S4:10]") == []
    assert "[S4:9,10]" not in run.report


def test_the_author_can_settle_a_doubt_by_reading_again_but_no_error(run):
    doubted, wrong = (
        "Acme's total revenue was $3,502 million in 2025 [S4:10].",
        "Its gross profit was $3,502 million in 2024 [S4:10].",
    )
    assert faults(run, doubted) == [("warning", "figure_misplaced")] and "$3,502 million." in run.record["closing_note"]
    assert '{"reread":["S4:10 $3,502 million"]}' in deep("check", run.bundle.folder).stdout
    run.note(reread=["S4:10 $3,502 million"])
    assert (
        faults(run, f"{doubted}\n\nSo total revenue was $3,502 million.") == []
        and "3,502" not in run.record["closing_note"]
    )
    assert faults(run, wrong) == [("error", "figure_contradicted")]


def test_a_sentence_that_names_only_the_other_company_is_doubted(run):
    run.note(sources={"S4": "as: Acme", "S5": "as: Borealis"})
    assert faults(run, "Borealis had total revenue of $65,984 million in 2025 [S5:9].") == []
    assert faults(run, "Acme had total revenue of $65,984 million in 2025 [S5:9].") == [("warning", "figure_misplaced")]


def test_a_size_may_be_read_from_a_models_name(run):
    run.add({"https://lab.example/paper": "# Paper\n\nWe compress Lantern-80A3B to a 23A2B model.\n"})
    assert faults(run, "It shrinks Lantern from 80B to 23B [S7:3].") == []
    assert faults(run, "It shrinks Lantern from 80B to 32B [S7:3].") != []


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("The refund was 43% of gross profit.", "Refund share = $1.5 billion [S4:13] / 3,502"),
        ("The refund was 43% of gross profit.", "Refund share = 1.5 [S4:13] / 3,502"),
        ("Each point of margin is $666 million.", "Point of margin = Revenue[Acme 2025] * 1%"),
    ],
)
def test_a_formula_may_give_its_inputs_as_the_tables_print_them(run, text, formula):
    assert faults(run, f"{TABLE}\n{text}", f"{CALC}\n{formula}") == []


def test_a_version_in_the_pages_title_needs_no_pin(run):
    run.add({"https://acme.example/notes": "# Release 15.6\n" + "\nWords.\n" * 9 + "\nFix a bug in replication.\n"})
    assert faults(run, "A replication bug was fixed in 15.6 [S7:21].") == []
    assert faults(run, "A replication bug was fixed in 15.7 [S7:21].") != []


def test_a_tables_first_column_may_be_an_input(run):
    table = "| Share (assumed) | Refund kept |\n|---|---|\n| 50% | $750 million |\n| 20% | {} |"
    calc = "Refund kept = $1.5 billion [S4:13] * Share"
    assert faults(run, table.format("$300 million"), calc) == []
    assert faults(run, table.format("$400 million"), calc) == [("error", "quantitative_calculation_wrong")]


def test_what_follows_from_an_assumed_scenario_is_still_checked(run):
    table = "| Scenario | Refund left |\n|---|---|\n| A $600 million fine (assumed) | {} |"
    calc = "Refund left = $1.5 billion [S4:13] - $600 million (assumed)"
    assert faults(run, table.format("$900 million"), calc) == []
    assert faults(run, table.format("$700 million"), calc) != []


def test_a_cell_of_inputs_may_be_a_sum(run):
    calc = "| $ million | 2025 |\n| Both [S4:9][S5:9] | 66,608 + 65,984 |\nJoint revenue = Both"
    assert faults(run, "Joint revenue would be $132.6 billion.", calc) == []


def test_a_cell_from_memory_is_not_shown_as_calculated(run):
    table = "| | Rival† |\n|---|---|\n| Slow upload | Killed after 30 seconds |"
    assert faults(run, table, "Upload threads = 3 * 10") == []
    assert "† From general knowledge" in run.record["closing_note"]
    assert "recalculation" not in deep("deliver", run.bundle.folder).stdout


def test_a_result_that_nothing_else_states_may_be_rounded_to_one_digit(run):
    calc = "Rise = 66,608 [S4:9] / 62,286 [S4:9] - 1"
    assert faults(run, "Sales went up 7%.", calc) == []
    assert faults(run, "Sales went up 8%.", calc) == [("error", "quantitative_uncited")]
    assert faults(run, "The rise was 6.9%.\n\n## Staff\n\nWages went up 7%.", calc) == [
        ("error", "quantitative_uncited")
    ]


def test_a_round_rate_in_a_formula_is_a_scenario_and_another_needs_its_source(run):
    assert faults(run, "A cut would save $75 million.", "Cut = $1.5 billion [S4:13] * 5%") == []
    assert ("error", "workings_input_uncited") in faults(
        run, "A cut would save $105 million.", "Cut = $1.5 billion [S4:13] * 7%"
    )


def test_a_setting_may_be_told_in_another_unit(run):
    block = "```\nLimitRequestBody 10485760\ntimeout_ms = 1800000\n```"
    assert faults(run, f"Uploads stop at 10 MiB, and jobs after 30 minutes.\n\n{block}") == []
    assert faults(run, f"Uploads stop at 20 MiB.\n\n{block}") == [("error", "quantitative_uncited")]


def test_the_appendix_cites_inputs_in_a_column_of_their_own(run):
    calc = "| $ million | 2025 |\n| Revenue [S4:9] | 66,608 |\nHalf = Revenue[2025] / 2"
    assert faults(run, "About half is at risk.", calc) == []
    appendix = run.bundle.read("appendix.md")
    assert "| Revenue | 66,608 | [[S4] p. 12][S4:9] |" in appendix
    assert "| Half | 33.3 billion | Revenue (2025) ÷ 2 |" in appendix


def test_years_in_a_row_are_the_pages_ordinal(run):
    run.add({"https://acme.example/news": "# News\n\nAcme marked its 65th consecutive year of dividend rises.\n"})
    assert faults(run, "Acme has raised its dividend for 65 years [S7:3].") == []
    assert faults(run, "Acme has raised its dividend for 56 years [S7:3].") != []


def test_a_pin_after_a_bracket_serves_the_figures_inside(run):
    calc = "Both = (66,608 + 62,286) [S4:9] / (3,502 + 3,017) [S4:10]"
    assert faults(run, "Revenue is 19.8 times gross profit.", calc) == []
    assert faults(run, "Revenue is 19.8 times gross profit.", calc.replace("62,286", "62,386")) != []


def test_a_result_under_another_name_may_be_the_input_of_a_table(run):
    table = "| $ million | 2025 |\n|---|---|\n| Set aside | {} |\n| Doubled | 6,000 |"
    calc = "Reserve = $1.5 billion [S4:13] * 2\nDoubled = Set aside * 2"
    assert faults(run, table.format("3,000"), calc) == []
    assert faults(run, table.format("3,100"), calc) != []


def test_two_cells_do_not_vouch_for_each_other(run):
    table = "| | 2025 |\n|---|---|\n| Plenty | 2,468 |\n| Few | 1,234 |"
    assert faults(run, table, "Half = Plenty / 2\nTwice = Few * 2") == [("error", "quantitative_uncited")] * 2


def test_a_price_from_memory_may_be_worked_on_as_an_assumption(run):
    table = "| | Unit price | Order |\n|---|---|---|\n| Old model | $1,949† | {} |"
    assert faults(run, table.format("$23,388"), "Order = Unit price * 12") == []
    assert faults(run, table.format("$23,838"), "Order = Unit price * 12") != []


def test_a_tables_scale_may_be_followed_by_a_remark(run):
    table = "| 亿美元（基准情景） | 2025 |\n|---|---|\n| 两年退税 | 30 |"
    assert faults(run, table, "两年退税 = $1.5 billion [S4:13] * 2") == []


@pytest.mark.parametrize("sentence", ["The older plan cost $77 (unverified).", "旧套餐每月 77 元（待核）。"])
def test_background_may_be_marked_in_words(run, sentence):
    assert faults(run, sentence) == []
    assert sentence in run.report and "†" not in run.report


def test_a_documents_number_is_no_amount(run):
    assert faults(run, "依据是国办发〔2018〕52号和115号文。") == []


def test_a_cell_may_round_its_result_to_thousands(run):
    table = "| | Rate (assumed) | Gain |\n|---|---|---|\n| Low | 3% | {} |"
    calc = "Goods = $156,250 (assumed)\nGain = Rate * Goods"
    assert faults(run, table.format("$5,000"), calc) == []
    assert faults(run, table.format("$4,000"), calc) != []


def test_assumptions_alone_make_no_appendix(run):
    assert faults(run, "The pilot has 200 cases.", "Pilot cases = 200 (assumed)") == []
    assert "appendix.md" not in run.report


def test_a_mark_in_a_heading_covers_that_section_alone(run):
    recalled = "### Older plans (unverified)\n\nThe first cost $77.\n\n| Plan | Price |\n|---|---|\n| Second | $88 |"
    assert faults(run, recalled) == []
    assert faults(run, f"{recalled}\n\n### Today\n\nSupport costs $99.") == [("error", "quantitative_uncited")]


def test_a_row_that_is_named_by_a_number_does_not_hide_that_number(run):
    table = "| List | Rate (assumed) |\n|---|---|\n| 3 | 25% |\n| 4 | 15% |"
    assert (
        faults(run, f"{table}\n\nA quarter of the refund is $375 million.", "Quarter = $1.5 billion [S4:13] * 3 / 12")
        == []
    )


def test_an_estimate_may_be_rounded_to_two_digits(run):
    calc = "Saving = $63 (assumed) * 12"
    assert faults(run, "The saving is $760.", calc) == []
    assert faults(run, "The saving is $780.", calc) != []


CHANGES = """| $ million | FY25 | FY24 | Change |
|---|---|---|---|
| Total revenue | 66,608 | 62,286 | {} |

Source: [S4:9]."""


@pytest.mark.parametrize("change, is_true", [("+6.9%", True), ("4,322", True), ("+7.9%", False), ("-6.5%", False)])
def test_a_column_of_changes_needs_no_formula(run, change, is_true):
    assert (faults(run, CHANGES.format(change)) == []) == is_true
    assert not is_true or "Total revenue (FY25) " in run.bundle.read("appendix.md")


def test_a_change_is_not_proved_by_a_wrong_cell(run):
    found = faults(run, CHANGES.replace("66,608", "68,515").format("+10.0%"))
    assert [severity for severity, _ in found] == ["error", "error"]


@pytest.mark.parametrize("formula", ["Gap", "Gap * 10000"])
@pytest.mark.parametrize("points, is_true", [("41", True), ("47", False)])
def test_a_difference_of_shares_may_be_given_in_basis_points(run, formula, points, is_true):
    gap = "(Gross margin[Acme 2025] - Gross margin[Acme 2024])"
    calc = f"{CALC}\nMargin gain = {formula.replace('Gap', gap)}"
    assert (faults(run, f"{TABLE}\nAcme's margin gain was {points} bp.", calc) == []) == is_true


def test_both_ends_of_a_range_are_in_basis_points(run):
    run.add({"https://bank.example/rates": "# Rates\n\nThe spread ranged from 105 bp to 135 bp.\n"})
    assert faults(run, "The spread ranged over 105–135 bp [S7:3].") == []
    assert faults(run, "The spread ranged over 115–135 bp [S7:3].") != []


def test_a_count_within_a_rows_label_is_not_in_millions(run):
    rows = "| Common stock | 9 | 9 |\n| Shares outstanding: 549,245,105 |  |  |\n| Capital | 6,691 | 6,429 |\n"
    run.add({"https://acme.example/equity.pdf": ACME.partition("| Total")[0] + rows})
    calc = "Dividend = $6 (assumed)\nDividend cost = Dividend * 549,245,105 [S7:10]"
    assert faults(run, "The dividend cost is $3.3 billion.", calc) == []


def test_a_heading_may_say_in_words_that_its_section_is_from_memory(run):
    assert faults(run, "### Since then (from memory)\n\nAcme cut its dividend to $0.70.") == []
    assert faults(run, "### Since then\n\nAcme cut its dividend to $0.70.") != []


@pytest.mark.parametrize(
    "text, is_covered",
    [
        ("From memory, Acme was sold. The price was $85 million.", True),
        ("These are from memory.\n\n- It was sold.\n- The price was $85 million.", True),
        ("以下凭记忆。\n\n| 公司 | 价格 |\n|---|---|\n| 云舟 | 85 万元 |", True),
        ("| Deal, from memory | Price |\n|---|---|\n| Acme | $85 million |", True),
        ("The price was $85 million. The date is from memory.", False),
        ("That is from memory.\n\nThe price was $85 million.", False),
        ("Pages are served from memory in 85 ms.", False),
        ("Items marked † are from memory. The price was $85 million.", False),
    ],
)
def test_words_may_say_what_is_from_memory(run, text, is_covered):
    assert (faults(run, text) == []) == is_covered


def test_a_midpoint_keeps_its_value_beside_the_figure_that_rounds_to_it(run):
    run.add({"https://acme.example/outlook": "# Outlook\n\nSales will be $10.95 billion to $11.05 billion.\n"})
    rows = "| $ million | Low | Mid |\n|---|---|---|\n| Sales [S7:3] | 10,950 | 11,000 |\n| Half | 5,475 | {} |"
    assert faults(run, rows.format("5,500"), "Half = Sales / 2") == []
    assert faults(run, rows.format("5,475"), "Half = Sales / 2") != []


def test_a_column_may_be_named_like_a_source(run):
    rows = "| $ million | Q3 | Q4 |\n|---|---|---|\n| Revenue [S4:9] | 62,286 | 66,608 |\n\nIt rose $4,322 million."
    assert faults(run, rows, "Rise = Revenue[Q4] - Revenue[Q3]") == []


def test_a_figure_that_a_source_gives_is_not_doubted_for_a_like_result(run):
    run.add({"https://acme.example/tickets": "# Tickets\n\nAverage ticket rose 1.6%.\n"})
    text = f"{TABLE}\nAverage ticket rose 1.6% [S7:3].\n\nAsk why ticket growth rose 1.6%."
    assert faults(run, text, CALC) == []


def test_an_assumed_value_is_not_taken_for_the_row_that_it_labels(run):
    rows = "| Share | Pay |\n|---|---|\n| 25% (assumed) | $100,000 |\n\nThe rest is $300,000."
    calc = "Budget = $400,000 (assumed)\nPart = 25% (assumed)\nPaid = Budget * Part\nRest = Budget - Paid"
    assert faults(run, rows, calc) == []


@pytest.mark.parametrize("text, is_true", [("It costs $49 per month.", True), ("It costs $59 per month.", False)])
def test_a_pin_on_a_name_serves_the_results_that_follow_it(run, text, is_true):
    assert (faults(run, f"[Acme's list][S1:2] is short. {text}") == []) == is_true


@pytest.mark.parametrize("amount, is_true", [("$63.1 billion", True), ("$63.4 billion", False)])
def test_a_formula_may_give_an_earlier_result_by_its_amount(run, amount, is_true):
    calc = f"{CALC}\nCost = Revenue - Gross profit\nHalf = {amount} / 2"
    assert (faults(run, TABLE, calc) == []) == is_true


def test_a_change_of_unit_is_not_shown_as_a_share(run):
    assert faults(run, "It is quick.", "Limit = 580 (assumed)\nSeconds = Limit / 1000") == []
    assert "| Seconds | 0.58 |" in run.bundle.read("appendix.md")
