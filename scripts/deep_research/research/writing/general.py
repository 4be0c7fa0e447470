"""Generated text of the sections around the answers: open questions, method, conflicts, limits and sources."""

from collections.abc import Collection
from urllib.parse import quote

from deep_research.bundle.record import (
    Record,
    Source,
    findings_by_question,
    frozen_ids,
    is_abstract,
    sources_by_id,
    title_of,
)
from deep_research.bundle.traits import traits_of
from deep_research.research.coverage.gaps import is_stale, is_vendor_only
from deep_research.research.coverage.outline import sources_read
from deep_research.research.frame.budget import is_spent, searches_used
from deep_research.research.noting.rounds import ended_rounds
from deep_research.research.phrases import Phrases
from deep_research.research.writing.answers import as_text, cite, cited_sentence, spread
from deep_research.text.material import visible
from deep_research.text.plain import one_line

_SUMMARY_FINDINGS = 5
_LISTED_SOURCES = 12
_SHOWN_CONFLICTS = ("open", "version", "metric", "scope", "disagreement")


def open_questions(record: Record, say: Phrases) -> list[str]:
    lines = [
        f"- {say.sentence(as_text(question['question']))} {say('next_step', step=as_text(question['next_step']))}"
        for question in record["questions"]
        if question["status"] != "answered"
    ]
    return [_why_stopped(record, say), "\n".join(lines)] if lines else []


def unsourced_note(record: Record, say: Phrases) -> str:
    """Empty unless every open question was searched and answered, and lacks nothing but a source."""
    still_open = [question for question in record["questions"] if question["status"] != "answered"]
    if not still_open or record.get("blocked") or not all(question.get("unsourced") for question in still_open):
        return ""
    names = (say("quoted", text=as_text(title_of(question)).rstrip("?？")) for question in still_open)
    return say("unsourced_note", items=say.listed(names))


def _why_stopped(record: Record, say: Phrases) -> str:
    if blocked := record.get("blocked"):
        return say("stopped_blocked", **{key: say.sentence(as_text(text)) for key, text in blocked.items()})
    if not traits_of(record).searches:
        return ""
    if unsourced_note(record, say):
        return say("stopped_unsourced")
    return say(
        "stopped_ask" if traits_of(record).quotes_only else "stopped_budget" if is_spent(record) else "stopped_early"
    )


def summary_so_far(record: Record, say: Phrases) -> list[str]:
    if not record.get("findings") and not record["key_claims"]:
        return [say("summary_empty")]
    leading = {
        finding["finding_id"]: f"- {cited_sentence(finding['summary'], [finding['source_id']], say)}"
        for findings in findings_by_question(record).values()
        for finding in spread(findings)[:1]
        if finding.get("summary")
    }
    return [say("summary_evidence"), "\n".join(list(leading.values())[:_SUMMARY_FINDINGS])]


def gaps_to_fill(record: Record, say: Phrases) -> list[str]:
    if "continuation" not in record:
        return []
    reopened = [question for question in record["questions"] if question["question_id"] not in frozen_ids(record)]
    return [
        "\n".join(
            f"- {say.sentence(as_text(q['question']))} {as_text(q.get('reopened', ''))}".rstrip() for q in reopened
        )
    ]


def assumptions(record: Record) -> list[str]:
    return ["\n".join(f"- {as_text(assumption)}" for assumption in record.get("decision_assumptions", []))]


def scope_lines(record: Record, say: Phrases) -> list[str]:
    frame = record["frame"]
    values = {
        "scope": frame.get("scope", ""),
        "dates": frame.get("dates", ""),
        "options": say.listed(frame.get("options", [])),
        "exclusions": say("semicolon").join(frame.get("exclusions", [])),
    }
    return [f"- {say('pair', name=say(key), value=as_text(value))}" for key, value in values.items() if value]


