"""Likes and dislikes: finding the papers that are meant, and moving the keywords."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from deep_research.core.errors import InputError
from deep_research.core.settings import Settings
from deep_research.text.arxiv_ids import parse_arxiv_id
from deep_research.track import history, learning
from deep_research.track.directions import Direction, require_directions
from deep_research.track.keyword_log import Change, changing, set_vote, votes
from deep_research.track.keywords import Keywords
from deep_research.track.papers import TrackedPaper
from deep_research.track.period import today
from deep_research.track.ranking import weights_after_vote
from deep_research.track.selection import ratings_for
from deep_research.track.store import Store, load_papers, open_store, recent_papers, save_papers


@dataclass
class Ballot:
    name: str  # as the user gave it
    paper: TrackedPaper
    direction: Direction
    vote: int


def give_feedback(asked: Mapping[str, int], digest_name: str, settings: Settings) -> tuple[list[Ballot], Change]:
    """`asked` maps numbers in a digest, or arXiv ids, to 1 or -1. One bad name and nothing is recorded."""
    directions = require_directions(settings)
    with open_store() as store:
        ids = _paper_ids(store, list(asked), digest_name)
        papers = load_papers(store, ids.values())
    papers |= _fetched([paper_id for paper_id in ids.values() if paper_id not in papers], settings)
    if len({(ids[name], vote) for name, vote in asked.items()}) > len(papers):
        raise InputError("One paper is both liked and disliked. Name it once.")
    with open_store(write=True) as store, changing(store, "feedback") as (keywords, change):
        save_papers(store, papers.values())
        homes = _homes(store, directions, keywords, papers)
        ballots = [Ballot(name, papers[ids[name]], homes[ids[name]], vote) for name, vote in asked.items()]
        counted = [ballot for ballot in ballots if _count(store, keywords, change, ballot)]
        background = list(recent_papers(store, learning.BACKGROUND_PAPERS).values())
        for direction in directions:
            if any(ballot.direction is direction and ballot.vote > 0 for ballot in counted):
                learning.learn_from_likes(store, keywords, direction, background)
        learning.start_fading(keywords)
    return ballots, change


def _count(store: Store, keywords: Keywords, change: Change, ballot: Ballot) -> bool:
    """False when the vote stands already."""
    paper, direction, earlier = ballot.paper, ballot.direction, votes(store).get(ballot.paper.id)
    if earlier and earlier[:2] == (direction.name, ballot.vote):
        return False
    day = today().isoformat()
    change.votes[paper.id] = (earlier, (direction.name, ballot.vote, day))
    set_vote(store, paper.id, change.votes[paper.id][1])
    # A paper that the user names is one that they have seen: it is not news, and its later versions are.
    store.execute(
        "INSERT OR IGNORE INTO reported VALUES (?, '', ?, ?, ?)", (paper.id, direction.name, paper.version, day)
    )
    store.execute("DELETE FROM waiting WHERE paper = ?", (paper.id,))
    moved = weights_after_vote(keywords.movable(direction), paper, ballot.vote, earlier[1] if earlier else 0)
    for term, weight in moved.items():
        keywords.move(direction, term, weight)
    return True


def _paper_ids(store: Store, names: Sequence[str], digest_name: str) -> dict[str, str]:
    known = history.digests(store)
    # The latest list that the user has seen, which an empty rerun is not.
    listed = sorted((digest for digest in known if digest.scan["papers"]), key=lambda digest: digest.delivered_at)
    digest = history.find_digest(known, digest_name) if digest_name else listed[-1] if listed else None
    same_run = [other for other in known if digest and other.scan["run"] == digest.scan["run"]]
    numbered = {str(paper["number"]): paper["id"] for other in same_run for paper in other.scan["papers"]}
    ids = {}
    for name in names:
        if parsed := parse_arxiv_id(name):
            ids[name] = parsed.id
        elif name in numbered:
            ids[name] = numbered[name]
        elif digest:
            raise InputError(
                f"{digest.name} has no paper {name[:40]!r} (it has {len(numbered)}). "
                "Give a number from it, an arXiv id, or another digest with --digest."
            )
        else:
            raise InputError(
                f"No digest has papers yet, so {name[:40]!r} names none. Give an arXiv id, or run `deep scan`."
            )
    return ids


def _fetched(ids: Sequence[str], settings: Settings) -> dict[str, TrackedPaper]:
    if not ids:
        return {}
    from deep_research.services.http import Client
    from deep_research.track.arxiv_source import ArxivSource

    papers = {paper.id: paper for paper in ArxivSource(Client(settings)).by_ids(ids)}
    if unknown := [paper_id for paper_id in ids if paper_id not in papers]:
        raise InputError(f"arXiv has no paper {unknown[0]}. Check the id; nothing was recorded.")
    return papers


def _homes(
    store: Store, directions: Sequence[Direction], keywords: Keywords, papers: Mapping[str, TrackedPaper]
) -> dict[str, Direction]:
    """The direction under which each paper was reported, else the one that it suits best."""
    by_name = {direction.name: direction for direction in directions}
    rows = store.execute("SELECT paper, direction FROM reported")
    homes = {paper_id: by_name[name] for paper_id, name in rows if paper_id in papers and name in by_name}
    if strays := [paper for paper in papers.values() if paper.id not in homes]:
        ratings = ratings_for(store, directions, keywords, strays)
        for paper in strays:
            scores = [rated[paper.id].score for rated in ratings]
            homes[paper.id] = directions[scores.index(max(scores))]
    return homes
