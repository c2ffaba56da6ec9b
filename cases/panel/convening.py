"""Seating a panel for a case that is open, or finding that it needs none."""

from datetime import timedelta

from cases.holds import quarantine_over
from cases.intake.opening import is_drawn
from cases.lifecycle import adjourn, can_wait, park, send_to_person
from cases.models import Case
from cases.panel.layout import widened
from cases.panel.seats import Bench
from cases.panel.sitting import Sitting
from cases.quarantine import hold
from cases.vocabulary import ACTIVE, Agreement, Disposition, Status, StopReason, WaitReason, Wake
from cases.work import Work
from policies.vocabulary import Risk, SeatRole
from reviewhub.core.changes import SYSTEM

BACKLOG_PAUSE = timedelta(minutes=5)


def _waits_out_backlog(work: Work, case: Case) -> bool:
    backlog = work.policy_today(case.domain_id).pack.backlog
    if backlog.sample_above is None or case.risk > Risk.R1 or case.terms.people or not can_wait(case):
        return False
    key = f"backlog of {case.domain_id}"
    if key not in work.shared:
        # Cases that are not yet seated do not count: they are what is being let in.
        seated = Case.objects.filter(domain_id=case.domain_id, status__in=ACTIVE - {Status.OPEN})
        work.shared[key] = seated.values("id")[: backlog.sample_above].count()
    if work.shared[key] >= backlog.sample_above and not is_drawn("sample", case.label, backlog.sample_rate):
        return True
    work.shared[key] += 1
    return False


def without_a_panel(work: Work, case: Case, reason: WaitReason, why: str, *, outage: bool = False) -> None:
    fresh: dict[str, object] = (
        {} if case.panel.get("revision") == case.revision else {"seats": [], "marks": [], "revision": None}
    )
    case.panel = case.panel | fresh | {"why": why, "outage": outage}
    adjourn(case)
    gated = case.terms.people and reason not in (WaitReason.SYSTEM_FAULT, WaitReason.UNKNOWN)
    send_to_person(work, case, WaitReason.HARD_GATE if gated else reason)


def convene(work: Work, case: Case) -> None:
    if quarantine := quarantine_over(work, case):
        hold(work, case, quarantine)
        case.stop_reason = StopReason.POLICY_BLOCK
    elif case.policy.fault or work.policy_today(case.domain_id).fault:
        # What may be sent to whom is part of the policy.
        case.stop_reason = StopReason.POLICY_BLOCK
        without_a_panel(work, case, WaitReason.SYSTEM_FAULT, "policy_fault")
    elif case.disposition == Disposition.UNKNOWN_RECONCILE:
        without_a_panel(work, case, WaitReason.UNKNOWN, "reconcile")
    elif _waits_out_backlog(work, case):
        if not case.panel.get("sampled_out"):
            work.record(case, "review_case.deferred", SYSTEM, until=Wake.BACKLOG)
        case.panel = case.panel | {"sampled_out": True}
        park(case, Status.DEFERRED, Wake.BACKLOG, work.now + BACKLOG_PAUSE)
    else:
        _seat(work, case)


def _seat(work: Work, case: Case) -> None:
    bench, panel = Bench.of(work), case.panel
    kept: dict[int, str] = {}
    if resumed := panel.get("revision") == case.revision:
        roles = tuple(SeatRole(role) for role, _ in panel["seats"])
        roles = widened(roles) if panel.get("widen") else roles
        kept = {call.seat: call.version for call in Sitting(work, case).calls() if call.is_review or call.is_open}
        kept = {seat: version for seat, version in kept.items() if seat >= 0}
    else:
        roles = bench.roles(case)
    if not roles:
        case.agreement, case.drawn = Agreement.NOT_APPLICABLE, False
        without_a_panel(work, case, WaitReason.NO_QUORUM, "no_reviewers")
        return
    if (versions := bench.fill(case, roles, kept)) is None:
        outage = bench.fill(case, roles, kept, if_well=True) is not None
        case.agreement, case.stop_reason = case.agreement or Agreement.NOT_APPLICABLE, StopReason.HUMAN_REQUIRED
        without_a_panel(work, case, WaitReason.NO_QUORUM, "outage" if outage else "seats_unfilled", outage=outage)
        return
    carried = ("as_of", "round", "closed", "contested") if resumed else ("contested",)
    case.panel = {
        "revision": case.revision,
        "as_of": work.now.isoformat(),
        "round": 1,
        "sitting": panel.get("sitting", 0) + 1,
        "seats": [[role.value, version] for role, version in zip(roles, versions, strict=True)],
    } | {key: panel[key] for key in carried if key in panel}
    case.agreement = case.stop_reason = ""
    case.move(Status.REVIEWING)
    work.record(case, "review.started", SYSTEM, revision=case.revision, seats=case.panel["seats"])
