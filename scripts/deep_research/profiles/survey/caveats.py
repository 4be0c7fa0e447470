"""What the reader of a survey must be told in its closing note. The validator knows nothing of these steps."""

from deep_research.bundle.record import Record, Source
from deep_research.profiles.survey.demands import checks_owed, lenses_undone, queries_short
from deep_research.profiles.survey.state import (
    BAD_STANDINGS,
    NOT_CHECKED,
    WRONG_IDENTITIES,
    checks_of,
    is_suspect,
    papers_of,
    survey_of,
)
from deep_research.profiles.survey.survey_words import Words, short_name
from deep_research.text.plain import plain_text


def survey_caveats(record: Record) -> list[str]:
    """Plain sentences."""
    say = Words(record)
    lines = paper_caveats(record)
    if survey_of(record).get("failed_lookups"):
        lines.append(say("failed_note"))
    elif queries_short(record):
        lines.append(say("few_queries"))
    if lenses := lenses_undone(record):
        lines.append(say("lenses_undone", names=say.listed(say.entries.get(f"lens_{name}", name) for name in lenses)))
    return lines


def paper_caveats(record: Record) -> list[str]:
    say = Words(record)
    checks, papers, lines = checks_of(record, "authority"), papers_of(record), []
    unchecked: list[Source] = []
    for paper in papers:
        check = checks.get(paper["source_id"], {})
        if is_suspect(check):
            faults = [say(f"standing_{check['standing']}")] if check["standing"] in BAD_STANDINGS else []
            faults += [say(f"identity_{check['identity']}")] if check["identity"] in WRONG_IDENTITIES else []
            lines.append(say("suspect", paper=short_name(paper), what=plain_text(say.listed(faults))))
        elif check.get("standing", NOT_CHECKED) == NOT_CHECKED and "authority" in checks_owed(record):
            unchecked.append(paper)
    if unchecked:
        key = "standing_unchecked" if len(unchecked) == len(papers) else "standing_partly_unchecked"
        lines.append(say(key, papers=say("semicolon").join(map(short_name, unchecked))))
    return lines
