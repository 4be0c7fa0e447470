"""Choosing a digest's papers from the store, each for the direction that it suits best."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from deep_research.track.directions import Direction
from deep_research.track.keyword_log import votes
from deep_research.track.keywords import Keywords
from deep_research.track.learning import BACKGROUND_PAPERS, faded
from deep_research.track.papers import TrackedPaper
from deep_research.track.period import Period
from deep_research.track.ranking import PRIORITY_FLOORS, Rating, Topic, priority_of, rate, with_reception
from deep_research.track.similarity import Corpus
from deep_research.track.store import Store, load_papers, recent_papers


@dataclass
class Pick:
    paper: TrackedPaper
    direction: str
    rating: Rating
    score: float
    by_hand: bool

    @property
    def priority(self) -> str:
        return priority_of(self.score)


def select(
    store: Store, directions: Sequence[Direction], keywords: Keywords, period: Period, recap: bool
) -> list[Pick]:
    """By direction, then best first. Papers that an earlier run found and never delivered are among them."""
    rows = store.execute(
        "SELECT paper, direction, by_hand FROM waiting JOIN papers ON id = paper WHERE listed <= ? OR by_hand",
        (period.until.isoformat(),),
    )
    wanted = {(paper, direction): bool(by_hand) for paper, direction, by_hand in rows}
    if recap:
        wanted = {(paper, d.name): False for paper in reported_in(store, period) for d in directions} | wanted
    papers = load_papers(store, {paper for paper, _ in wanted})
    best: dict[str, Pick] = {}
    for direction, ratings in zip(directions, ratings_for(store, directions, keywords, papers.values()), strict=True):
        for paper in papers.values():
            rating, by_hand = ratings[paper.id], wanted.get((paper.id, direction.name))
            # Keywords and blocked words may have changed since the paper was found.
            if by_hand or (by_hand is not None and (rating.in_title or rating.in_abstract) and direction.admits(paper)):
                pick = Pick(paper, direction.name, rating, _score(paper, rating), by_hand)
                best[paper.id] = max(best.get(paper.id, pick), pick, key=lambda option: option.score)
    order = [direction.name for direction in directions]
    return sorted(best.values(), key=lambda pick: (order.index(pick.direction), -pick.score, pick.paper.id))


def ratings_for(
    store: Store, directions: Sequence[Direction], keywords: Keywords, papers: Iterable[TrackedPaper]
) -> list[dict[str, Rating]]:
    """For each direction, the papers' ratings by id. Recent papers on any subject show which words are rare."""
    cast = votes(store)
    known = recent_papers(store, BACKGROUND_PAPERS) | load_papers(store, cast) | {paper.id: paper for paper in papers}
    corpus, ratings = Corpus(list(known.values())), []
    for direction in directions:
        liked, disliked = (
            {paper: faded(day) for paper, (name, vote, day) in cast.items() if (name, vote) == (direction.name, sign)}
            for sign in (1, -1)
        )
        topic = Topic(keywords.weights(direction), liked, disliked)
        ratings.append(dict(zip(known, rate(corpus, topic), strict=True)))
    return ratings


def reported_in(store: Store, period: Period) -> dict[str, str]:
    """The direction of each reported paper that appeared in the period."""
    rows = store.execute(
        "SELECT paper, direction FROM reported JOIN papers ON id = paper WHERE listed BETWEEN ? AND ?",
        (period.since.isoformat(), period.until.isoformat()),
    )
    return dict(rows)


def new_versions(store: Store, names: Sequence[str]) -> Mapping[str, list[TrackedPaper]]:
    """By direction, the liked papers that have a later version than the user last saw."""
    rows = store.execute(
        "SELECT paper, votes.direction, version, reported.day FROM votes JOIN reported USING (paper) WHERE vote > 0"
    ).fetchall()
    papers = load_papers(store, (row[0] for row in rows))
    revised: dict[str, list[TrackedPaper]] = {name: [] for name in names}
    for paper_id, direction, seen, day in rows:
        paper = papers[paper_id]
        # Hugging Face gives no version, so there the date must tell.
        if direction in revised and (paper.version > seen if seen else paper.version > 1 and paper.updated > day):
            revised[direction].append(paper)
    return revised


def _score(paper: TrackedPaper, rating: Rating) -> float:
    score = round(with_reception(rating.score, paper), 2)
    return min(score, round(PRIORITY_FLOORS["P2"] - 0.01, 2)) if paper.withdrawn else score
