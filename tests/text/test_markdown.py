"""The block scanner, with markdown-it-py as the oracle, and inline text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from deep_research.text.citations import find_citations
from deep_research.text.markdown import scan
from deep_research.text.plain import counted_characters, escape_markdown, plain_text
from support import SHARED_DATA, needs_shared_data

ORACLE = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
KINDS = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "tr_open": "row",
    "fence": "code",
    "code_block": "code",
    "hr": "rule",
}
STARTS = ["", "", "", "> ", "- ", "  ", "    ", "1. ", "2) ", "  - ", "> - "]
BODIES = ["text", "more text", "", "", "# One", "## Two ##", "#none", "```", "~~~", "---", "===", "***"]
LINES = st.lists(
    st.tuples(st.sampled_from(STARTS), st.sampled_from(BODIES))
    .filter(lambda line: line[1] or not line[0])
    .map("".join),
    max_size=8,
)


def ours(text):
    return [(block.kind, block.line, block.level, block.quoted) for block in scan(text) if block.kind != "definition"]


def oracles(text):
    blocks, quotes = [], 0
    for token in ORACLE.parse(text):
        quotes += token.nesting * token.type.startswith("blockquote")
        if token.type in KINDS:
            level = int(token.tag[1]) if token.type == "heading_open" else 0
            blocks.append((KINDS[token.type], token.map[0] + 1, level, quotes > 0))
    return blocks


@settings(max_examples=300)
@given(LINES)
def test_blocks_are_those_of_commonmark(lines):
    text = "\n".join(["Start", "", *lines, ""])
    assert ours(text) == oracles(text)


@needs_shared_data
def test_real_reports_are_read_as_commonmark_reads_them():
    for path in sorted((SHARED_DATA / "reports").glob("*-*.md")):
        # The blank line keeps front matter, which CommonMark does not know, from being read as such.
        text = "\n" + path.read_text(encoding="utf-8")
        assert ours(text) == oracles(text), path.name


def test_tables():
    blocks = scan("Before\na | b\n:-|-:\n| `x` | 1 \\| 2 | extra |\n\n| no | dashes |\n| at | all |")
    assert [(block.line, block.table, block.cells) for block in blocks[1:]] == [
        (2, 2, ("a", "b")),
        (4, 2, ("`x`", "1 | 2", "extra")),
        (6, 6, ("no", "dashes")),
        (7, 6, ("at", "all")),
    ]


def test_comments_end_where_they_end_and_an_endless_one_is_text():
    blocks = scan("<!-- a\n\n# b --> seen\r\n\r\n<!-- never closed\n# Heading")
    assert [(block.kind, block.line, block.end_line) for block in blocks] == [
        ("comment", 1, 3),
        ("paragraph", 3, 3),
        ("paragraph", 5, 5),
        ("heading", 6, 6),
    ]


def test_nesting_past_the_limit_is_text():
    (block,) = scan(">" * 5000 + " deep")
    assert block.text.endswith("> deep")


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("**Bold**, _slanted_ and ~~struck~~", "Bold, slanted and struck"),
        ("***both*** and **a *b* c**", "both and a b c"),
        ("snake_case_name, 2 * 3 and 4*5*6", "snake_case_name, 2 * 3 and 4*5*6"),
        ('[a [b] c](https://x.example/a_(b) "title") ![alt](p.png)', "a [b] c alt"),
        ("`**kept**` <!-- gone --> &amp; \\*", "**kept** & *"),
        ("10<sup>6</sup><br>a < b, List<String>", "10⁶ a < b, List<String>"),
        ("**价格：**很\n低 and\nlow", "价格：很低 and low"),
    ],
)
def test_plain_text(written, seen):
    assert plain_text(written) == seen


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*"#>-+=*_~|`[]()<>\\!&{.1a ", "[S1]", "【S1】", "&amp;", "<!--", "-->", "1. "])).map(
        "".join
    )
)
def test_escaped_text_stays_text(text):
    text = " ".join(text.split())
    escaped = escape_markdown(text)
    assert plain_text(escaped) == text
    assert find_citations(escaped, ["S1"]) == []
    assert [block.kind for block in scan(escaped)] == ["paragraph"] * bool(text)
    assert {child.type for token in ORACLE.parse(escaped) for child in token.children or ()} <= {"text"}


def test_counted_characters_leave_out_urls():
    assert counted_characters("见 https://a.example/b，其中 a_b 12!") == 7
