"""Signs that a report which has the right form says less than it seems to."""

import re

from deep_research.bundle.coverage import QuestionCoverage
from deep_research.bundle.record import is_authors_own, is_opened, sources_by_id
from deep_research.gate.faults import excerpt
from deep_research.gate.reading.fields import listed
from deep_research.gate.reading.sections import Report
from deep_research.gate.rules.plan_rules import STILL_OPEN
from deep_research.gate.rules.snapshot_rules import Snapshots
from deep_research.text.plain import URL, mask_verbatim
from deep_research.text.statements import Statement
from deep_research.text.urls import site_of

# A word that sets off the search, the phrases that say nothing without evidence, and what a page that backs one says.
_FILLER = (
    (
        ("wide", "broadly", "industry", "广泛", "普遍", "业界", "行业"),
        r"(?:widely|broadly) (?:adopted|used|recogni[sz]ed|regarded|accepted|considered)|widespread adoption"
        r"|industry[- ]leading|广泛(?:采用|应用|使用|认可)|普遍(?:认为|采用)|业界公认|(?:业界|行业)领先",
        ("wide", "broad", "popular", "common", "leading", "adopt", "广泛", "普遍", "领先", "公认", "流行"),
    ),
    (
        ("significant", "dramatic", "greatly", "vastly", "substantial", "显著", "大幅", "极大", "明显"),
        r"(?:significantly|dramatically|greatly|vastly|substantially) (?:improv|increas|reduc|outperform|enhanc|boost"
        r"|better|faster|cheaper)\w*|(?:significant|dramatic) improvements?"
        r"|(?:显著|大幅|极大|明显)地?(?:提升|提高|改善|降低|优于)",
        ("significan", "dramatic", "great", "vast", "substantial", "显著", "大幅", "极大", "明显"),
    ),
    (
        ("studies", "experts", "research s", "well known", "well-known", "in-class", "众所周知", "研究表明", "专家"),
        r"(?:many |numerous )?studies (?:have )?shown?|experts (?:agree|say|believe)|research shows|is well.known that"
        r"|best-in-class|众所周知|(?:大量|多项|有)研究表明|专家(?:普遍|一致)?认为",
        ("stud", "expert", "research", "known", "best", "研究", "专家", "周知"),
    ),
)
_SAYS_UNOPENED = (
    r"(?i)\b(?:not|n't|never|unable|unavailable|failed|only|paywall\w*|blocked|unopened|lead|snippet|abstract)\b"
    r"|未|没|无法|不能|不可|仅|只|失败|付费|线索|摘要"
)
_SAYS_NOTHING_OPEN = r"(?i)\W*(?:none|nothing|no |n/a|all |无|没有|暂无|全部|均已)"
_SAYS_UNFINISHED = (
    r"(?i)(?:could not|couldn't|cannot|unable to) answer th|question (?:remains|is still) (?:open|unanswered)"
    r"|(?:this|our|the) (?:research|report) is (?:still )?(?:incomplete|unfinished|partial)"
    r"|(?:未能|无法)回答[这该此本]|本[次轮]?(?:研究|调研|报告)[尚还仍]?[未没]有?(?:完成|查完)"
)
_DIGIT = re.compile(r"\d")
_NUMBERED_MARKER = r"(?<![\w\]])\[\^?\d{1,3}\](?![(\[])|(?<=[\u3400-\u9fff])\[\^?\d{1,3}\]|(?<![\w\]])\[s\d{1,3}\]"
_NOTE_TO_SELF = r"(?i)\[(?:(?:citation|source) needed|(?:insert|add) [a-z ]{3,40}|xxx+|需要引用|此处[^\[\]]{2,20})\]"
_HIDDEN = r"(?i)<\w+\s[^<>]*(?:\bhidden\b|display: ?none)"


def check_report(report: Report, snapshots: Snapshots, coverages: list[QuestionCoverage]) -> None:
    document, status = report.document, report.record["research_status"]
    length, expected = document.length(), max(300, 150 * len(report.record["questions"]))
    if length < expected and report.reader.traits.searches and not report.is_authors_own:
        message = f"The report has {length} letters and digits; {expected} is the least to expect for its questions."
        label = f"report_brief_for_question_count:{length}:{expected}"
        document.warn(label, 0, message, "Say more of what the evidence shows, if there is more.")
    _check_sections(report)
    _check_citations(report, snapshots)
    _check_other_references(report)
    _check_filler(report, snapshots)
    if status == "complete":
        _check_nothing_open(report)
        _check_subjects(report, coverages)
        _check_each_has_a_claim(report)


