"""How much of a claim a source bears out, from 0 to 1."""

from deep_research.text.terms import terms


def support_score(claim: str, source: str) -> float:
    wanted = set(terms(claim))
    return len(wanted.intersection(terms(source))) / len(wanted) if wanted else 0.0
