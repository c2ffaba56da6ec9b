"""Certificates in the panel's work: who is seated, whom the rule asks next, and which drawn cases test it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cases import once
from cases.autonomy.pins import certificate_over, policy_holds, roster_of
from cases.autonomy.sheets import sheet_of, warns
from cases.evidence import evidence_of
from cases.holds import lock_over
from cases.models import Audit, Case, Certificate
from cases.panel.seats import Bench, plan_of
from cases.panel.sitting import Sitting
from cases.work import Work
from policies.vocabulary import VOTING_ROLES, Mode, SeatRole, Sensitivity
from reviewers.exchange import Verdict
from reviewers.registry import spec_at


@dataclass(frozen=True)
class Step:
    """The rule wants the reviews of more seats, or gives a verdict, or says why a person must."""

    certificate: Certificate
    seats: Sequence[int] = ()
    verdict: Verdict | None = None
    confidence: float | None = None
    why: str | None = None


def _sees_everything(work: Work, case: Case, roster: Sequence[Sequence[str]]) -> bool:
    level = max((Sensitivity(item.sensitivity).rank for item in evidence_of(work, case)), default=0)
    return all(spec_at(version).cleared_for.rank >= level for _, version in roster)


def pinned_seats(work: Work, case: Case, roles: Sequence[SeatRole], kept: Mapping[int, str]) -> list[str] | None:
    """A certificate's reviewers keep their seats while they can serve, however others' records move."""
    certificate = certificate_over(work, case)
    if certificate is None or sorted(roles) != sorted(role for role, _ in certificate.roster):
        return None
    holders = {role: iter([version for held, version in certificate.roster if held == role]) for role in roles}
    versions = [next(holders[role]) for role in roles]
    available = {candidate.version for candidate in Bench.of(work).available(case)}
    can_serve = available.issuperset(versions) and _sees_everything(work, case, certificate.roster)
    fits = policy_holds(work, case, certificate) and all(versions[seat] == held for seat, held in kept.items())
    return versions if can_serve and fits else None


def _why_not_covered(sitting: Sitting, certificate: Certificate) -> str | None:
    """One test for live cases and for audits, so that the rule is tested on just the cases that it gets."""
    work, case = sitting.work, sitting.case
    if roster_of(case.panel["seats"]) != certificate.roster:
        return "other_roster"
    if not policy_holds(work, case, certificate):
        return "uncertified"
    barred = (
        case.terms.people
        or case.flagged
        or case.panel.get("contested")
        or plan_of(case).confirm
        or any(warns(call, case.risk) for call in sitting.all_calls if call.revision < case.revision)
        or not _sees_everything(work, case, certificate.roster)
        or lock_over(work, case)
        or once.repeated(work, case)
    )
    return "uncertified" if barred else None


def _acting_on(work: Work, case: Case) -> Certificate | None:
    certificate = certificate_over(work, case)
    if certificate is None or not certificate.is_on:
        return None
    mode = Mode.highest(case.policy.mode, work.policy_today(case.domain_id).mode)
    return certificate if mode == Mode.CONDITIONAL_AUTO else None


def bar_to_unanimity(sitting: Sitting) -> str | None:
    """Where a certificate acts, a case that its rule could not take goes to a person, however the panel agrees."""
    if (certificate := _acting_on(sitting.work, sitting.case)) is None:
        return None
    return "audits_overdue" if certificate.paused else _why_not_covered(sitting, certificate) or "uncertified"


def next_step(sitting: Sitting) -> Step | None:
    """None for a case that gets the whole panel. It is worked out afresh after each answer."""
    work, case = sitting.work, sitting.case
    certificate = None if case.drawn else _acting_on(work, case)
    if certificate is None or certificate.rung is None or certificate.paused:
        return None
    if work.domain(case.domain_id).degrade_reason or _why_not_covered(sitting, certificate):
        return None
    from cases.autonomy.rule import rule_of

    roster, sheet = certificate.roster, sheet_of(certificate.roster, sitting.calls(1), case.risk)
    if any(entry.warns for entry in sheet):
        return Step(certificate, why="warned")
    (finding,) = rule_of(certificate).findings(certificate.rung, [sheet])
    if wanted := [roster[place] for place in finding.asked if sheet[place].verdict is None]:
        # Voters are asked one at a time, and specialists together.
        now = wanted[:1] if wanted[0][0] in VOTING_ROLES else wanted
        return Step(certificate, seats=[case.panel["seats"].index(seat) for seat in now])
    if finding.side:
        verdict = Verdict.SUPPORT if finding.side > 0 else Verdict.OPPOSE
        return Step(certificate, verdict=verdict, confidence=round(finding.confidence, 4))
    return Step(certificate, why={0: "unsure", 1: "objected", -1: "risk"}[finding.scored])


def note_audit(sitting: Sitting) -> None:
    """As a drawn case's blind round closes, and before its warnings are heeded: the rule may never have met them."""
    work, case = sitting.work, sitting.case
    certificate = certificate_over(work, case)
    if certificate is None or case.id <= certificate.after_case or _why_not_covered(sitting, certificate):
        return
    audit = Audit(
        certificate_id=certificate.pk,
        case_id=case.id,
        revision=case.revision,
        incident_id=case.incident_id,
        sheet=[list(entry) for entry in sheet_of(certificate.roster, sitting.calls(1), case.risk)],
        due_at=case.due_at or work.now + case.policy.pack.sla_of(case.priority),
    )
    if "audits" not in work.shared:
        work.shared["audits"] = []
        # A case counts once, and so does an incident.
        work.after_writing.append(lambda: Audit.objects.bulk_create(work.shared["audits"], ignore_conflicts=True))
    work.shared["audits"].append(audit)
