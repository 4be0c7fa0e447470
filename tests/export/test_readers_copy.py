"""report.md, which a reply names: clean as raw text, with every citation still a link."""

import re

import pytest
from markdown_it import MarkdownIt

from deep_research.gate.validate import validate_bundle
from loop_kit import Run
from support import deep

FILING = "# Acme\n\n## Page 4\n\nAcme sold 1,250 units.\n\n## Page 9\n\nAcme employs 340 people.\n"
BASE = "# Acme {Q1,Q2}\n\nIt costs $49 per month [S1:2]. It reached 99.2% uptime [S2:2].\n\n"


@pytest.fixture
def run(tmp_path):
    run = Run(tmp_path / "bundle", cite="numbers")
    run.add({"https://acme.example/a.pdf": FILING, "https://acme.example/b.pdf": FILING.replace("Acme", "Bolt")})
    run.note(sources={"S4": "as: Acme", "S5": "as: Bolt"}, counter={"queries": ["acme outages"], "changed": []})
    return run


def delivered(run, text, reply="Take it."):
    deep("write", run.bundle.folder, stdin=text)
    said = deep("deliver", run.bundle.folder, "--reply", "-", stdin=reply).stdout
    return run.bundle.read(said.strip().rpartition("/")[2].rpartition("\\")[2]), said


def links(markdown):
    return re.findall(r'<a href="([^"]*)">([^<]*)</a>', MarkdownIt().render(markdown))


def test_the_reply_names_a_copy_without_pins_or_comments(run):
    copy, said = delivered(run, BASE)
    assert said.strip().endswith(str(run.bundle.path("report.md")))
    assert "per month [[1]]. It reached" in copy and not re.search(r"S\d:|<!--", copy)
    assert links(copy)[:2] == [("https://acme.example/pricing", "1"), ("https://lab.example/test", "2")]
    assert validate_bundle(run.bundle.folder)["findings"] == []


def test_each_page_of_a_citation_opens_itself_in_its_own_file(run):
    sold = "{} sold 1,250 units and employs 340 people [{}:5,9].\n\n"
    copy, _ = delivered(run, BASE + sold.format("Acme", "S4") + sold.format("Bolt", "S5"))
    assert "people ([Acme pp. 4], [9])." in copy
    for text in (copy, run.report):
        pages = [address.rpartition("/")[2] for address, _ in links(text) if "#page" in address]
        assert pages == ["a.pdf#page=4", "a.pdf#page=9", "b.pdf#page=4", "b.pdf#page=9"]
    assert "[S4:5,9]" in run.bundle.read("versions/001.md")
    hashes = run.bundle.candidate_hashes()
    deep("check", run.bundle.folder)
    assert run.bundle.candidate_hashes() == hashes


def test_the_authors_links_code_and_comments_are_kept(run):
    own = "See [the guide][a].\n\n<!-- mine -->\n\n```\n[x][S1:2] †\n<!-- chart: bar -->\n```\n\n[a]: https://own.example/\n"
    copy, _ = delivered(run, "# Acme {Q1,Q2}\n\nIt [costs $49 per month][S1:2] and is [mostly up][S2:2].\n\n" + own)
    assert own in copy
    assert [(address.partition("#")[0], words) for address, words in links(copy)[:3]] == [
        ("https://acme.example/pricing", "costs $49 per month"),
        ("https://lab.example/test", "mostly up"),
        ("https://own.example/", "the guide"),
    ]


def test_the_first_dagger_says_what_it_means(run):
    copy, said = delivered(run, BASE + "Rivals charge $85†. They add $15†.\n", "Rivals charge $85†.")
    assert "$85†. They add $15†.\n\n*† From memory, not verified.*\n" in copy and "general knowledge" not in copy
    assert "$85†.\n\n*† From memory, not verified.*\n" in said


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("From memory, rivals charge $85†.", "From memory, rivals charge $85.\n"),
        ("1. Pay $85†.\n\n2. Then leave.", "2. Then leave.\n\n*† From memory"),
        (
            "## So\n\nBuy.\n\n## Rivals\n\nThey charge (unverified):\n\n| A | B |\n|---|---|\n| Bolt | $85† |",
            "| Bolt | $85 |\n",
        ),
        ("Items marked † are from memory.\n\nFrom memory, rivals charge $85†.", "charge $85†.\n\n## Sources"),
    ],
)
def test_a_dagger_is_explained_once_or_left_to_the_words(run, written, read):
    copy, _ = delivered(run, f"{BASE}{written}\n")
    assert read in copy and ("*† From" in copy) == ("*† From" in read)


