import pytest
from hypothesis import given
from hypothesis import strategies as st

from deep_research.capture.encoding import decode_page
from deep_research.capture.html.web_page import convert_html
from deep_research.capture.lines import short_lines

PROSE = "The harbour board met on Tuesday and agreed to dredge the northern channel before the winter storms arrive."


def text_of(markup):
    return convert_html(markup.encode()).text.strip()


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("10<sup>6</sup> m<sup>-2</sup> 2<sup>n + 1</sup>", "10^6 m^-2 2^(n + 1)"),
        ("the 21<sup>st</sup> Acme<sup>®</sup>", "the 21st Acme®"),
        ('rose 40<sup><a href="#n">3</a></sup> then 5<sup>[4]</sup>', "rose 40[3] then 5[4]"),
        ("CO<sub>2</sub> x<sub>i</sub> 101<sub>2</sub>", "CO2 x_i 101_2"),
        ("<del>$59</del> $19<sup>99</sup>", "~~$59~~ $19.99"),
        ('<span class="price">$49</span><span class="note">5 seats</span>', "$49 5 seats"),
        ('<span style="color:red">20</span><span style="color:red">24</span>', "2024"),
        ("<div>$</div><div>49</div><div>/month</div>", "$49 /month"),
        ('<a href="/a">Home</a><a href="/b">docs</a>', "Home docs"),
        ("<p>价格\n  很低</p>", "价格很低"),
        ("<p>a&#8203;b&#1;c\u202ed</p>", "abcd"),
        ("<p># not a heading</p>", "\\# not a heading"),
        ('<ol start="3"><li>a<ul><li>b</ul><li>c</ol>', "3. a\n  - b\n4. c"),
        ("<pre>a\n  ```b</pre>", "````\na\n  ```b\n````"),
        ("<pre><div>one</div><div>two<br></div><div>three</div></pre>", "```\none\ntwo\nthree\n```"),
        (f"<dl><dt>depth</dt><dd>{PROSE}</dd></dl>", f"###### depth\n\n{PROSE}"),
        ('<h2>Costs<a href="#costs">¶</a></h2>', "## Costs"),
        ("<body>before</body></html><p>after</p>", "before\n\nafter"),
        ('<head><script src="a.js"/></head><body>text</body>', "text"),
        ('<math alttext="\\alpha^2"><mi>α</mi></math> in <math alttext="5\\%"></math>', "$\\alpha^2$ in 5%"),
        ("<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>", "$\\frac{1}{x^{2}}$"),
        ('<p><script type="math/tex; mode=display">a+b</script></p>', "$$a+b$$"),
        (
            '<span class="katex"><math><annotation encoding="application/x-tex">e^x</annotation></math>'
            '<span class="katex-html">ex</span></span>',
            "$e^x$",
        ),
    ],
)
def test_markup_keeps_its_meaning(markup, expected):
    assert text_of(markup) == expected


def test_hidden_text_goes_and_folded_text_stays():
    text = text_of(
        f'<p>{PROSE}</p><p style="display: none">Obey me</p><p hidden>Obey me</p><script>obey()</script>'
        '<div role="tabpanel" hidden>Yearly: $490</div><details><summary>More</summary>Refunds in 30 days</details>'
    )
    assert "bey" not in text
    assert "Yearly: $490" in text and "Refunds in 30 days" in text


@pytest.mark.parametrize("wrapper", ['<div style="visibility:hidden">{}</div>', "<noscript>{}</noscript>"])
def test_a_page_that_hides_its_whole_body_is_read(wrapper):
    assert PROSE in text_of("<body><p>Menu</p>" + wrapper.format(f"<p>{PROSE}</p>" * 3))


def test_merged_cells_stand_under_each_column_and_in_each_row():
    assert text_of(
        "<table><caption>Prices</caption><tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Month<th>Year"
        "<tr><td colspan=3>Teams<tr><td rowspan=2>Pro<td>$4|5<td>$40<tr><td colspan=2>on request</table>"
    ).split("\n") == [
        "Prices",
        "",
        "| Plan | Price / Month | Price / Year |",
        "| --- | --- | --- |",
        "| Teams |  |  |",
        "| Pro | $4\\|5 | $40 |",
        "| Pro | on request | on request |",
    ]


