"""The disagreement set: who held what, blind and in the end, and what kind of difference it is."""

from collections.abc import Sequence
from typing import Any

from cases.panel.ledger import Entry
from cases.panel.opinions import Opinion, in_order
from policies.vocabulary import CaseType, DisagreementType, SeatRole
from reviewers.exchange import Verdict

OF_ROLE = {
    SeatRole.EVIDENCE_AUDITOR: DisagreementType.EVIDENTIAL,
    SeatRole.TEMPORAL_CHECKER: DisagreementType.TEMPORAL,
    SeatRole.POLICY_REVIEWER: DisagreementType.POLICY,
}
OF_CASE_TYPE: dict[str, DisagreementType] = {
    CaseType.EVENT_COREFERENCE_CONFLICT: DisagreementType.IDENTITY,
    CaseType.ENTITY_ALIGNMENT_CONFLICT: DisagreementType.IDENTITY,
    CaseType.TEMPORAL_CONFLICT: DisagreementType.TEMPORAL,
    CaseType.CAUSAL_PROMOTION_REVIEW: DisagreementType.CAUSAL,
    CaseType.EVIDENCE_CONTRADICTION: DisagreementType.EVIDENTIAL,
    CaseType.TAXONOMY_CONFLICT: DisagreementType.SEMANTIC,
}


def _differ(opinions: Sequence[Opinion]) -> bool:
    if any(opinion.is_critical and opinion.review.verdict == Verdict.QUALIFY for opinion in opinions):
        return True
    against = any(opinion.side == Verdict.OPPOSE for opinion in opinions)
    return against and any(opinion.votes and opinion.side == Verdict.SUPPORT for opinion in opinions)


def _types(opinions: Sequence[Opinion], ledger: Sequence[Entry], case_type: str) -> list[str]:
    """What the objectors said it is about; failing that, what their roles or the case suggest."""
    objections = [entry.type for entry in ledger if entry.position in (Verdict.OPPOSE, Verdict.QUALIFY)]
    objectors = [opinion.role for opinion in opinions if opinion.side == Verdict.OPPOSE]
    # Whatever their grounds, those who differ on "is it the same?" differ on identity.
    same = SeatRole.RESOLVER in objectors or OF_CASE_TYPE.get(case_type) == DisagreementType.IDENTITY
    objections += [DisagreementType.IDENTITY] * same
    for types in (objections, [OF_ROLE.get(role) for role in objectors], [entry.type for entry in ledger]):
        if known := [kind.value for kind in types if kind and kind != DisagreementType.UNKNOWN]:
            return list(dict.fromkeys(known))
    return [OF_CASE_TYPE.get(case_type, DisagreementType.UNKNOWN).value]


def disagreement_in(opinions: Sequence[Opinion], ledger: Sequence[Entry], case_type: str) -> dict[str, Any] | None:
    """Kept even if the panel later came to agree. It holds ids and verdicts, and the reviews hold the words."""
    opinions = in_order(opinions)
    rounds = {opinion.round for opinion in opinions}
    if not any(_differ([opinion for opinion in opinions if opinion.round == number]) for number in rounds):
        return None
    final = {opinion.seat: opinion for opinion in opinions}
    blind = {opinion.seat: opinion.review.verdict.value for opinion in opinions if opinion.round == 1}
    positions = [
        {
            "reviewer": opinion.reviewer,
            "role": opinion.role.value,
            "blind": blind.get(seat),
            "final": opinion.review.verdict.value,
            "arguments": [entry.id for entry in ledger if any(w.author.seat == seat for w in entry.wordings)],
        }
        for seat, opinion in sorted(final.items())
    ]
    types = _types(opinions, ledger, case_type)
    return {"types": types, "positions": positions, "resolved": not _differ(list(final.values()))}
