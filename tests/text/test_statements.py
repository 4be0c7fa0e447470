"""Sentences, citation markers, the scope of a citation, and addresses."""

import pytest

from deep_research.text.citations import find_citations
from deep_research.text.sentences import sentence_spans
from deep_research.text.statements import statements
from deep_research.text.urls import canonical_url, page_key, site_of

IDS = ["S1", "S2", "S3", "Q1"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Li paid $1.5 in the U.S. last year.", " It rose."],
        ["See Fig. 3, e.g. Table 2, in Li et al. (2020).", " J. Smith agrees."],
        ["It cost $1.2B.", " iPhone sales fell."],
        ["It rose. [S1]", " It fell.[S2][S3]", ' "Why?"', " Nobody\nknows."],
        ["It rose.", " [The page](https://a.example/x.html?a=1) says `a. B` twice."],
        ["价格是 4.5 元。[S1]", "他说：“很贵！”", "是吗？"],
        ["No stop", "\n\nAnother paragraph"],
    ],
)
def test_sentences(sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == [sentence.strip() for sentence in sentences]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("[S1][S2]", ["S1", "S2"]),
        ("[S1; S3] ［S2］ 【S1、S2】", ["S1", "S3", "S2", "S1", "S2"]),
        ("[S1–S3] [S2:12-14] [[S1]](https://a.example)", ["S1", "S2", "S3", "S2", "S1"]),
        ("[S404] [Q7]", ["S404", "Q7"]),
        ("[NOTE] [GPT-4] [RFC9110] [See S1 there] \\[S1\\] `[S1]` <!-- [S1] -->", []),
    ],
)
def test_citation_markers(text, ids):
    assert [name for marker in find_citations(text, IDS) for name in marker.ids] == ids


def test_a_marker_knows_its_span_and_link():
    text = "Cheap [S1](https://a.example/b_(c))."
    (marker,) = find_citations(text, IDS)
    assert (text[: marker.start], text[marker.end :], marker.url) == ("Cheap ", ".", "https://a.example/b_(c)")


def scopes(markdown):
    return {statement.text: statement.citations for statement in statements(markdown, IDS)}


def test_a_sentence_rests_on_the_next_citation_in_its_paragraph_item_or_quote():
    assert scopes("One. Two [S1]. Three.\n\n- Four\n  - Five [S2]\n- Six\n\n> Seven.\n>\n> Eight [S3]") == {
        **{"One.": ("S1",), "Two.": ("S1",), "Three.": (), "Four": ("S2",), "Five": ("S2",), "Six": ()},
        **{"Seven.": ("S3",), "Eight": ("S3",)},
    }


def test_a_cell_rests_on_its_own_then_its_rows_then_its_columns():
    found = scopes("| Name | Price | Speed |\n|-|-|-|\n| a [S1] | b | c [S2] |\n| d | e | f |")
    assert [found[cell] for cell in "bcef"] == [("S1", "S2"), ("S2",), (), ("S2",)]


def test_a_header_rests_on_its_column():
    found = scopes("| Name | Held for 200 ms |\n|-|-|\n| a | b [S2] |")
    assert (found["Name"], found["Held for 200 ms"]) == ((), ("S2",))


def test_rows_of_one_group_are_told_apart_by_their_second_cell():
    table = (
        "| System | Setting | Default |\n|-|-|-|\n| Tern | lock | off |\n| Tern | idle | off |\n| Auk | wait | off |"
    )
    labels = [cell.row_label for cell in statements(table, IDS) if cell.text == "off"]
    assert labels == ["Tern lock", "Tern idle", "Auk"]


def test_statements_know_their_place():
    markdown = "# Top\n\n## Part\n\nOne is\nwrapped. Two has `42` [S1].\n\n| | Price |\n|-|-|\n| Tern | 4 |"
    *_, first, second, _, _, cell = statements(markdown, IDS)
    assert (first.line, first.end_line, second.line, second.headings) == (5, 6, 6, ("# Top", "## Part"))
    assert (second.text, second.prose) == ("Two has 42.", "Two has ….")
    assert (cell.row_label, cell.column_label, cell.line) == ("Tern", "Price", 10)


def test_addresses():
    assert canonical_url("HTTPS://me@A.example:443/x/?b=2&utm_id=1&a=1#top") == "https://a.example/x?a=1&b=2"
    assert canonical_url("https://a.example/#/one") != canonical_url("https://a.example/#/two")
    assert canonical_url("http://[bad") == "http://[bad"
    assert page_key("http://www.a.example/x/index.html?gclid=1") == page_key("https://a.example/x")
    urls = [
        "https://docs.a.example/x",
        "https://www.a.co.uk",
        "https://me.github.io/x",
        "http://127.0.0.1:81/",
        "file:///x",
    ]
    assert [site_of(url) for url in urls] == ["a.example", "a.co.uk", "me.github.io", "127.0.0.1", ""]
