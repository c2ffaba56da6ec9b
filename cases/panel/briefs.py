"""What one seat is shown: only what its role needs and its reviewer is cleared for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cases.panel.agreement import tally
from cases.panel.ledger import build_ledger, digest_for
from cases.panel.opinions import Opinion
from policies.policy import Policy
from policies.terms import Terms
from policies.vocabulary import SeatRole, Sensitivity
from reviewers.exchange import Brief, Envelope, ShownEvidence
from reviewhub.core.digests import digest

REDACTED = "[redacted]"
MOST_QUESTIONS = 20
SCREENING = 0  # The round of one cheap call before the panel, which the panel never hears of.


@dataclass(frozen=True)
class Exhibit:
    shown: ShownEvidence
    sensitivity: Sensitivity
    from_round: int  # The first round of this revision that gets it.


@dataclass(frozen=True)
class Dossier:
    """A revision of a case with its reviews so far."""

    case_id: str
    revision: int
    case_type: str
    subject: str
    statement: str
    effects: Sequence[dict[str, Any]]
    signal: dict[str, Any]
    as_of: str
    terms: Terms
    policy: Policy
    redactions: Sequence[re.Pattern[str]]
    roles: Sequence[SeatRole]
    exhibits: Sequence[Exhibit]
    opinions: Sequence[Opinion]


def visible(exhibits: Sequence[Exhibit], round_number: int, cleared: Sensitivity) -> list[Exhibit]:
    reached = max(round_number, 1)
    return [item for item in exhibits if item.from_round <= reached and item.sensitivity.rank <= cleared.rank]


def redact(value: Any, patterns: Sequence[re.Pattern[str]]) -> Any:
    if not patterns or value is None or isinstance(value, bool):
        return value
    if isinstance(value, dict):
        return {redact(key, patterns): redact(member, patterns) for key, member in value.items()}
    if isinstance(value, list):
        return [redact(member, patterns) for member in value]
    text = str(value)
    for pattern in patterns:
        text = pattern.sub(lambda match: REDACTED if match[0] else "", text)
    return value if text == str(value) else text


def _from_the_ledger(dossier: Dossier, round_number: int, cleared: Sensitivity) -> tuple[list[Envelope], list[str]]:
    earlier = [opinion for opinion in dossier.opinions if opinion.round < round_number]
    if not earlier:
        return [], []
    last = [opinion for opinion in earlier if opinion.round == round_number - 1]
    patterns = dossier.redactions
    envelopes = [
        Envelope(
            id=entry.id,
            sender=wording.author.reviewer,
            role=wording.author.role,
            position=entry.position,
            type=entry.type,
            claim=(claim := redact(wording.claim, patterns) or "No argument was given."),
            evidence_ids=list(entry.evidence_ids),
            digest=digest([claim, entry.position, entry.evidence_ids]),
        )
        for entry, wording in digest_for(build_ledger(earlier), tally(dossier.roles, last).leaning, cleared)
    ]
    unknowns = (text for opinion in last if opinion.saw.rank <= cleared.rank for text in opinion.review.unknowns)
    return envelopes, redact(list(dict.fromkeys(unknowns))[:MOST_QUESTIONS], patterns)


def _policy_facts(dossier: Dossier) -> dict[str, Any]:
    terms, policy = dossier.terms, dossier.policy
    asked = list(dict.fromkeys(effect["action"] for effect in dossier.effects))
    return {
        "risk": terms.risk,
        "hazards": list(terms.hazards),
        "reasons": list(terms.reasons),
        "undeclared_actions": [name for name in asked if name not in policy.actions and not policy.operation_of(name)],
        "forbidden_actions": [name for name in asked if policy.action(name).forbidden],
    }


def brief_for(dossier: Dossier, role: SeatRole, round_number: int, cleared: Sensitivity) -> Brief:
    pack, patterns = dossier.policy.pack, dossier.redactions
    evidence = [item.shown for item in visible(dossier.exhibits, round_number, cleared)]
    if patterns:
        texts = [
            {name: redact(getattr(item, name), patterns) for name in ("source", "text", "url")} for item in evidence
        ]
        evidence = [item.model_copy(update=text) for item, text in zip(evidence, texts, strict=True)]
    # A vote can release the effects, so every voter sees them.
    acts = role != SeatRole.TEMPORAL_CHECKER
    effects = [
        {key: redact(effect[key], patterns) for key in ("action", "target", "params")}
        for effect in (dossier.effects if acts else ())
    ]
    # A label that came in with the data would hand the reviewer the answer.
    attributes = {key: value for key, value in dossier.signal.get("attributes", {}).items() if key.lower() != "truth"}
    arguments, questions = _from_the_ledger(dossier, round_number, cleared)
    return Brief(
        case_id=dossier.case_id,
        revision=dossier.revision,
        round=round_number,
        role=role,
        statement=redact(dossier.statement, patterns),
        evidence=evidence,
        effects=effects,
        arguments=arguments,
        open_questions=questions,
        case_type=dossier.case_type,
        subject=redact(dossier.subject, patterns),
        attributes=redact(attributes, patterns) if acts else {},
        occurred_at=dossier.signal.get("occurred_at"),
        as_of=dossier.as_of,
        guidance=pack.guidance,
        policy=redact(_policy_facts(dossier), patterns) if role == SeatRole.POLICY_REVIEWER else {},
        conservative_actions=pack.conservative_actions,
        can_search=bool(pack.search),
    )
