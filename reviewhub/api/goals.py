"""Goals: setting them, working on them, and what a person does when the loop is stuck."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel, Field

from cases.goals.access import visible_goals
from cases.goals.claiming import claim_goal
from cases.goals.creating import create_goal
from cases.goals.models import Goal
from cases.goals.people import act_on_goal
from cases.goals.reading import GoalFile, Round, status_of
from cases.goals.requests import CONTRACT_KEYS, ActRequest, GoalRequest, Plan, Progress, Submission, ToolRequest
from cases.goals.submitting import refuse_change, report_progress, submit_plan, submit_work
from cases.goals.vocabulary import OVER, Act, Difficulty, Stage, State, Stop
from cases.models import Case
from cases.vocabulary import id_of, label_of
from effects.tools import Standing, ToolStanding, ask_for_tool, standing_of
from policies.access import Access
from policies.goals import AgentAutonomy
from policies.roles import Ability
from policies.signal import Sent
from reviewhub.api.paging import Page, PageQuery, page_of
from reviewhub.api.routing import json_reply, route
from reviewhub.core import documents
from reviewhub.core.shapes import Name, read_shape

GOAL = "goals/<str:id>"
SEES, WORKS, DECIDES = (Ability.READ, Ability.SUBMIT, Ability.WORK), (Ability.WORK,), (Ability.DECIDE,)


class GoalSummary(BaseModel):
    id: str
    case_id: str
    domain: str
    description: str
    status: State
    stop_reason: Stop | None = Field(description="Why it is stuck, or ended unaccepted.")
    round: int = Field(description="Submissions so far.")
    last_round: int = Field(description="If this round fails too, the loop ends.")
    revision: int
    agent: str | None
    parent: str | None
    needs_plan: bool
    lease_until: datetime | None
    deadline: datetime | None
    created_at: datetime


class GapOut(BaseModel):
    text: str
    criteria: list[str]
    judged_on: str


class HintOut(BaseModel):
    code: str
    text: str


class RoundOut(BaseModel):
    number: int
    agent: str
    at: datetime
    result: str
    tool_calls: int
    files: list[str]
    judged_by: Stage | None
    gaps: list[GapOut]


class ToolOut(BaseModel):
    tool: str
    status: Standing = Field(description="Use the tool only while this is active.")
    case_id: str | None
    expires_at: datetime | None


class GoalOut(GoalSummary):
    feedback: str | None = Field(description="The gaps of the last round, and a person's note.")
    criteria: list[str]
    outcome: dict[str, Any]
    difficulty: Difficulty | None
    autonomy: AgentAutonomy
    weaker: bool = Field(description="It is judged with no panel.")
    gaps: list[GapOut]
    hints: list[HintOut]
    best_round: int | None
    files_changed: list[str]
    rounds: list[RoundOut]
    plan: dict[str, Any] | None
    depends_on: list[str]
    tools: list[ToolOut]


class GoalQuery(PageQuery):
    domain: Name | None = None
    status: State | None = None
    agent: Name | None = None
    parent: Name | None = None


class ClaimRequest(Sent):
    domain: Name | None = None


def _summary(case: Case, goal: Goal, description: str) -> dict[str, Any]:
    return {
        **{name: getattr(goal, name) for name in ("round", "last_round", "needs_plan", "lease_until", "deadline")},
        "id": goal.label,
        "case_id": case.label,
        "domain": case.domain_id,
        "description": description,
        "status": status_of(case, goal),
        "stop_reason": goal.stop or None,
        "revision": case.revision,
        "agent": goal.agent or goal.named_agent or None,
        "parent": goal.parent_label,
        "created_at": case.opened_at,
    }


def _gaps(gaps: Any) -> list[GapOut]:
    return [GapOut.model_validate(gap, from_attributes=True) for gap in gaps]


def _round(one: Round) -> RoundOut:
    plain = {name: getattr(one, name) for name in ("number", "agent", "at", "result", "tool_calls")}
    return RoundOut(**plain, files=[file["path"] for file in one.files], judged_by=one.stage, gaps=_gaps(one.gaps))


def _tool(one: ToolStanding) -> ToolOut:
    approval = label_of(one.approval) if one.approval else None
    return ToolOut(tool=one.tool, status=one.status, case_id=approval, expires_at=one.ends_at)


def shown(access: Access, label: str) -> GoalOut:
    file = GoalFile(access, label)
    contract = file.contract if file.has_content else None
    return GoalOut(
        **_summary(file.case, file.goal, contract.description if contract else ""),
        feedback=file.feedback or None,
        criteria=list(contract.numbered.values()) if contract else [],
        outcome=contract.outcome.model_dump(exclude_defaults=True) if contract else {},
        difficulty=contract.difficulty if contract else None,
        autonomy=file.autonomy,
        weaker=file.is_weaker,
        gaps=_gaps(file.gaps),
        hints=[HintOut(**hint) for hint in file.hints],
        best_round=file.best_round,
        files_changed=file.files_changed,
        rounds=[_round(one) for one in file.rounds],
        plan=file.plan,
        depends_on=[label_of(case_id) for case_id in file.depends_on],
        tools=[_tool(standing_of(file, grant)) for grant in file.grants],
    )


def _without_a_contract(access: Access, label: str, request: HttpRequest) -> Any:
    """The body, unless it tries to change the contract."""
    body = documents.load(request.body or b"{}")
    if isinstance(body, dict) and (changed := [key for key in CONTRACT_KEYS if key in body]):
        raise refuse_change(access, label, changed)
    return body


@route("POST", "goals", who=(Ability.SUBMIT, Ability.WORK), responses={201: GoalOut, 200: GoalOut})
def post_goal(access: Access, body: GoalRequest) -> HttpResponse:
    """Set a goal, and freeze its contract

    An agent may only delegate a part of a goal that it holds, named as `parent`.
    """
    case, is_new = create_goal(access, body)
    return json_reply(shown(access, case.label), 201 if is_new else 200)


@route("GET", "goals", who=SEES)
def list_goals(access: Access, request: HttpRequest, query: GoalQuery) -> Page[GoalSummary]:
    """The goals that the caller may see"""
    goals = visible_goals(access).filter(**query.model_dump(exclude_none=True, include={"domain", "agent"}))
    if query.status == State.QUARANTINED:
        goals = goals.exclude(case__quarantine=None).exclude(state__in=OVER)
    elif query.status:
        goals = goals.filter(state=query.status, **{} if query.status in OVER else {"case__quarantine": None})
    if query.parent:
        goals = goals.filter(parent_id=id_of(query.parent) or 0)
    goals = goals.select_related("case")
    return page_of(request, query, goals, lambda one: GoalSummary(**_summary(one.case, one, one.case.statement)))


@route("POST", "goals/claim", who=WORKS, responses={200: GoalOut, 204: None})
def claim(access: Access, body: ClaimRequest) -> HttpResponse:
    """Take the agent's next goal, under a lease

    204 if there is none. A goal that was sent back to this agent counts.
    """
    case = claim_goal(access, body.domain)
    return json_reply(shown(access, case.label)) if case else HttpResponse(status=204)


@route("GET", GOAL, who=SEES)
def get_goal(access: Access, id: str) -> GoalOut:
    """A goal, with its rounds and feedback"""
    return shown(access, id)


@route("PATCH", GOAL, who=(Ability.SUBMIT, Ability.WORK), responses={})
def change_goal(access: Access, id: str) -> HttpResponse:
    """Always refused, and logged: a goal's contract is frozen"""
    raise refuse_change(access, id, [])


