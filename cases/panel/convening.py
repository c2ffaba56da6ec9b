"""Seating a panel for a case that is open, or finding that it needs none."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from cases.autonomy.applying import pinned_seats
from cases.holds import quarantine_over
from cases.intake.opening import is_drawn
from cases.lifecycle import adjourn, can_wait, park, send_to_person
from cases.models import Call, Case
from cases.panel import calling
from cases.panel.layout import widened
from cases.panel.seats import Bench
from cases.panel.sitting import Sitting
from cases.quarantine import hold
from cases.stewards import steward_of
from cases.vocabulary import ACTIVE, Agreement, Disposition, Status, StopReason, WaitReason, Wake
from cases.work import Work
from policies.vocabulary import Risk, SeatRole
from reviewhub.core.changes import SYSTEM

BACKLOG_PAUSE = timedelta(minutes=5)


def _waits_out_backlog(work: Work, case: Case) -> bool:
    pack = work.policy_today(case.domain_id).pack
    backlog = pack.backlog
    if backlog.sample_above is None or case.risk > Risk.R1 or case.terms.people or not can_wait(case):
        return False
    # The backlog may never clear, so no case waits past its SLA, nor once it was begun or someone has sent for it.
    sent_for = case.panel.get("sampled_out", 0) > work.now.timestamp()
    if sent_for or "sitting" in case.panel or work.now >= case.opened_at + pack.sla_of(case.priority):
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


def _kept(case: Case, *keys: str) -> dict[str, Any]:
    return {key: case.panel[key] for key in keys if key in case.panel}


def without_a_panel(work: Work, case: Case, reason: WaitReason, why: str, *, outage: bool = False) -> None:
    if case.panel.get("revision") != case.revision:  # What was found for an earlier revision says nothing of this one.
        case.panel = _kept(case, "sitting", "contested") | {"seats": [], "marks": [], "revision": None}
    case.panel = case.panel | {"why": why, "outage": outage}
    adjourn(case)
    gated = reason not in (WaitReason.SYSTEM_FAULT, WaitReason.UNKNOWN) and case.terms.people
    send_to_person(work, case, WaitReason.HARD_GATE if gated else reason)


def _has_no_policy(work: Work, case: Case) -> bool:
    return bool(case.policy.fault or work.policy_today(case.domain_id).fault)


def is_obstructed(work: Work, case: Case) -> bool:
    """Whether nothing of this case may go to a reviewer. What may be sent to whom is part of the policy."""
    waits = case.disposition == Disposition.UNKNOWN_RECONCILE
    return waits or _has_no_policy(work, case) or quarantine_over(work, case) is not None


def halt(work: Work, case: Case) -> None:
    if quarantine := quarantine_over(work, case):
        hold(work, case, quarantine)
        case.stop_reason = StopReason.POLICY_BLOCK
    elif _has_no_policy(work, case):
        case.stop_reason = StopReason.POLICY_BLOCK
        without_a_panel(work, case, WaitReason.SYSTEM_FAULT, "policy_fault")
    else:
        without_a_panel(work, case, WaitReason.UNKNOWN, "reconcile")


def convene(work: Work, case: Case) -> None:
    # Calls that an earlier revision never made must not hold on to the case's lifetime budget.
    unsent = [call for call in work.of(case, Call) if call.state == Call.State.PENDING]
    calling.abandon(work, case, [call for call in unsent if call.revision != case.revision])
    if not _waits_out_backlog(work, case):
        _seat(work, case)
        return
    if "sampled_out" not in case.panel:
        work.record(case, "review_case.deferred", SYSTEM, until=Wake.BACKLOG)
    until = work.now + BACKLOG_PAUSE
    case.panel = case.panel | {"sampled_out": until.timestamp()}
    park(case, Status.DEFERRED, Wake.BACKLOG, until)


def _seat(work: Work, case: Case) -> None:
    if (steward := steward_of(work, case)) and steward.convene():
        return
    bench, panel = Bench.of(work), case.panel
    kept: dict[int, str] = {}
    if resumed := panel.get("revision") == case.revision:
        roles = tuple(SeatRole(role) for role, _ in panel["seats"])
        roles = widened(roles) if panel.get("widen") else roles
        calls = [call for call in Sitting(work, case).calls() if call.seat >= 0 and call.round]
        kept = {call.seat: call.version for call in calls if call.is_review or call.is_open}
    else:
        roles = bench.roles(case)
    if not roles:
        case.agreement, case.drawn = Agreement.NOT_APPLICABLE, False
        without_a_panel(work, case, WaitReason.NO_QUORUM, "no_reviewers")
        return
    if (versions := pinned_seats(work, case, roles, kept) or bench.fill(case, roles, kept)) is None:
        outage = bench.fill(case, roles, kept, if_well=True) is not None
        case.agreement, case.stop_reason = case.agreement or Agreement.NOT_APPLICABLE, StopReason.HUMAN_REQUIRED
        without_a_panel(work, case, WaitReason.NO_QUORUM, "outage" if outage else "seats_unfilled", outage=outage)
        return
    take_seats(work, case, roles, versions, _kept(case, "as_of", "round") if resumed else {})


def take_seats(
    work: Work, case: Case, roles: Sequence[SeatRole], versions: Sequence[str], carried: dict[str, Any]
) -> None:
    panel, carried = case.panel, _kept(case, "contested") | carried
    if carried.get("round", 1) > 1:  # The round in session is open again, even if it had closed before.
        carried["closed"] = carried["round"] - 1
    case.panel = {
        "revision": case.revision,
        "as_of": work.now.isoformat(),
        "round": 1,
        "sitting": panel.get("sitting", 0) + 1,
        "seats": [[role.value, version] for role, version in zip(roles, versions, strict=True)],
    } | carried
    case.agreement = case.stop_reason = ""
    case.move(Status.REVIEWING)
    work.record(case, "review.started", SYSTEM, revision=case.revision, seats=case.panel["seats"])