def _check_sections(report: Report) -> None:
    document = report.document
    for key in ("executive_summary", "scope_and_method", "limitations"):
        if (section := report.general.get(key)) and not any(
            s.kind != "heading" and len(s.text.strip(" .。…-—")) > 5 for s in report.statements_of(section)
        ):
            message = f'The section "{excerpt(section.heading.text)}" is empty.'
            document.warn(f"report_section_empty:{key}", section.heading.line, message, "Write it.")
    named = {section.heading.heading_line: section for section in (*report.general.values(), *report.answers.values())}
    for section in document.sections:
        if named.get(heading := section.heading.heading_line, section) is not section:
            message = f'"{excerpt(heading)}" occurs again here; the record means the first.'
            document.warn(f"report_heading_repeated:{heading}", section.heading.line, message, "Merge or rename it.")
    for statement in report.statements:
        if "<" in statement.raw and "\\<" not in statement.raw and re.search(_HIDDEN, statement.raw):
            message = "HTML here hides text from the reader."
            document.warn("report_hidden_text", statement.line, message, "Remove the tag.")
        elif "orem ipsum" in statement.prose and not statement.citations:
            document.warn("report_dummy_text", statement.line, '"Lorem ipsum" is dummy text.', "Write the text.")
        elif "[" in statement.prose and not statement.quoted and (note := re.search(_NOTE_TO_SELF, statement.prose)):
            document.warn("report_dummy_text", statement.line, f'"{note[0]}" is a note to self.', "Write the text.")


def _check_citations(report: Report, snapshots: Snapshots) -> None:
    sources, document = sources_by_id(report.record), report.document
    said: set[str] = set()
    unsaved: dict[str, int] = {}
    for statement in report.body:
        for name in (name for name in statement.own_citations if name in report.known_ids and name not in said):
            source = sources.get(name)
            if source is None and not _is_label(statement, name):
                said.add(name)
                message = f"[{name}] is a question or a claim, so it supports nothing."
                fix = "Cite a source, or drop the brackets."
                document.warn(f"citation_not_a_source:{name}", statement.line, message, fix)
            elif source and is_opened(source):
                if not source.get("snapshot_path") and name not in snapshots.faulty:
                    unsaved.setdefault(name, statement.line)
            elif source and source["access_status"] and not _admits_unopened(report, statement):
                said.add(name)
                message = f"This rests on {name}, which was not opened ({source['access_status']})."
                fix = "Open and save it, cite another source, or say that it was not read."
                document.warn(f"citation_source_not_opened:{name}", statement.line, message, fix)
    if unsaved:
        message = f"No page is saved for {listed(unsaved)}, so what is cited to them cannot be checked."
        label = f"cited_sources_without_snapshot:{','.join(unsaved)}"
        document.warn(label, min(unsaved.values()), message, "Save each page and record its path and hash.")


def _is_label(statement: Statement, name: str) -> bool:
    return statement.kind == "heading" or statement.raw.lstrip("*_").startswith(f"[{name}]")


def _admits_unopened(report: Report, statement: Statement) -> bool:
    """Whether the statement is about the source, or about the work, rather than resting on the source."""
    about_the_work = (report.general.get(key) for key in ("scope_and_method", "limitations", "unresolved"))
    return (
        not report.reader.traits.searches
        or any(section and section.holds(statement.line) for section in about_the_work)
        or (statement.kind == "cell" and report.reader.traits.has_lenses)
        or bool(re.search(_SAYS_UNOPENED, statement.text))
    )


def _check_other_references(report: Report) -> None:
    """A numbered marker or a link in an answer looks like a citation, yet nothing saved stands behind it."""
    sites: set[str] = set()
    for section in report.answers.values() if report.reader.traits.argues else ():
        for statement in report.statements_of(section):
            if statement.citations or statement.quoted:
                continue
            text = mask_verbatim(statement.raw)
            marker, link = re.search(_NUMBERED_MARKER, text) if "[" in text else None, URL.search(text)
            if link:
                sites = sites or {site_of(source["url"]) for source in report.record["sources"]}
            if shown := marker[0] if marker else link[0] if link and site_of(link[0]) not in sites else "":
                message = f"{excerpt(shown)} looks like a citation, but names no source of this bundle."
                fix = "Record and save the page, and cite it by its id, as in [S1]."
                report.document.warn(f"reference_not_recorded:{excerpt(shown)}", statement.line, message, fix)


