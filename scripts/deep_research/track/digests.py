"""Delivering a digest, and what is left to do before that."""

from typing import cast

from deep_research.bundle.record import Record, language_of, sources_by_id
from deep_research.bundle.store import REPORT, Bundle
from deep_research.core.clock import timestamp
from deep_research.core.places import skill_root
from deep_research.core.settings import load_settings
from deep_research.research.phrases import one_line
from deep_research.track import learning
from deep_research.track.directions import load_directions
from deep_research.track.keyword_log import FADING, changing
from deep_research.track.papers import TrackedPaper
from deep_research.track.scan_record import Scan
from deep_research.track.store import Store, load_papers, open_store, recent_papers, store_path
from deep_research.track.wording import Wording


def mark_delivered(bundle: Bundle) -> None:
    """From now on the digest's papers count as reported. A repeat, or another machine's digest, changes nothing."""
    scan = cast(Scan, bundle.record().get("scan", {}))
    if not scan or not store_path().exists():
        return
    with open_store(write=True) as store:
        if not _claim(store, scan):
            return
        rows = [
            (paper["id"], scan["name"], paper["direction"], paper["version"], scan["until"]) for paper in scan["papers"]
        ]
        store.executemany("INSERT OR IGNORE INTO reported VALUES (?, ?, ?, ?, ?)", rows)
        seen = [(paper["version"], paper["id"]) for paper in scan["new_versions"]]
        store.executemany("UPDATE reported SET version = max(version, ?) WHERE paper = ?", seen)
        store.execute("DELETE FROM waiting WHERE paper IN (SELECT paper FROM reported)")
    _adapt_keywords(scan)


def papers_since(day: str) -> list[TrackedPaper]:
    """The reported papers that appeared on or after a day, newest first."""
    with open_store() as store:
        query = "SELECT id FROM papers JOIN reported ON paper = id WHERE listed >= ? ORDER BY listed DESC, id"
        return list(load_papers(store, [row[0] for row in store.execute(query, (day[:10],))]).values())


def next_lines(bundle: Bundle, record: Record) -> list[str]:
    """What the skill's model does next with a digest: read the top papers, write on them, deliver."""
    scan, language = cast(Scan, record.get("scan", {})), language_of(record)
    if not scan:
        return ["The scan was cut off before it wrote this digest. Run `deep scan` again; no paper is lost."]
    deliver = "Run `deep deliver BUNDLE` and pass its summary on."
    count, sources = int(load_settings()["scan"]["read_in_full"]), sources_by_id(record)
    ranked = [p for p in sorted(scan["papers"], key=lambda p: -p["score"]) if p["priority"] in ("P0", "P1")]
    if not ranked or f"## {Wording(language)('for_you')}" in bundle.read(REPORT):
        return [deliver]
    top, lines = ranked[:count], []
    if unread := [p["id"] for p in top if sources[p["source_id"]].get("details", {}).get("format") == "listing"]:
        lines.append(f"Fetch the top papers in full: deep add BUNDLE {' '.join(unread)}")
    if top:
        named = ", ".join(f"{paper['source_id']} (no. {paper['number']})" for paper in top)
        lines.append(f'Read {named} for method, benchmarks and scores: deep find BUNDLE "WORDS"')
    if more := ranked[count : count + 5]:
        lines.append(f"If time allows, also add and read: {' '.join(paper['id'] for paper in more)}")
    template = skill_root() / "templates" / f"digest-{scan['kind']}.{language}.md"
    return [*lines, f"Write the sections of {template} and hand them in: deep write BUNDLE FILE", deliver]


def chat_lines(scan: Scan, limit: int) -> list[str]:
    """The failures, then the best papers under the numbers by which the user gives feedback."""
    best = sorted(scan["papers"], key=lambda paper: -paper["score"])[:limit]
    lines = [note.replace("`", "") for note in scan["notes"]]
    lines += [f"[{p['number']}] {p['priority']} {one_line(p['title'], 110)} ({p['id']})" for p in best]
    return lines + [f"[v{p['version']}] {one_line(p['title'], 110)} ({p['id']})" for p in scan["new_versions"][:limit]]


def _claim(store: Store, scan: Scan) -> bool:
    update = "UPDATE digests SET delivered_at = ? WHERE name = ? AND run = ? AND delivered_at = ''"
    return bool(store.execute(update, (timestamp(), scan.get("name"), scan.get("run"))).rowcount)


def _adapt_keywords(scan: Scan) -> None:
    directions = load_directions(load_settings())
    scanned = [direction for direction in directions if direction.name in scan["directions"]]
    with open_store(write=True) as store:
        with changing(store, FADING) as (keywords, _):
            learning.fade(keywords, directions)
        with changing(store, f"too broad, after {scan['name']}") as (keywords, _):
            for direction in scanned:
                ids = (paper["id"] for paper in scan["papers"] if paper["direction"] == direction.name)
                learning.forget_floods(keywords, direction, list(load_papers(store, ids).values()))
        background = list(recent_papers(store, learning.BACKGROUND_PAPERS).values())
        with changing(store, f"rising papers, after {scan['name']}") as (keywords, _):
            for direction in scanned:
                learning.learn_from_rising(store, keywords, direction, background)
            learning.start_fading(keywords)