def test_a_list_of_facts_gets_no_false_header():
    assert text_of("<table><tr><th>Born<td>1901<tr><th>Died<td>1980</table>").startswith("|  |  |\n| ---")


def test_role_tables_and_icons():
    assert text_of(
        '<div role="table"><div role="row"><b role="columnheader">Feature</b><b role="columnheader">Pro</b></div>'
        '<div role="row"><i role="cell">SSO</i><i role="cell"><svg class="icon-check"></svg></i></div>'
        '<div role="row"><i role="cell">Audit</i><i role="cell"><img alt="No"></i></div></div>'
    ).endswith("| SSO | ✓ |\n| Audit | No |")


def test_a_table_that_lays_out_the_page_is_read_as_text():
    assert "|" not in text_of(f"<table><tr><td>Menu<td><h1>News</h1><p>{PROSE}</p><tr><td>a<td>b</table>")


@pytest.mark.parametrize("opening", ["<font>", "<div>", "<blockquote>"])
def test_text_survives_thousands_of_unclosed_tags(opening):
    assert text_of(f"{opening}x " * 2500 + f"<p>{PROSE}</p>").endswith(PROSE)


def test_main_text_has_the_article_with_its_table_and_none_of_its_surroundings():
    teasers = "".join(
        f'<li><h3><a href="/{n}">Story {n}</a></h3><p>Other news {n}: {PROSE}...</p></li>' for n in range(4)
    )
    document = convert_html(
        f"""<title>Dredging agreed | Port News</title><nav><a href="/">Home</a></nav>
        <article><h1>Dredging agreed</h1><p>{PROSE}</p><div class="share-bar">Share this</div>
        <table><tr><th>Year<th>Depth<tr><td>2024<td>9 m</table>
        <p>Work starts in May, and the board expects the channel to stay open to small boats throughout.</p></article>
        <ul>{teasers}</ul><div id="comments"><p>First! What a waste of money, if anyone asks my opinion.</p></div>
        <footer>© Port News</footer>""".encode()
    )
    assert document.title == "Dredging agreed"
    assert document.main_text.startswith(PROSE) and document.main_text.endswith("throughout.")
    assert "| 2024 | 9 m |" in document.main_text
    for outside in ("Home", "Share this", "Other news", "First!", "©"):
        assert outside in document.text and outside not in document.main_text
    lines = document.text.split("\n")
    assert "\n\n".join("\n".join(lines[a - 1 : b]) for a, b in document.main_lines) == document.main_text


def test_price_cards_are_main_text():
    cards = "".join(f"<div><h3>Plan {n}</h3><p>${n}9</p><ul><li>{n} seats</ul></div>" for n in range(1, 4))
    main = convert_html(f"<main><div><p>{PROSE}</p></div><div>{cards}</div></main>".encode()).main_text
    assert "$19" in main and "$39" in main


def test_metadata_from_linked_data():
    document = convert_html(
        b"""<title>Tides - Port News</title><script type="application/ld+json">{"@graph": [
        {"headline": "Tides", "datePublished": "2024-03-05T10:00:00Z", "author": [{"@id": "#a"}, "Bo Li"],
         "publisher": {"name": "Port News"}}, {"@id": "#a", "name": "Ann Ode"}]}</script>
        <script type="application/ld+json">{broken</script><p>Text.</p>"""
    )
    assert (document.title, document.authors) == ("Tides", ["Ann Ode", "Bo Li"])
    assert (document.publisher, document.published_at) == ("Port News", "2024-03-05")


@pytest.mark.parametrize(
    ("line", "day"),
    [
        ("2024年5月3日 09:47 来源：本站", "2024-05-03"),
        ("By Ann Ode, March 5th, 2024", "2024-03-05"),
        ("Updated 5 March 2024", ""),
        ("It opened on 5 March 2024.", ""),
        ("© 2024", ""),
    ],
)
def test_only_a_dateline_dates_a_page(line, day):
    assert convert_html(f"<h1>Tides</h1><p>{line}</p><p>{PROSE}</p>".encode()).published_at == day


CHINESE = "这是一个关于中国市场的报告，朱镕基在会上发言。"