def _check_each_has_a_claim(report: Report) -> None:
    claimed = {name for claim in report.record["key_claims"] for name in claim["question_ids"]}
    bare = [name for name in report.answers if name not in claimed]
    if (
        claimed
        and bare
        and not report.is_authors_own
        and report.reader.traits.argues
        and not report.reader.file.is_broken("key_claims", "*")
    ):
        message = f"No key claim belongs to {listed(bare)}, so no reviewer has to check that answer."
        label, line = f"question_without_key_claim:{','.join(bare)}", report.answers[bare[0]].heading.line
        report.document.warn(label, line, message, "Record the cited statement on which the answer rests.")


def _check_filler(report: Report, snapshots: Snapshots) -> None:
    lower = report.document.text.lower()
    backing: dict[tuple[str, tuple[str, ...]], bool] = {}

    def is_backed(statement: Statement, words: tuple[str, ...]) -> bool:
        for name in statement.citations:
            if (name, words) not in backing:
                page = (snapshots.text(name) or words[0]).lower()
                backing[name, words] = any(word in page for word in words)
        return any(backing[name, words] for name in statement.citations)

    with_figures = {s.block for s in report.body if s.citations and _DIGIT.search(s.text)}
    for all_hints, phrases, words in _FILLER:
        hints = [hint for hint in all_hints if hint in lower]
        for statement in report.body if hints else ():
            text = statement.prose.lower()
            if not any(hint in text for hint in hints) or statement.quoted or statement.kind == "heading":
                continue
            is_excused = "?" in text or "？" in text or (statement.citations and statement.block in with_figures)
            if not is_excused and (phrase := re.search(phrases, text)) and not is_backed(statement, words):
                lack = "its source does not say so" if statement.citations else "no source or figure backs it"
                message, fix = f'"{phrase[0]}": {lack}.', "Give the figure and its source, or drop the phrase."
                report.document.warn(f"filler_without_evidence:{phrase[0]}", statement.line, message, fix)


def _check_nothing_open(report: Report) -> None:
    def warn(statement: Statement) -> None:
        message = f'The record says complete, but the report leaves work open: "{excerpt(statement.text)}"'
        fix = "Finish it, move it to the limitations, or deliver as partial."
        report.document.warn("complete_report_lists_open_items", statement.line, message, fix)

    # The open questions of a survey are the field's, not the research's.
    like = report.document.sections_like(STILL_OPEN[:-1] if report.reader.traits.has_lenses else STILL_OPEN)
    like = [] if report.is_authors_own else like
    for section in [report.general["unresolved"]] if "unresolved" in report.general else like:
        is_an_answer = any(
            answer is section or answer.holds(section.heading.line) for answer in report.answers.values()
        )
        items = [statement for statement in report.statements_of(section) if statement.kind != "heading"]
        if items and section.heading.level > 1 and not is_an_answer and not re.match(_SAYS_NOTHING_OPEN, items[0].text):
            return warn(items[0])
    for statement in report.body:
        hints = ("answer", "question", "research is", "report is", "回答", "完")
        is_own = not statement.quoted and any(hint in statement.prose for hint in hints)
        if is_own and re.search(_SAYS_UNFINISHED, statement.prose):
            return warn(statement)


def _check_subjects(report: Report, coverages: list[QuestionCoverage]) -> None:
    document = report.document
    for coverage in coverages:
        name = coverage["question_id"]
        for kind, required, checked in (
            ("object", coverage["required_objects"], coverage["checked_objects"]),
            ("dimension", coverage["required_dimensions"], coverage["checked_dimensions"]),
        ):
            absent = [item for item in sorted(set(required) & set(checked))[:50] if not _mentions(report, item, kind)]
            if absent and name in report.answers:
                message = f"The record says that {listed(absent)} was checked for {name}; the report never mentions it."
                label = f"checked_{kind}_not_in_report:{name}:{','.join(absent)}"
                document.warn(label, report.answers[name].heading.line, message, "Say what was found about it.")


def _mentions(report: Report, item: str, kind: str) -> bool:
    """An object by each word of its name; a dimension, which a writer rewords, by the stem of any."""
    loose = report.document.loose
    if report.document.says(item):
        return True
    words = re.findall(r"[\u3400-\u9fff]{2}|[^\W_\u3400-\u9fff]{2,}", item.casefold())
    if kind == "object":  # an author names "gunicorn behind Apache" as the reader would
        return (any if is_authors_own(report.record) else all)(word in loose for word in words)
    return not words or any(word[: max(4, len(word) - 4)] in loose for word in words)
