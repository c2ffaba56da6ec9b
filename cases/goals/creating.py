"""Making a goal, whoever asks: its contract goes through intake as a signal, and opens its case."""

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from cases import dependencies
from cases.goals.access import as_sender, find_goal
from cases.goals.loop import Loop
from cases.goals.models import Dispatches, Goal, ToolGrant
from cases.goals.requests import Contract, GoalRequest, Plan, PlanStep
from cases.goals.vocabulary import BEFORE_WORK, UNCLAIMED, WITH_AGENT, Difficulty, State
from cases.intake.arrival import Arrival, Sending
from cases.intake.matching import Matches
from cases.intake.placing import Placing
from cases.intake.receiving import Rulings
from cases.intake.storms import Storms
from cases.models import Case
from cases.work import Work, writing
from policies.access import Access
from policies.models import Domain, PolicyDecision
from policies.roles import Ability
from policies.steering import addresses_reviewer
from policies.vocabulary import CaseType, Risk
from reviewers.standing.admitting import admit
from reviewhub.core.errors import Conflict, Forbidden, Invalid, Overloaded, Problem, TooLarge
from reviewhub.core.models import User
from reviewhub.core.races import retried

OF_THE_SIGNAL = {"id", "domain", "priority", "risk"}


def lock_caps(work: Work, domain: str) -> Dispatches:
    if not work.shared.get(key := f"caps of {domain}"):
        Dispatches.objects.bulk_create([Dispatches(id=domain)], ignore_conflicts=True)
        work.load(Dispatches, "id", [domain], lock=True)
        work.shared[key] = True
    return work.all(Dispatches, "id", domain)[0]


def open_alone(work: Work, access: Access, arrival: Arrival, **ruled: Any) -> Case:
    """Policy rules on the signal as on any other, but it joins no case, and `ruled` overrides the rest."""
    sending, matches = Sending(access, must_open=True, is_import=True), Matches(work)
    storms = Storms(work, matches)
    Rulings(work, sending, matches, storms).give([arrival])
    if isinstance(arrival.answer, Problem):
        raise arrival.answer
    arrival.ruling = replace(arrival.ruling, key=None, **ruled)
    if "effects" in ruled and arrival.ruling.verdict == "approve":  # No rule accepts work that is not yet done.
        arrival.ruling = replace(arrival.ruling, verdict=None)
    return work.cases[Placing(work, sending, matches, storms, [arrival]).place(arrival).case_id or 0]


def _signal_for(request: GoalRequest) -> dict[str, Any]:
    sent = request.model_dump(mode="json", exclude_defaults=True)
    contract = {key: sent.pop(key) for key in Contract.model_fields if key in sent}
    return {
        **{key: sent.pop(key) for key in OF_THE_SIGNAL if key in sent},
        "type": "goal",
        "case_type": CaseType.WORK_ACCEPTANCE.value,
        "statement": contract.pop("description"),
        "depends_on": [{"case_id": label} for label in sent.pop("depends_on", ())],
        "attributes": {"contract": contract, **sent},
    }


def require_agent(name: str, domain: str) -> None:
    user = User.objects.filter(username=name).first() if name else None
    if name and not (user and Access.of(user).can(Ability.WORK, domain)):
        raise Invalid(f"agent: no account named {name!r} has the role agent in the domain {domain}.", field="agent")


def require_room(work: Work, domain: str, count: int, depth: int) -> None:
    policy = work.policy_today(domain).pack.goals
    if depth > policy.max_depth:
        raise TooLarge(f"A goal may be split or delegated at most {policy.max_depth} deep.", code="delegation_depth")
    lock_caps(work, domain)
    queued = Goal.objects.filter(domain_id=domain, state__in=UNCLAIMED | BEFORE_WORK).values("pk")
    if queued[: policy.max_queued].count() + count > policy.max_queued:
        raise Overloaded(f"At most {policy.max_queued:,} goals may wait in the domain {domain}.", code="queue_full")


def _grant_at_start(loop: Loop, access: Access, tools: list[str]) -> None:
    policy = loop.work.policy_today(loop.case.domain_id)
    for tool in dict.fromkeys(tools):
        if not access.can(Ability.DECIDE, loop.case.domain_id):
            raise Forbidden("Only a reviewer may grant tools at the start. The agent can ask for them.", field="tools")
        if tool not in policy.pack.goals.scoped_tools:
            raise Invalid(f"tools: {tool} is not among this domain's scoped_tools.", field="tools")
        if policy.action(tool).forbidden or policy.action(tool).risk == Risk.R4:
            raise Conflict(f"tools: one person cannot grant {tool}. The agent must ask for it.", field="tools")
        loop.work.add(ToolGrant(case_id=loop.case.id, tool=tool))
        loop.record("tool_granted", access.name, tool=tool)


