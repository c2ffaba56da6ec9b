"""Which seats a review has, given its plan and who is registered."""

from collections.abc import Sequence
from dataclasses import dataclass

from policies.pack import GlobalLimits, ReviewPlan
from policies.terms import Terms
from policies.vocabulary import VOTING_ROLES, CaseType, Risk, SeatRole, Strategy
from reviewers.seating import TYPICAL_CALL, Candidate

FULL_BENCH = 3
VOTES = {Strategy.SINGLE: 1, Strategy.DUAL: 2, Strategy.PANEL: FULL_BENCH}
CAUSAL_SEATS = (SeatRole.EVIDENCE_AUDITOR, SeatRole.TEMPORAL_CHECKER, SeatRole.CHALLENGER, SeatRole.POLICY_REVIEWER)
IDENTITY_TYPES = (CaseType.EVENT_COREFERENCE_CONFLICT, CaseType.ENTITY_ALIGNMENT_CONFLICT)


@dataclass(frozen=True)
class Question:
    case_type: str
    terms: Terms
    has_evidence: bool


def _chosen_votes(plan: ReviewPlan, question: Question, voters: Sequence[Candidate]) -> int:
    """For a named review that leaves its size open: more seats for more risk or doubt, as far as its cost allows."""
    terms = question.terms
    doubts = (terms.uncertainty >= 0.5) + (not question.has_evidence) + (question.case_type in IDENTITY_TYPES)
    votes = min(1 + (terms.risk >= Risk.R2) + (terms.risk >= Risk.R3) + doubts, FULL_BENCH)
    if plan.budget.max_cost is not None:
        prices = sorted(voter.spec.price.of(TYPICAL_CALL) for voter in voters)
        while votes > 1 and sum(prices[:votes]) > plan.budget.max_cost:
            votes -= 1
    return votes


def roles_for(
    plan: ReviewPlan, limits: GlobalLimits, question: Question, registered: Sequence[Candidate], *, is_default: bool
) -> tuple[SeatRole, ...]:
    """Health plays no part here, so an outage cannot shrink a panel."""
    roles = _votes_for(plan, question, registered, is_default) if plan.seats is None else list(plan.seats)
    if not roles:
        return ()
    roles += [_voter_among(roles) or SeatRole.PRIMARY] * (question.terms.votes - sum(r in VOTING_ROLES for r in roles))
    required = [*limits.seats, *(CAUSAL_SEATS if question.case_type == CaseType.CAUSAL_PROMOTION_REVIEW else ())]
    roles += [role for role in dict.fromkeys(required) if role not in roles]
    short = max(plan.quorum or 1, limits.quorum or 1) - len(roles)
    return (*roles, *[_voter_among(roles) or SeatRole.PRIMARY] * short)


def _votes_for(
    plan: ReviewPlan, question: Question, registered: Sequence[Candidate], is_default: bool
) -> list[SeatRole]:
    resolves = question.case_type in IDENTITY_TYPES and any(SeatRole.RESOLVER in c.spec.roles for c in registered)
    voter = SeatRole.RESOLVER if resolves else SeatRole.PRIMARY
    if plan.strategy in VOTES:
        return [voter] * max(VOTES[plan.strategy], plan.diversity.families, plan.diversity.providers)
    voters = [candidate for candidate in registered if voter in candidate.spec.roles]
    wanted = FULL_BENCH if plan.strategy or is_default else _chosen_votes(plan, question, voters)
    return [voter] * min(max(wanted, plan.diversity.families, plan.diversity.providers), len(voters))


def _voter_among(roles: Sequence[SeatRole]) -> SeatRole | None:
    return next((role for role in roles if role in VOTING_ROLES), None)


def strategy_of(plan: ReviewPlan, roles: Sequence[SeatRole]) -> Strategy:
    if plan.strategy and plan.strategy.rank > Strategy.PANEL.rank:
        return plan.strategy
    return {1: Strategy.SINGLE, 2: Strategy.DUAL}.get(len(roles), Strategy.PANEL)


def widened(roles: Sequence[SeatRole]) -> tuple[SeatRole, ...]:
    """The next strategy's seats: one more vote, while the review is smaller than a panel."""
    voter = _voter_among(roles)
    return (*roles, voter) if voter and len(roles) < FULL_BENCH else tuple(roles)
