"""What a check found, and the review that follows from it."""

from collections.abc import Iterable
from dataclasses import dataclass

from policies.vocabulary import DisagreementType
from reviewers.exchange import Argument, Review, ShownEvidence, Verdict

MAX_ARGUMENTS = 50
MAX_NAMED = 3
# A check is exact, but the fields that it reads are the sender's and may be mistyped.
CONFIDENCE = {Verdict.OPPOSE: 0.95, Verdict.QUALIFY: 0.8, Verdict.SUPPORT: 0.8, Verdict.ABSTAIN: 0.5}
WORST_FIRST = list(CONFIDENCE)


@dataclass(frozen=True, slots=True)
class Finding:
    position: Verdict
    code: str
    claim: str
    items: tuple[ShownEvidence, ...] = ()
    type: DisagreementType | None = None


def listing(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - MAX_NAMED} more" if len(unique) > MAX_NAMED else ""
    return ", ".join(unique[:MAX_NAMED]) + more


def review_of(findings: Iterable[Finding], usual_type: DisagreementType) -> Review:
    """The worst finding is the verdict."""
    ranked = sorted(findings, key=lambda finding: WORST_FIRST.index(finding.position))
    arguments = [
        Argument(
            position=finding.position,
            claim=finding.claim,
            evidence_ids=[item.id for item in finding.items][:200],
            type=finding.type or usual_type,
        )
        for finding in ranked[:MAX_ARGUMENTS]
    ]
    return Review(
        verdict=ranked[0].position,
        confidence=CONFIDENCE[ranked[0].position],
        arguments=arguments,
        evidence_used=list(dict.fromkeys(item.id for finding in ranked for item in finding.items))[:200],
        reason_codes=list(dict.fromkeys(finding.code for finding in ranked)),
    )
