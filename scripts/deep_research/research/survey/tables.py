"""The sections that the script writes into a survey's report. Every score in them cites the paper that it is from."""

from collections.abc import Sequence

from deep_research.bundle.record import Record, Source, sources_by_id
from deep_research.core.settings import load_settings
from deep_research.research.budget import tried_queries
from deep_research.research.names import name_key
from deep_research.research.survey.benchmarks import Result, Standings, standings_of
from deep_research.research.survey.check_tables import report_table
from deep_research.research.survey.state import LENSES, Remark, checks_of, lens_of, month_of, papers_of, survey_of
from deep_research.research.survey.words import Words, listed_title, literal, named, table
from deep_research.research.writing.answers import as_text, cite, cited_sentence

BENCHMARKS_SHOWN = 15
_BENCHMARKS_PER_TABLE = 5
_ANCESTORS_SHOWN = 4


def survey_sections(record: Record) -> dict[str, str]:
    """Markdown by heading. A section with nothing to show is left out."""
    say = Words(record)
    sections = {
        "clusters": [_clusters(record, say)],
        "timeline": [_timeline(record, say)],
        "benchmarks": _benchmarks(record, say),
        "gaps": _gaps(record, say),
        "code": [report_table(record, "code")],
        "authority": [report_table(record, "authority")],
        "undone": _undone(record, say),
    }
    for name, blocks in sections.items():
        blocks.append(_remarks(lens_of(record, name).get("insights", []), say))
    return {say(name): "\n\n".join(filter(None, blocks)) for name, blocks in sections.items() if any(blocks)}


def lineage_of(record: Record) -> dict[str, list[str]]:
    """What each paper builds on, as its reader noted it."""
    lineage: dict[str, dict[str, str]] = {}
    for finding in record.get("findings", []):
        for name in finding.get("lineage", []):
            lineage.setdefault(finding["source_id"], {}).setdefault(name_key(name), name)
    return {source_id: list(names.values()) for source_id, names in lineage.items()}


def _clusters(record: Record, say: Words) -> str:
    sources, clusters = sources_by_id(record), lens_of(record, "gaps").get("clusters", [])
    groups = [(named(cluster["name"]), [sources[name] for name in cluster["papers"]]) for cluster in clusters]
    placed = {name for cluster in clusters for name in cluster["papers"]}
    if groups and (rest := [paper for paper in papers_of(record) if paper["source_id"] not in placed]):
        groups.append((say("unplaced"), rest))
    return "\n\n".join(
        f"**{name}**\n\n" + "\n".join(f"- {listed_title(paper)}" for paper in _by_date(papers))
        for name, papers in groups
    )


def _timeline(record: Record, say: Words) -> str:
    lineage, checks, lines = lineage_of(record), checks_of(record, "authority"), []
    for paper in _by_date(papers_of(record)):
        name, role = paper["source_id"], say(paper["paper_role"])
        notes = [f"**{role}**" if paper["paper_role"] == "milestone" else role]
        if (standing := checks.get(name, {}).get("standing")) in ("retracted", "withdrawn"):
            notes.append(say(f"standing_{standing}"))
        if ancestors := lineage.get(name, [])[:_ANCESTORS_SHOWN]:
            notes.append(say("builds_on", names=say.phrases.listed(map(literal, ancestors))))
        entry = say.phrases("pair", name=listed_title(paper), value=say.phrases("semicolon").join(notes))
        lines.append(f"- {literal(month_of(paper)) or say('undated')} {entry}")
    return "\n".join(lines)


def _by_date(papers: Sequence[Source]) -> list[Source]:
    return sorted(papers, key=lambda paper: (month_of(paper) or "9", paper.get("published_at") or ""))


def _benchmarks(record: Record, say: Words) -> list[str]:
    standings = standings_of(record)
    shown = standings[:BENCHMARKS_SHOWN]
    blocks = [say("results_note")] if shown else []
    for start in range(0, len(shown), _BENCHMARKS_PER_TABLE):
        blocks.append(_results_table(shown[start : start + _BENCHMARKS_PER_TABLE], say))
    blocks += [say("more_results")] if len(standings) > len(shown) else []
    if rows := [row for benchmark in shown if (row := _saturation_row(benchmark, say))]:
        header = [say(key) for key in ("benchmark", "saturation", "over_time")]
        blocks += [say("saturation_note"), table(header, rows)]
    return blocks


def _results_table(benchmarks: Sequence[Standings], say: Words) -> str:
    rows: dict[tuple[str, str], tuple[Result, list[list[Result]]]] = {}
    for column, benchmark in enumerate(benchmarks):
        for result in benchmark.results:
            key = (name_key(result.method), name_key(result.model_size))
            rows.setdefault(key, (result, [[] for _ in benchmarks]))[1][column].append(result)
    return table(
        [say("method"), *(named(benchmark.name) for benchmark in benchmarks)],
        (
            [_method(first), *(_scores(cell, say) for cell in cells)]
            for first, cells in sorted(rows.values(), key=lambda row: row[0].month or "9")
        ),
    )


def _method(result: Result) -> str:
    return named(result.method) + (f" ({as_text(result.model_size)})" if result.model_size else "")


def _scores(results: Sequence[Result], say: Words) -> str:
    """Where papers report different scores for one method, all are shown."""
    reported: dict[str, list[str]] = {}
    for result in results:
        reported.setdefault(result.value, []).append(result.source_id)
    return say.phrases("semicolon").join(f"{as_text(value)} {cite(names)}" for value, names in reported.items())


def _saturation_row(benchmark: Standings, say: Words) -> list[str]:
    records = benchmark.records()
    steps = []
    for index, result in enumerate(records):
        grade = benchmark.grade(result)
        is_new_grade = grade != "ungraded" and (index == 0 or grade != benchmark.grade(records[index - 1]))
        when = literal(result.month) or say("undated")
        steps.append(f"{when} {_scores([result], say)}" + (f" ({say(grade)})" if is_new_grade and records[1:] else ""))
    return (
        [named(benchmark.name), say(benchmark.grade(records[-1])), say.phrases("semicolon").join(steps)]
        if records
        else []
    )


def _gaps(record: Record, say: Words) -> list[str]:
    lens = lens_of(record, "gaps")
    aspects, blocks = lens.get("aspects", []), []
    rows = [
        [named(cluster["name"])]
        + [cite(n for n in cluster["papers"] if n in aspect["papers"]) or say("no_paper") for aspect in aspects]
        for cluster in lens.get("clusters", [])
    ]
    if aspects and rows:
        blocks += [table([say("cluster"), *(named(aspect["name"]) for aspect in aspects)], rows), say("matrix_note")]
    if directions := lens.get("directions"):
        blocks += [say("directions"), _remarks(directions, say)]
    return blocks


def _remarks(remarks: Sequence[Remark], say: Words) -> str:
    return "\n".join(f"- {cited_sentence(remark['says'], remark['sources'], say.phrases)}" for remark in remarks)


def _undone(record: Record, say: Words) -> list[str]:
    """The validator knows nothing of a survey's own steps, so the report says which were left out."""
    profile, blocks = load_settings()["profiles"]["survey"], []
    if len(tried_queries(record)) < profile["min_queries"]:
        blocks.append(say("few_queries"))
    if lenses := [name for name in LENSES if name in profile["lenses"] and not lens_of(record, name)]:
        blocks.append(say("lenses_undone", names=say.phrases.listed(map(say, lenses))))
    if failed := survey_of(record).get("failed_lookups"):
        blocks += [say("failed_note"), "\n".join(f"- {literal(query)}" for query in failed)]
    return blocks