def _open(work: Work, access: Access, arrival: Arrival, request: GoalRequest, parent: Goal | None) -> Loop:
    case = open_alone(work, access, arrival, effects=[], case_type=CaseType.WORK_ACCEPTANCE)
    policy = case.policy.pack.goals
    case.flagged |= any(map(addresses_reviewer, request.criteria))
    if access.can(Ability.DECIDE, case.domain_id):
        case.senders = []  # The work is the agent's, so whoever set the goal may accept it.
    work.add(
        Goal(
            case_id=case.id,
            domain_id=case.domain_id,
            parent_id=parent.pk if parent else None,
            depth=parent.depth + 1 if parent else 0,
            state=State.UNACCEPTED if case.closed_at else State.WAITING,
            named_agent=request.agent,
            autonomy=request.autonomy or "",
            needs_plan=request.plan_first or (policy.plan_first and not parent),
            max_rounds=policy.max_rounds_simple if request.difficulty == Difficulty.SIMPLE else policy.max_rounds,
        )
    )
    loop = Loop(work, case)
    loop.record("created", access.name)
    return loop


def _begin(loop: Loop) -> None:
    if not (loop.case.closed_at or loop.case.quarantine_id):
        loop.goal.state = ""  # So that whichever state comes first is announced.
        loop.offer()


def _delegating(work: Work, access: Access, request: GoalRequest) -> tuple[Goal, GoalRequest]:
    """A part is held to its parent's domain, risk and autonomy, so that delegating gets round none of them."""
    parent = Loop(work, find_goal(work, access, request.parent))
    goal, case = parent.goal, parent.case
    if goal.agent != access.name or goal.state not in WITH_AGENT or goal.needs_plan or case.quarantine_id:
        raise Conflict(f"Only the agent at work on {goal.label} may delegate from it.", code="not_claimed")
    admit(access, case.domain_id)
    held = {"domain": case.domain_id, "autonomy": parent.autonomy, "risk": Risk(max(case.risk, request.risk or ""))}
    return goal, request.model_copy(update=held)


@retried
def create_goal(access: Access, request: GoalRequest) -> tuple[Case, bool]:
    """Also says whether it is new."""
    with writing() as work:
        parent, request = _delegating(work, access, request) if request.parent else (None, request)
        sender = as_sender(access, request.domain) if parent else access
        arrival = Arrival.read(_signal_for(request), sender)
        if not work.all(Domain, "id", request.domain):
            raise Invalid(f"There is no domain named {request.domain!r}.", code="unknown_domain", field="domain")
        for logged in work.all(PolicyDecision, "retry_key", arrival.retry_key) if arrival.retry_key else ():
            if logged.body_digest != arrival.body_digest or not Goal.objects.filter(pk=logged.case_id).exists():
                detail = f"The id {request.id!r} was already used with another body. Other criteria make another goal."
                raise Conflict(detail, code="retry_key_reused", field="id")
            return work.all(Case, "id", logged.case_id)[0], False
        loop = _open(work, sender, arrival, request, parent)
        require_agent(request.agent, loop.case.domain_id)
        require_room(work, loop.case.domain_id, 1, loop.goal.depth)
        _grant_at_start(loop, access, request.tools)
        _begin(loop)
    return loop.case, True


def in_order(plan: Plan) -> list[PlanStep]:
    steps = {step.key: step for step in plan.goals}
    try:
        return [steps[key] for key in TopologicalSorter({s.key: s.depends_on for s in plan.goals}).static_order()]
    except CycleError as cycle:
        detail = f"These goals would wait for each other: {', '.join(cycle.args[1])}."
        raise Conflict(detail, code="dependency_cycle", field="goals") from None


def split(whole: Loop, plan: Plan, approver: str) -> None:
    """Open an approved plan's goals, for whoever set the whole. The whole then waits for them."""
    work, case = whole.work, whole.case
    if not plan.goals:
        return
    require_room(work, case.domain_id, len(plan.goals) - 1, whole.goal.depth + 1)
    owner = as_sender(Access.of(User.objects.get(pk=case.submitter_id or 0)), case.domain_id)
    parts: dict[str, Case] = {}
    for step in in_order(plan):
        request = GoalRequest(
            **{key: getattr(step, key) for key in Contract.model_fields},
            domain=case.domain_id,
            agent=step.agent or whole.goal.named_agent,
            autonomy=whole.autonomy,
            parent=whole.goal.label,
            priority=case.priority,
            risk=case.risk,
        )
        part = _open(work, owner, Arrival.read(_signal_for(request), owner), request, whole.goal)
        part.goal.may_start, parts[step.key] = True, part.case
        dependencies.depend(work, part.case, [(parts[key], 0) for key in step.depends_on], approver)
        _begin(part)
    dependencies.depend(work, case, [(part, 0) for part in parts.values()], approver)