@route("POST", f"{GOAL}/submissions", who=WORKS, status=201, request=Submission)
def post_submission(access: Access, id: str, request: HttpRequest) -> GoalOut:
    """Submit the work for one round

    Defects that need no model are in the reply. Otherwise the goal is `judging`: read it again until it is not.
    """
    return shown(
        access, submit_work(access, id, read_shape(Submission, _without_a_contract(access, id, request))).label
    )


@route("POST", f"{GOAL}/plan", who=WORKS, status=201, request=Plan)
def post_plan(access: Access, id: str, request: HttpRequest) -> GoalOut:
    """Submit a plan for a person to approve"""
    return shown(access, submit_plan(access, id, read_shape(Plan, _without_a_contract(access, id, request))).label)


@route("POST", f"{GOAL}/progress", who=WORKS, request=Progress)
def post_progress(access: Access, id: str, request: HttpRequest) -> GoalOut:
    """Renew the lease, and get hints"""
    progress = read_shape(Progress, _without_a_contract(access, id, request))
    return shown(access, report_progress(access, id, progress).label)


@route("POST", f"{GOAL}/tools", who=WORKS)
def post_tool(access: Access, id: str, body: ToolRequest) -> ToolOut:
    """Whether the agent may use a scoped tool now; asks for a grant if there is none"""
    return _tool(ask_for_tool(access, id, body))


def _declare(act: Act, summary: str) -> None:
    def take(access: Access, id: str, body: ActRequest) -> GoalOut:
        return shown(access, act_on_goal(access, id, act, body).label)

    take.__name__, take.__doc__ = f"{act.name.lower()}_goal", f"{summary}\n\nSafe to send twice."
    route("POST", f"{GOAL}/{act}", who=DECIDES)(take)


_declare(Act.APPROVE, "Approve a goal's start, or its plan")
_declare(Act.RETRY, "Send a goal or its plan back to the agent, with a note")
_declare(Act.DONE, "Mark a goal done")
_declare(Act.ABANDON, "Abandon a goal")
_declare(Act.TAKE_OVER, "Take a goal from its agent")