def method(record: Record, say: Phrases) -> list[str]:
    counts = say(
        "method_counts",
        date=record["research_as_of"][:10],
        searches=searches_used(record),
        rounds=len(ended_rounds(record)),
        sources=sources_read(record),
    )
    if outputs := sum(source.get("captured_by") == "measurement" for source in record["sources"]):
        counts = say.joined([counts, say("method_outputs", count=outputs)])
    searched = traits_of(record).searches
    return ["\n".join(scope_lines(record, say)), say.joined([counts if searched else "", say("method_rule")])]


def conflicts(record: Record, say: Phrases, kinds: Collection[str] = _SHOWN_CONFLICTS) -> list[str]:
    """Both sides of each dispute, with the model's explanation."""
    findings, lines = {finding["finding_id"]: finding for finding in record.get("findings", [])}, []
    for conflict in record.get("conflicts", []):
        kind = conflict.get("kind", "open")
        if conflict.get("suspected_echo") or kind not in kinds:
            continue
        sides = [findings[finding_id] for finding_id in conflict["finding_ids"]]
        said = [cited_sentence(side.get("summary") or side["quote"], [side["source_id"]], say) for side in sides]
        if why := conflict.get("explanation"):
            said.append(cited_sentence(why, [side["source_id"] for side in sides], say))
        lines.append(f"- {say('pair', name=say(f'conflict_{kind}'), value=say.joined(said))}")
    return ["\n".join(lines)]


def limitations(record: Record, cited: Collection[str], say: Phrases) -> list[str]:
    sources, evidence = sources_by_id(record), findings_by_question(record)
    searched = record["questions"] if not traits_of(record).own_command else []
    backing = {q["question_id"]: evidence[q["question_id"]] for q in searched if not q.get("single_fact")}
    unread = [s for s in record["sources"] if s["access_status"] == "unavailable" and s["source_id"] not in cited]
    listed = {
        "limit_unread": say.listed(map(_link, unread[:_LISTED_SOURCES]))
        if not traits_of(record).checks_other_report
        else "",
        "limit_abstract": cite(name for name in sources if name in cited and searched and is_abstract(sources[name])),
        "limit_host": cite(name for name in sources if name in cited and sources[name].get("captured_by") == "host"),
        "limit_orders": cite(name for name in sources if name in cited and sources[name].get("orders_line")),
        "limit_vendor": say.listed(name for name, found in backing.items() if is_vendor_only(found, sources)),
        "limit_stale": say.listed(name for name, found in evidence.items() if is_stale(record, found, sources)),
    }
    lines = [say(key, items=items) for key, items in listed.items() if items]
    lines += [say("limit_plan", why=say.sentence(as_text(why))) for why in record.get("plan_changes", [])]
    lines += [say("limit_set_aside")] if record.get("set_aside") else []
    return ["\n".join(f"- {line}" for line in [*lines, say("limit_general")])]


def bibliography(record: Record, cited: Collection[str], say: Phrases) -> list[str]:
    inherited = record.get("continuation", {}).get("inherited_sources", len(record["sources"]))
    lines = [
        source_entry(source) + (f" ({say('new')})" if index >= inherited else "")
        for index, source in enumerate(record["sources"])
        if source["source_id"] in cited
    ]
    return ["\n".join(lines) or say("no_sources")]


def source_entry(source: Source) -> str:
    imprint = ", ".join(filter(None, (as_text(source["publisher"]), (source.get("published_at") or "")[:10])))
    title = as_text(one_line(source["title"], 300)).rstrip(".")
    command = one_line(visible(source.get("details", {}).get("command", "")).replace("`", "'"), 300)
    parts = [f"{title}.", imprint and f"{imprint}.", command and f"`{command}`", source["url"] and _link(source)]
    return f"- [{source['source_id']}] {' '.join(filter(None, parts))}"


def _link(source: Source) -> str:
    address = "".join(quote(mark) if mark.isspace() or mark in "<>`[]{}|\\" else mark for mark in source["url"])
    return f"<{address}>"
