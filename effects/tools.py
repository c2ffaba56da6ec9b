"""Grants of scoped tools. One is asked for as an ordinary approval, and lasts for one goal and at most an hour."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from cases.goals.access import as_sender, find_goal
from cases.goals.creating import open_alone
from cases.goals.loop import Loop
from cases.goals.models import ToolGrant
from cases.goals.requests import ToolRequest
from cases.goals.submitting import hold_goal
from cases.goals.vocabulary import OVER, WITH_PERSON, goal_label
from cases.intake.arrival import Arrival
from cases.models import Case
from cases.vocabulary import APPROVING, ENDED, id_of, label_of
from cases.work import writing
from effects.grants import Redemption, Report, redeem, report_result
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import GRANT
from reviewhub.core.errors import Conflict, Invalid
from reviewhub.core.races import retried

MOST_ASKS = 50
Standing = Literal["pending", "active", "held", "refused", "ended"]


@dataclass(frozen=True)
class ToolStanding:
    tool: str
    status: Standing
    approval: int | None
    ends_at: datetime | None


def standing_of(loop: Loop, grant: ToolGrant) -> ToolStanding:
    status: Standing = "active" if grant.began_at else "pending"
    today = loop.work.policy_today(loop.case.domain_id)
    if grant.ends_at and grant.ends_at <= loop.work.now:
        status = "ended"
    elif not grant.began_at and grant.approval_id:
        (approval,) = loop.work.all(Case, "id", grant.approval_id)
        if approval.status in ENDED and approval.outcome not in APPROVING:
            status = "ended" if approval.end_reason else "refused"
    elif grant.began_at and (
        loop.case.quarantine_id
        or loop.work.domain(loop.case.domain_id).stop_reason
        or today.fault
        or today.action(grant.tool).forbidden
    ):
        status = "held"
    return ToolStanding(grant.tool, status, grant.approval_id, grant.ends_at)


def _ask(loop: Loop, access: Access, request: ToolRequest) -> ToolGrant:
    work, case, tool = loop.work, loop.case, request.tool
    if work.policy_today(case.domain_id).action(tool).via != GRANT:
        raise Invalid(f"tool: the action {tool} is delivered by ReviewHub, and cannot be granted.", field="tool")
    if len(work.of(case, ToolGrant)) >= MOST_ASKS:
        raise Conflict(f"A goal may have at most {MOST_ASKS} grants.", code="too_many_grants")
    minutes = f"{loop.policy.grant_lasts / 60:g} minutes"
    signal = {
        "domain": case.domain_id,
        "type": "tool_grant",
        "statement": f"Let {access.name} use {tool} for {loop.goal.label}, for up to {minutes}.",
        "evidence": [{"source": access.name, "text": request.reason}] if request.reason.strip() else [],
        "effects": [{"action": tool, "target": loop.goal.label}],
    }
    sender = as_sender(access, case.domain_id)
    approval = open_alone(work, sender, Arrival.read(signal, sender))
    loop.record("tool_asked", access.name, tool=tool, approval=approval.label)
    return work.add(ToolGrant(case_id=case.id, tool=tool, approval_id=approval.id))


@retried
def _find_or_ask(access: Access, label: str, request: ToolRequest) -> tuple[ToolStanding, bool]:
    """Also says whether an approval waits to be taken up."""
    with writing() as work:
        loop = Loop(work, find_goal(work, access, label))
        access.require(Ability.WORK, loop.case.domain_id)
        if request.tool not in loop.policy.scoped_tools:
            raise Invalid(f"tool: {request.tool} is not among this domain's scoped_tools.", field="tool")
        if loop.goal.state in OVER | WITH_PERSON:
            return ToolStanding(request.tool, "ended", None, None), False
        hold_goal(loop, access)
        held = [grant for grant in work.of(loop.case, ToolGrant) if grant.tool == request.tool]
        if not held or standing_of(loop, held[-1]).status == "ended":
            held.append(_ask(loop, access, request))
        standing = standing_of(loop, held[-1])
        approvals = work.all(Case, "id", standing.approval or 0) if standing.status == "pending" else []
        return standing, any(approval.outcome in APPROVING for approval in approvals)


@retried
def _begin(access: Access, label: str, approval: Case) -> ToolStanding:
    """The hour runs from the approval."""
    with writing() as work:
        loop = Loop(work, find_goal(work, access, label))
        grant = next(one for one in work.of(loop.case, ToolGrant) if one.approval_id == approval.id)
        if grant.ends_at is None and approval.closed_at:
            grant.began_at, grant.ends_at = work.now, approval.closed_at + timedelta(seconds=loop.policy.grant_lasts)
            loop.record("tool_granted", approval.decided_by, tool=grant.tool, approval=approval.label)
        return standing_of(loop, grant)


def ask_for_tool(access: Access, label: str, request: ToolRequest) -> ToolStanding:
    """Whether the agent may use the tool now. With no grant in force or under way, this asks for one."""
    standing, is_approved = _find_or_ask(access, label, request)
    if not is_approved:
        return standing
    target, approval = goal_label(id_of(label) or 0), label_of(standing.approval or 0)
    try:  # It passes the effect gate like any other grant. Each step may be repeated.
        redeem(access, approval, Redemption(action=request.tool, target=target, attempt=target))
    except Conflict as refusal:
        return replace(standing, status="held" if refusal.code in ("grant_held", "quarantined") else "refused")
    return _begin(access, label, report_result(access, approval, Report(status="committed", attempt=target)))
