"""The lines of one or many texts that best answer a query, within a budget of characters."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from deep_research.text.passage_index import Index, Query

# Credit for a term that is not in a line but one, two or three lines away, or in a heading above it.
NEARBY = (0.4, 0.25, 0.15)
HEADING = 0.2
TABLE_HEADER = 0.8
# Extra credit for two terms that follow each other in the line as they do in the query.
PHRASE = 0.3
# What a term is still worth each time that a shown line has it: the rest of the query gets its turn.
REPEAT = 0.75
# Menus and footers rank below the main text.
OUTSIDE_MAIN = 0.5
# With many texts, each line shown from one makes its next line worth this much.
SAME_SOURCE = 0.88
# A claim takes its subject from the page's title and its year from the dateline. As shares of the best line's score:
TITLE = 0.08
DATELINE = 0.2
MAX_TEXTS = 40
MAX_CANDIDATES = 400


@dataclass(frozen=True)
class Passage:
    first_line: int  # counted from 1
    last_line: int
    text: str  # those lines as they stand; of a very long line, the part that matches
    score: float
    source_id: str = ""
    header_line: int = 0  # the header row of the table that the passage starts in, unless it holds that row
    header: str = ""
    heading: str = ""  # the nearest heading above


@dataclass
class _Candidate:
    source_id: str
    unit: int
    credit: dict[str, float]
    factor: float = 1
    bonus: float = 0


def best_passages(query: str, text: str, budget: int = 1500, *, floor: float = 0.0) -> list[Passage]:
    """Best first. Texts and table headers come to at most `budget` characters."""
    return search(query, {"": text}, budget, floor=floor)


def search(
    query: str,
    texts: Mapping[str, str],
    budget: int = 3000,
    *,
    main_lines: Mapping[str, Sequence[Sequence[int]]] | None = None,
    floor: float = 0.3,
) -> list[Passage]:
    """Best first, over texts by source id. Lines that score under `floor` times the best line are left out."""
    asked = Query(query)
    indexes = {name: Index(texts[name], asked) for name in _promising(asked, texts)}
    weights = _weights(list(indexes.values()))
    candidates = [
        candidate
        for name, index in indexes.items()
        for candidate in _candidates(name, index, (main_lines or {}).get(name, ()))
    ]
    candidates = heapq.nlargest(MAX_CANDIDATES, candidates, key=lambda candidate: _score(candidate, weights))
    for candidate in candidates:
        if len(indexes[candidate.source_id].hits.get(candidate.unit, ())) > 1:
            pairs = asked.pairs_in(indexes[candidate.source_id].units[candidate.unit])
            candidate.bonus = PHRASE * sum(min(weights.get(term, 0) for term in pair) for pair in pairs)
    if len(indexes) == 1 and candidates:
        _add_context(candidates, indexes[candidates[0].source_id], asked, _score(candidates[0], weights))
    chosen = _choose(candidates, indexes, weights, budget, floor)
    passages = [passage for name, scores in chosen.items() for passage in _passages(name, indexes[name], scores)]
    return sorted(passages, key=lambda passage: -passage.score)


def _promising(query: Query, texts: Mapping[str, str]) -> list[str]:
    """The texts worth reading line by line, by a count of the terms that runs at the speed of `str.count`."""
    if len(texts) <= MAX_TEXTS:
        return list(texts)
    counts = {name: query.rough_counts(text) for name, text in texts.items()}
    holders = Counter(term for count in counts.values() for term in count)
    scores = {
        name: sum(_rarity(holders[term], len(texts)) * n / (n + 0.5) for term, n in count.items())
        for name, count in counts.items()
    }
    return heapq.nlargest(MAX_TEXTS, scores, key=lambda name: scores[name])


def _rarity(holders: int, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def _weights(indexes: list[Index]) -> dict[str, float]:
    total = sum(len(index.units) for index in indexes) + 20
    holders = Counter(term for index in indexes for found in index.hits.values() for term in found)
    return {term: _rarity(count, total) for term, count in holders.items()}


def _candidates(name: str, index: Index, main_lines: Sequence[Sequence[int]]) -> list[_Candidate]:
    credits: dict[int, dict[str, float]] = defaultdict(dict)
    for unit, found in index.hits.items():
        own = 1 / (0.8 + 0.2 * max(len(index.units[unit]), 60) / 140)
        credits[unit].update({term: max(own * share, credits[unit].get(term, 0)) for term, share in found.items()})
        for distance, nearness in enumerate(NEARBY, 1):
            for other in (unit - distance, unit + distance):
                if 0 <= other < len(index.units) and (distance < len(NEARBY) or other in index.hits):
                    _raise_to(credits[other], found, nearness)
    candidates = []
    for unit, credit in credits.items():
        _raise_to(credit, index.hits.get(index.heading_of(unit), {}), HEADING)
        _raise_to(credit, index.hits.get(index.header_of(unit), {}), TABLE_HEADER)
        line = index.lines[unit]
        is_main = not main_lines or any(first <= line <= last for first, last in main_lines)
        candidates.append(_Candidate(name, unit, credit, 1 if is_main else OUTSIDE_MAIN))
    return candidates


def _add_context(candidates: list[_Candidate], index: Index, query: Query, best: float) -> None:
    by_unit = {candidate.unit: candidate for candidate in candidates}
    shares = {0: TITLE} | dict.fromkeys(index.datelines() if query.names_a_year else (), DATELINE)
    for unit, share in shares.items():
        if unit not in by_unit:
            by_unit[unit] = _Candidate(candidates[0].source_id, unit, {})
            candidates.append(by_unit[unit])
        by_unit[unit].bonus += share * best


def _raise_to(credit: dict[str, float], found: dict[str, float], share: float) -> None:
    for term, strength in found.items():
        credit[term] = max(credit.get(term, 0), share * strength)


def _score(candidate: _Candidate, weights: dict[str, float]) -> float:
    return candidate.factor * (candidate.bonus + sum(weights[term] * share for term, share in candidate.credit.items()))


def _choose(
    candidates: list[_Candidate], indexes: dict[str, Index], weights: dict[str, float], budget: int, floor: float
) -> dict[str, dict[int, float]]:
    """The units to show of each text, with their scores. Scores only fall, so a stale one is renewed when it is on top."""
    chosen: dict[str, dict[int, float]] = defaultdict(dict)
    worth = {name: dict(weights) for name in indexes}
    queue = [(-_score(candidate, weights), place) for place, candidate in enumerate(candidates)]
    heapq.heapify(queue)
    least = -floor * queue[0][0] if queue else 0
    seen: set[tuple[str, str]] = set()
    headers: set[tuple[str, int]] = set()
    while queue and budget > 0:
        stale, place = heapq.heappop(queue)
        candidate = candidates[place]
        name, unit, index = candidate.source_id, candidate.unit, indexes[candidate.source_id]
        score = _score(candidate, worth[name]) * (SAME_SOURCE ** len(chosen[name]) if len(indexes) > 1 else 1)
        if score < -stale - 1e-9:
            heapq.heappush(queue, (-score, place))
            continue
        header = index.header_of(unit)
        cost = index.cost(unit) + (index.cost(header) if header >= 0 and (name, header) not in headers else 0)
        full_score = _score(candidate, weights)
        # A long line that another text repeats is a copy, or the frame of a site.
        wording = (name if len(index.units[unit]) < 100 else "", index.units[unit])
        if cost > budget or full_score < least or wording in seen:
            continue
        budget -= cost
        chosen[name][unit] = full_score
        seen.add(wording)
        headers.add((name, header))
        for term, strength in index.hits.get(unit, {}).items():
            worth[name][term] *= REPEAT**strength
    return chosen


def _passages(name: str, index: Index, scores: dict[int, float]) -> list[Passage]:
    runs: list[list[int]] = []
    for unit in sorted(scores):
        if runs and runs[-1][-1] == unit - 1:
            runs[-1].append(unit)
        else:
            runs.append([unit])
    passages = []
    for run in runs:
        header, heading = index.header_of(run[0]), index.heading_of(run[0])
        passages.append(
            Passage(
                first_line=index.lines[run[0]],
                last_line=index.lines[run[-1]],
                text=index.text_of(run[0], run[-1]),
                score=round(max(scores[unit] for unit in run), 3),
                source_id=name,
                header_line=index.lines[header] if header >= 0 else 0,
                header=index.units[header] if header >= 0 else "",
                heading=index.units[heading].strip("#| ") if heading >= 0 else "",
            )
        )
    return passages
