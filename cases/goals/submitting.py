"""What an agent sends while it holds a goal: progress, a plan, and the work."""

from collections.abc import Sequence

import orjson

from cases.changing import heed_rules
from cases.evidence import attach, evidence_of, require_room
from cases.goals import creating, hints
from cases.goals.access import find_goal
from cases.goals.claiming import admit_agent, take
from cases.goals.gaps import Gap
from cases.goals.grounding import ungrounded
from cases.goals.loop import Kind, Loop
from cases.goals.models import ToolGrant
from cases.goals.outcome import file_defects, schema_defects
from cases.goals.requests import Plan, Progress, Submission, ToolCall
from cases.goals.steward import GoalSteward, frozen
from cases.goals.vocabulary import OVER, WITH_AGENT, Stage, State
from cases.lifecycle import revise
from cases.models import Case, Evidence
from cases.rulings import rule_and_log
from cases.vocabulary import Cause
from cases.work import Work, writing
from policies.access import Access
from policies.goals import AgentAutonomy
from policies.roles import Ability
from policies.signal import EvidenceItem, require_within_size
from policies.terms import RULE_REJECTS
from reviewhub.core.digests import digest
from reviewhub.core.errors import Conflict, Problem
from reviewhub.core.races import retried

MOST_HINT_ENTRIES = 20


def hold_goal(loop: Loop, access: Access) -> None:
    """Refuses any agent but the one that has the goal. One that lost it only to its lease gets it back."""
    goal = loop.goal
    access.require(Ability.WORK, goal.domain_id)
    if loop.case.quarantine_id:
        raise Conflict(f"{goal.label} is quarantined.", code="quarantined")
    if goal.state in OVER:
        raise Conflict(f"{goal.label} has ended: it is {goal.state}.", code="goal_ended")
    if goal.state not in WITH_AGENT | {State.QUEUED}:
        raise Conflict(f"{goal.label} is {goal.state.replace('_', ' ')}, and not with an agent.", code="not_your_turn")
    if goal.deadline and goal.deadline <= loop.work.now:
        raise Conflict(f"The time for {goal.label} has run out.", code="goal_timed_out")
    admit_agent(loop.work, access, goal.domain_id)
    if access.name != (goal.agent or goal.named_agent) or (goal.state == State.QUEUED and not take(loop, access)):
        raise Conflict(f"{access.name} does not hold {goal.label}. Claim a goal first.", code="not_claimed")


@retried
def refuse_change(access: Access, label: str, fields: Sequence[str]) -> Problem:
    """Logs an attempt to change the contract, and returns its refusal."""
    with writing() as work:
        loop = Loop(work, find_goal(work, access, label))
        if not any(access.can(ability, loop.case.domain_id) for ability in (Ability.WORK, Ability.SUBMIT)):
            access.require(Ability.WORK, loop.case.domain_id)
        loop.record("change_refused", access.name, fields=list(fields))
    return frozen(loop.goal)


@retried
def report_progress(access: Access, label: str, progress: Progress) -> Case:
    with writing() as work:
        loop = Loop(work, find_goal(work, access, label))
        hold_goal(loop, access)
        loop.goal.state = State.WORKING
        loop.renew_lease()
        loop.wait_for_agent()
        told = [entry.body["hints"] for entry in loop.entries(Kind.HINTS) if entry.round == loop.goal.round]
        if (found := hints.on_calls(progress.tool_calls)) and found not in told and len(told) < MOST_HINT_ENTRIES:
            loop.record("hinted", covers=[loop.entry(Kind.HINTS, access.name, hints=found)])
    return loop.case


def _add(loop: Loop, access: Access, texts: Sequence[tuple[str, str]], cause: Cause) -> list[Evidence]:
    """A revision that holds these texts, under today's rules."""
    work, case = loop.work, loop.case
    # The main text has the agent as its source, so that a quarantine of the agent finds the case.
    sources = [f"{access.name}: {name}" if name else access.name for name, _ in texts]
    items = [
        EvidenceItem(source=source, text=text if text.strip() else "(empty)")
        for source, (_, text) in zip(sources, texts, strict=True)
    ]
    require_room(work, case, items)
    held, added = attach(work, case, items, access.name, revision=case.revision + 1)
    if access.name not in case.senders:
        case.senders = [*case.senders, access.name]
    ruling = rule_and_log(work, case, access.name)
    terms = case.terms.and_also(ruling.terms)
    case.terms = terms.needing_a_person(RULE_REJECTS) if ruling.verdict == "reject" else terms
    if loop.autonomy == AgentAutonomy.OPERATOR:
        case.terms = case.terms.needing_a_person("OPERATOR")
    revise(work, case, cause, access.name, added, review=cause == Cause.SUBMISSION)
    heed_rules(work, case, ruling, added)
    return held


@retried
def submit_plan(access: Access, label: str, plan: Plan) -> Case:
    sent = plan.model_dump(mode="json", exclude_defaults=True)
    require_within_size(sent, "A plan")
    with writing() as work:
        loop = Loop(work, find_goal(work, access, label))
        goal = loop.goal
        last = [(entry.actor, entry.body) for entry in loop.entries(Kind.PLAN)[-1:]]
        if goal.state == State.AWAITING_PLAN and last == [(access.name, sent)]:
            return loop.case
        hold_goal(loop, access)
        if not goal.needs_plan:
            raise Conflict(f"{goal.label} needs no plan. Submit the work.", code="no_plan_needed")
        for step in creating.in_order(plan):
            creating.require_agent(step.agent, goal.domain_id)
        if plan.goals:
            creating.require_room(work, goal.domain_id, len(plan.goals), goal.depth + 1)
        parts = [f"{step.key}: {step.description}" for step in plan.goals]
        _add(loop, access, [("", "\n".join([plan.plan, *parts]))], Cause.PLAN)
        loop.record("planned", access.name, [loop.entry(Kind.PLAN, access.name, **sent)])
        if loop.case.quarantine_id:
            goal.state = State.AWAITING_PLAN
        else:
            loop.ask_person(State.AWAITING_PLAN)
    return loop.case