def test_a_source_line_has_no_brackets(run):
    copy, _ = delivered(run, BASE + "| Firm | Units |\n|---|---|\n| Acme | 1,250 |\n\nSource: [S4:5].\n")
    assert "Source: [Acme p. 4].\n" in copy


def test_a_nameless_link_is_left_out_where_its_source_is_linked_already(run):
    text = "# Acme {Q1,Q2}\n\n[The list][S1:3] is short. It gives $49 per month [S1:2].\n\n[A lab][S2:2] tried it. "
    copy, _ = delivered(run, text + "It costs $49 per month [S1:2].\n")
    assert "It gives $49 per month.\n" in copy and "It costs $49 per month [(source)]" in copy


def test_what_the_search_did_not_find_stays_in_the_record(run):
    run.note(unknowns=[{"for": "Q2", "what": "Uptime in Asia", "checked": ["S1"], "measure": "Ask Acme"}])
    copy, said = delivered(run, BASE)
    assert "## Limits of the search\n\n- Not found: Uptime in Asia. To find out: Ask Acme." in run.report
    assert "Asia" not in copy + said and "Limits" not in copy and "\n## Sources\n" in copy


@pytest.mark.parametrize(("words", "is_listed"), [("0", True), ("300", False)])
def test_a_long_list_that_repeats_the_links_gives_way_to_a_length(run, words, is_listed):
    run.add({f"https://site{n}.example/": f"# Site {n}\n\nIt is liked.\n" for n in range(6, 13)})
    liked = " ".join(f"[A user][S{n}:3] likes it." for n in range(6, 13))
    text = f"# Acme {{Q1,Q2}}\n\nIt [costs $49 per month][S1:2] and is [mostly up][S2:2].\n\n{liked}\n"
    deep("write", run.bundle.folder, "--words", words, stdin=text)
    copy, _ = delivered(run, text)
    assert ("- [Site 7]" in copy) == is_listed and "- [Site 7]" in run.report
    assert "were checked against their sources" in copy and len(links(copy)) >= 9


def test_a_citation_after_the_stop_moves_inside_its_sentence(run):
    copy, _ = delivered(run, BASE + "Acme sold 1,250 units.[S4:5] Billing is monthly. [S1:3]\n")
    assert "units ([Acme p. 4]). Billing is monthly [[1]].\n" in copy


def test_pages_after_the_stop_belong_to_the_sentence_before(run):
    delivered(run, BASE + "Acme sold 1,250 units and employs 340 people. [S4:5,9] It costs $49 per month [S1:2].\n")
    assert "1,250" in run.report and validate_bundle(run.bundle.folder)["findings"] == []


def test_a_chart_is_drawn(run):
    table = "| Firm | Uptime |\n|---|---|\n| Acme | 99.2% [S2:2] |\n| Borealis | 97.4% [S2:3] |\n"
    copy, _ = delivered(run, f"{BASE}<!-- chart: bar -->\n{table}")
    assert re.search(r"Borealis █+ 97.4%\n```\n\n\| Firm", copy) and "<!--" not in copy


def test_a_copy_that_the_user_edited_is_left_alone(run):
    copy, _ = delivered(run, BASE)
    run.bundle.write("report.md", copy + "My own note.\n")
    newer, said = delivered(run, BASE + "It is steady.\n")
    assert said.strip().endswith("report-2.md") and "It is steady." in newer
    assert run.bundle.read("report.md").endswith("My own note.\n")


@pytest.mark.parametrize("command", ["check", "deliver"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_copy_follows_an_edit_by_hand(run, command, encoding):
    delivered(run, BASE)
    edited = run.report.replace("It reached", "In a test it reached", 1).replace("\n", "\r\n")
    run.bundle.path("final_report.md").write_bytes(edited.encode(encoding))
    deep(command, run.bundle.folder)
    assert "S2:" not in run.bundle.read("report.md")
    assert "In a test it reached" in run.bundle.read("report.md")