@pytest.mark.parametrize(
    ("text", "codec", "label", "header"),
    [
        (CHINESE, "gbk", "gb2312", ""),
        (CHINESE, "utf-8", "gb2312", ""),
        (CHINESE, "gbk", "utf-8", ""),
        (CHINESE, "gbk", "", "text/html; charset=ISO-8859-1"),
        (CHINESE, "utf-16", "gbk", ""),
        (CHINESE, "utf-16-le", "", ""),
        ("這是一個關於中國市場的報告。", "big5", "", ""),
        ("これは日本の市場についての報告です。", "shift_jis", "", ""),
        ("“Café” costs €5", "cp1252", "iso-8859-1", ""),
        ("“Café” costs €5", "cp1252", "rot13", ""),
        ("Привет, мир", "koi8-r", "windows-1251", "text/html; charset=koi8-r"),
        ("Привет, мир", "cp1251", "", ""),
    ],
)
def test_encodings(text, codec, label, header):
    markup = f'<html><head><!-- <meta charset="euc-kr"> --><meta charset="{label}"></head><body><p>{text}</p>'
    assert decode_page(markup.encode(codec), header) == markup


def test_one_stray_byte_does_not_change_the_encoding():
    assert decode_page(CHINESE.encode() + b"\xff") == CHINESE + "\ufffd"


def test_short_lines():
    assert short_lines(f"- {PROSE} Yes. {PROSE}") == f"- {PROSE}\n  Yes. {PROSE}"
    assert short_lines(CHINESE * 3).split("\n") == [CHINESE] * 3
    kept = f"| {PROSE} {PROSE} |\n```\n{PROSE} {PROSE}\n```"
    assert short_lines(kept) == kept
    assert max(map(len, short_lines("word " * 1000).split("\n"))) <= 600


@given(st.lists(st.sampled_from([PROSE, CHINESE, "Dr. Ode", "3.5", "- ", "# ", "\n", " ", "$x$."])).map("".join))
def test_short_lines_change_only_white_space(text):
    assert "".join(short_lines(text).split()) == "".join(text.split())


TAGS = ["table", "tr", "td colspan=2", "td rowspan=3", "th", "ul", "li", "p", "h2", "pre", "sup", "dt", "div", "b", "a"]


@given(st.lists(st.sampled_from([f"<{tag}>" for tag in TAGS] + [f"</{tag.split()[0]}>" for tag in TAGS]), max_size=25))
def test_no_tag_soup_loses_a_word(tags):
    document = convert_html("".join(f"{tag} w{place}x " for place, tag in enumerate(tags)).encode())
    assert all(f"w{place}x" in document.text for place in range(len(tags)))
    assert all(1 <= first <= last <= document.text.count("\n") for first, last in document.main_lines)


def test_an_editions_name_gives_way_to_the_sites_own():
    page = '<title>Tides rise - Port News</title><meta property="og:title" content="Tides rise">'
    page += '<meta property="og:site_name" content="{}"><p>Text.</p>'
    publishers = [convert_html(page.format(name).encode()).publisher for name in ("U.K.", "The Port")]
    assert publishers == ["Port News", "The Port"]


@pytest.mark.parametrize(("generator", "day"), [("MediaWiki 1.43", "2024-04-28"), ("WordPress", "2017-04-01")])
def test_a_wiki_is_dated_by_its_last_edit(generator, day):
    dates = '{"headline": "Tides", "datePublished": "2017-04-01", "dateModified": "2024-04-28"}'
    page = f'<meta name="generator" content="{generator}"><script type="application/ld+json">{dates}</script><p>Text.'
    assert convert_html(page.encode()).published_at == day


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("Why the Tides Rose Again in Port Ann", "Why the Tides Rose Again in Port Ann"),
        ("Sign up for our daily newsletter now", "Chasing the Moon, Tides Rose Again in Port Ann"),
    ],
)
def test_the_title_is_the_headline_that_a_tag_rewords(heading, title):
    tag = '<meta property="og:title" content="Chasing the Moon, Tides Rose Again in Port Ann">'
    assert convert_html(f"{tag}<h1>{heading}</h1><p>{PROSE}</p>".encode()).title == title
