"""Standing in the live panel: what each vote weighs, and in open review, what the votes come to."""

from typing import Any

from cases.panel.seats import Bench, plan_of
from cases.panel.sitting import Sitting
from reviewers.exchange import Verdict
from reviewers.registry import spec_at
from reviewers.standing.rules.weighing import FEWEST_VOTES, weigh


def weigh_votes(sitting: Sitting) -> dict[str, Any]:
    """As the blind round closes. What it returns goes into the trail, so later reputations change no old decision."""
    case, bench = sitting.case, Bench.of(sitting.work)
    versions = [version for _, version in case.panel["seats"]]
    author = bench.author_in_open_review(case)
    if author is None and not any(spec_at(version).account for version in versions):
        return {}
    community = bench.community(case.domain_id)
    facts: dict[str, Any] = {"weights": [community.weight(version) for version in versions]}
    opinions = sitting.said_in(1)
    votes = [opinion for opinion in opinions if opinion.votes]
    earned = any(spec_at(version).earned for version in versions)
    if author is not None and votes and not plan_of(case).confirm and (earned or len(votes) >= FEWEST_VOTES):
        endorsed = round(community.agent(author).reputation.endorsed, 4)
        verdicts, weights = [vote.review.verdict for vote in votes], [facts["weights"][vote.seat] for vote in votes]
        result = weigh(verdicts, weights, endorsed, community.policy)
        # No weight overrides a critical point or a specialist's objection.
        if any(opinion.is_critical and opinion.side != result.verdict for opinion in opinions):
            result = result._replace(verdict=None, why="critical")
        elif result.verdict == Verdict.SUPPORT and any(not o.votes and o.side == Verdict.OPPOSE for o in opinions):
            result = result._replace(verdict=None, why="objected")
        facts["weighed"] = result._asdict() | {"author": endorsed}
    case.panel = case.panel | facts
    return facts
