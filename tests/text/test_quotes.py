import pytest

from deep_research.text.quotes import quote_on_page

PAGE = """The **Pro** plan costs <b>$49</b> per
month &amp; includes [500 GB](https://acme.example/gb). Uptime was 99.2%.
专业版（Ｐｒｏ）：每月 ４９ 元
| Team | 5 | 50 |
<script>var hidden = "free for ever";</script>"""


@pytest.mark.parametrize(
    "quote",
    [
        "The Pro plan costs $49 per month & includes 500 GB.",
        "the pro plan … includes 500 GB",
        "专业版(Pro):每月49元",
        "Team | 5 | 50",
    ],
)
def test_spacing_width_and_markup_do_not_matter(quote):
    assert quote_on_page(quote, PAGE)


@pytest.mark.parametrize(
    "quote",
    [
        "The Pro plan costs $4",
        "The Pro plan costs €49",
        "Uptime was 99",
        "Uptime was 992%",
        "Uptime was -99.2%",
        "9.2%",
        "Team 550",
        "includes 500 GB ... The Pro plan",
        "free for ever",
        "...",
        "",
    ],
)
def test_other_words_or_figures_are_not_the_quote(quote):
    assert not quote_on_page(quote, PAGE)