def _defects(loop: Loop, submission: Submission) -> list[Gap]:
    contract = loop.contract
    gaps = schema_defects(schema, submission.result) if (schema := contract.outcome.json_schema) else []
    gaps += file_defects(contract.outcome.files, [file.path for file in submission.files if file.change != "deleted"])
    if all(call.output is None and not call.error for call in submission.tool_calls):
        return gaps
    records = {entry.body["record"] for entry in loop.entries(Kind.SUBMISSION)}
    lines = (
        line for item in evidence_of(loop.work, loop.case) if item.number in records for line in item.text.split("\n")
    )
    calls = [*map(ToolCall.model_validate_json, lines), *submission.tool_calls]
    notes = [entry.body["note"] for entry in loop.entries(Kind.ACT)]
    given = [contract.description, *contract.criteria, str(schema or ""), *notes, str(loop.work.now.date())]
    return gaps + ungrounded(submission.result, calls, "\n".join([*given, *(file.path for file in submission.files)]))


def _ungranted(loop: Loop, calls: Sequence[ToolCall]) -> list[Gap]:
    scoped = {*loop.policy.scoped_tools, *loop.case.policy.pack.goals.scoped_tools} & {call.name for call in calls}
    began = loop.goal.round_began_at or loop.work.now
    grants = loop.work.of(loop.case, ToolGrant) if scoped else []
    granted = {grant.tool for grant in grants if grant.began_at and grant.ends_at and grant.ends_at > began}
    return [
        Gap(
            f"`{tool}` is a scoped tool, and was used with no grant. Ask for one first.",
            (),
            (f"tool {tool}",),
            "grants",
        )
        for tool in sorted(scoped - granted)
    ]


def _is_repeat(loop: Loop, access: Access, submission: Submission, fingerprint: str) -> bool:
    """With no id, the same work is a retry only until it has been sent back."""
    own = [entry.body for entry in loop.entries(Kind.SUBMISSION) if entry.actor == access.name]
    if not submission.id:
        is_open = loop.goal.state in WITH_AGENT | {State.QUEUED}
        return not is_open and [body["digest"] for body in own[-1:]] == [fingerprint]
    same = [body["digest"] for body in own if body["id"] == submission.id]
    if same and same != [fingerprint]:
        raise Conflict(f"The id {submission.id!r} was used for other work.", code="retry_key_reused", field="id")
    return bool(same)


def _store(loop: Loop, access: Access, submission: Submission, fingerprint: str) -> None:
    goal, calls, files = loop.goal, submission.tool_calls, submission.files
    record = "\n".join(orjson.dumps(call.model_dump(exclude_defaults=True)).decode() for call in calls)
    texts = [("", submission.result), *((f"{file.change} file {file.path}", file.content) for file in files)]
    numbers = [
        item.number for item in _add(loop, access, [*texts, *[("tool calls", record)] * bool(calls)], Cause.SUBMISSION)
    ]
    goal.round, goal.state, goal.stage = goal.round + 1, State.JUDGING, Stage.CHECKS
    entry = loop.entry(
        Kind.SUBMISSION,
        access.name,
        id=submission.id,
        digest=fingerprint,
        evidence=numbers,
        record=numbers[-1] if calls else None,
        tool_calls=len(calls),
        files=[{"path": f.path, "change": f.change, "evidence": n} for f, n in zip(files, numbers[1:], strict=False)],
        hints=hints.on_calls(calls) + hints.on_result(submission.result),
    )
    loop.record("submitted", access.name, [entry], round=goal.round)


@retried
def submit_work(access: Access, label: str, submission: Submission) -> Case:
    sent = submission.model_dump(mode="json")
    require_within_size(sent, "A submission")
    fingerprint, reading = digest(sent), Work()
    # The contract cannot change, so the checks hold no lock.
    before = Loop(reading, find_goal(reading, access, label, lock=False))
    access.require(Ability.WORK, before.case.domain_id)
    defects = _defects(before, submission)
    with writing() as work:
        loop = GoalSteward(work, find_goal(work, access, label))
        if _is_repeat(loop, access, submission, fingerprint):
            return loop.case
        hold_goal(loop, access)
        if loop.goal.needs_plan:
            raise Conflict(f"{loop.goal.label} needs an approved plan before any work.", code="plan_first")
        defects += _ungranted(loop, submission.tool_calls)
        _store(loop, access, submission, fingerprint)
        if loop.case.quarantine_id:  # Once that is lifted, a person judges it.
            loop.goal.state, loop.goal.stage = State.AWAITING_ACCEPTANCE, Stage.PERSON
            loop.end_grants()
            if defects:
                loop.note_verdict(Stage.CHECKS, defects)
        elif defects:
            loop.send_back(Stage.CHECKS, defects)
        else:
            loop.pass_on()
    return loop.case
