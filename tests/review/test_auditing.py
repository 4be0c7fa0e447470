import csv
import json

import pytest

from deep_research.bundle.store import REPORT, REVIEW, Bundle
from deep_research.review.audit import audit_report
from review.review_kit import label, review
from support import Reply, deep

FACTS = "The Team plan costs $49 per month. It includes 20 million messages. Sales rose 12% last year."
FILLER = "The service is run by a small company, which publishes its prices and limits on this page for all. " * 6
PAGE = f"<html><title>Plans</title><body><article><h1>Plans</h1><p>{FACTS}</p><p>{FILLER}</p></article></body></html>"


def table(bundle):
    with bundle.path("audit.csv").open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_an_audit_sorts_figures_links_and_uncited_claims(site, tmp_path):
    urls = [site.serve("/plans", PAGE), f"{site.url}/gone", site.serve("/busy", Reply("No", 403))]
    body = "The Team plan costs $49 per month [1]. It includes 35 million messages [1]. It has 800 users [2].\n\n"
    body += "Profit was $7 million [1][3]. It won 300 awards [4].\n\n=SUM(1) of the market is worth $3 billion.\n"
    path = tmp_path / "theirs.md"
    path.write_text(body + "\nSources:\n" + "".join(f"[{n}] {url}\n" for n, url in enumerate(urls, 1)))
    told = json.loads(deep("audit", path, "--out", tmp_path / "out", "--json").stdout)
    assert told["counts"] == {
        "claims": 6,
        "figures_confirmed": 1,
        "figures_not_on_page": 1,
        "figures_doubtful": 0,
        "figures_not_checked": 2,
        "pages_read": 1,
        "dead_links": 1,
        "pages_not_read": 1,
        "claims_without_citation": 1,
        "citations_without_address": 1,
    }
    bundle = Bundle.open(told["bundle"])
    assert label(bundle) == "complete_draft"
    assert "35 million` (not on the page)" in bundle.read(REPORT)
    assert "$49" in table(bundle)[0]["passage"]
    assert table(bundle)[-1]["claim"].startswith("'=SUM")

    site.serve("/busy", PAGE.replace(FACTS, "Profit was $7 million."))
    assert "Line 1: 35 million" in deep("audit", path, "--out", tmp_path / "out").stdout
    assert bundle.record()["audit"]["counts"]["figures_confirmed"] == 2
    assert [request.path for request in site.requests].count("/plans") == 1


@pytest.mark.parametrize(
    "files",
    [
        {"1.txt": FACTS},
        {"vendor.example_docs_plans.html": PAGE},
        {"vendor.example/docs/plans/index.html": PAGE},
        {"x.md": f"URL: https://vendor.example/docs/plans\n\n{FACTS}"},
        {
            "x.html": PAGE.replace(
                "<title>", '<link href="http://www.vendor.example/docs/plans/" rel="canonical"><title>'
            )
        },
        {"x.txt": FACTS, "urls.json": '{"https://vendor.example/docs/plans": "x.txt"}'},
    ],
)
def test_saved_pages_are_matched_and_a_missing_one_leaves_it_partial(tmp_path, files):
    for name, text in (files | {"stray.txt": "Something else."}).items():
        (tmp_path / "pages" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pages" / name).write_text(text)
    report = "团队版每月收费 49 美元[1]。另有 300 家客户[2]。\n\n参考文献：\n"
    report += "[1] https://vendor.example/docs/plans\n[2] https://other.example/news\n"
    audit = audit_report("报告.md", report, tmp_path / "out", tmp_path / "pages")
    counts = audit.record["audit"]["counts"]
    assert (counts["figures_confirmed"], counts["pages_not_read"], audit.unused_files) == (1, 1, ["stray.txt"])
    assert label(audit.bundle) == "partial"
    assert "已核到的数字" in audit.bundle.read(REPORT)


def test_a_review_settles_the_claims_and_gives_the_audit_no_label(site, tmp_path):
    url = site.serve("/plans", PAGE)
    report = (
        f"The Team plan costs $49 per month ([a]({url})). Marlin already offers exactly-once delivery ([a]({url}))."
    )
    bundle = audit_report("theirs.md", report, tmp_path / "out", None).bundle
    review(bundle, verdict="not_found")
    assert [row["verdict"] for row in table(bundle)] == ["supported", "not_found"]
    assert (label(bundle), bundle.path(REVIEW).exists()) == ("complete_draft", False)


def test_what_the_audit_quotes_cannot_spoil_its_own_report(tmp_path):
    report = "TODO {{name}} costs $5,000 | `x` <script> [S9] \\\n\nIt was 40% [7](https://:99999/x), says <todo>.\n"
    bundle = audit_report("2024 Q3 $9.md", report, tmp_path / "out", None).bundle
    assert label(bundle) == "complete_draft"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("a.md", b"", "no text"), ("a.md", "价格".encode("gbk"), "UTF-8"), ("a.pdf", b"%PDF", "not Markdown")],
)
def test_bad_input_gets_one_line(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    (line,) = deep("audit", tmp_path / name, expect=2, cwd=tmp_path).stderr.splitlines()
    assert message in line
