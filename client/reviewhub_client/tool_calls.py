"""What the adapters share. A model's call that is not run gets words for the model, and the run goes on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, Unpack

from reviewhub_client.asking import Call, Options, ask, require_known, same
from reviewhub_client.errors import AlreadyRedeemed, NotJson, NotRun, Problem, ReviewHubError, StillPending
from reviewhub_client.grants import (
    Grant,
    Unusable,
    deadline_after,
    report,
    require_target,
    until_approved,
    until_granted,
    withdraw,
)
from reviewhub_client.hub import AsyncReviewHub, ReviewHub
from reviewhub_client.shapes import Case, Effect
from reviewhub_client.steps import R, Steps

ToolGrant: TypeAlias = Grant[dict[str, Any]]


@dataclass(frozen=True)
class Refusal:
    message: str

    @classmethod
    def of_arguments(cls, action: str, cause: object) -> "Refusal":
        return cls(f"{action} was not run, as its arguments could not be sent for approval: {cause}")


def notice_for(call: Call, case: Case, arguments: dict[str, Any]) -> str:
    """A model that is not told of an edit sees the wrong result, and makes its original call again."""
    notes = []
    if not same(call.params, arguments):
        edited = json.dumps(arguments, ensure_ascii=False)
        notes.append(
            f"A reviewer changed the arguments, and {call.action} ran with {edited}. "
            "That was intended, so do not repeat the original call."
        )
    if case.decisions and (conditions := case.decisions[-1].qualifications):
        notes.append(f"It was approved on these conditions: {'; '.join(conditions)}")
    return " ".join(notes)


def _refusal_instead(steps: Steps[R]) -> Steps[R | Refusal]:
    """Raises `StillPending` only where more time is all that the case needs."""
    try:
        return (yield from steps)
    except StillPending as pending:
        if pending.case.status not in ("WAITING_EVIDENCE", "QUARANTINED"):
            raise
        if pending.case.status == "WAITING_EVIDENCE":
            yield from withdraw(pending.case_id, "An agent cannot add evidence, so it was given the request.")
        return Refusal(f"{pending.action} was not run ({pending.case_id}). {pending.reason}")
    except AlreadyRedeemed as replay:
        return Refusal(f"{replay} Do not repeat it.")
    except NotRun as refusal:
        return Refusal(f"{refusal}\nThe tool did not run. Do not try the same call again unless the user asks you to.")


class ToolCalls:
    def __init__(self, hub: ReviewHub | AsyncReviewHub, **options: Unpack[Options]) -> None:
        require_known(options)
        self.options, self.blocking, self.awaiting = options, hub.server.blocking, hub.server.awaiting

    def deadline(self) -> float:
        return deadline_after(self.options.get("wait"))

    def open(self, call: Call) -> Steps[Case | Refusal]:
        try:
            return (yield from ask(call, self.options, call.params))
        except NotJson as error:
            return Refusal.of_arguments(call.action, error)
        except Problem as problem:
            if problem.status == 413 or (problem.field or "").startswith("effects"):
                return Refusal.of_arguments(call.action, problem.detail)
            raise

    def approved(self, call: Call, case: Case, deadline: float) -> Steps[tuple[Case, dict[str, Any]] | Refusal]:
        return _refusal_instead(until_approved(call.action, case, deadline, lambda effect: self._read(call, effect)))

    def granted(self, call: Call, case: Case, deadline: float) -> Steps[ToolGrant | Refusal]:
        return _refusal_instead(until_granted(call.action, case, deadline, lambda effect: self._read(call, effect)))

    def settle(self, call: Call) -> Steps[ToolGrant | Refusal]:
        case = yield from self.open(call)
        return case if isinstance(case, Refusal) else (yield from self.granted(call, case, self.deadline()))

    def settle_together(self, calls: Sequence[Call]) -> Steps[list[ToolGrant | Refusal]]:
        """For a framework that resumes a batch at once. No grant is taken until every call has its answer."""
        deadline, cases = self.deadline(), []
        for call in calls:
            cases.append((yield from self.open(call)))
        for position, (call, case) in enumerate(zip(calls, cases, strict=True)):
            if isinstance(case, Case):
                answer = yield from self.approved(call, case, deadline)
                cases[position] = answer if isinstance(answer, Refusal) else answer[0]
        answers: list[ToolGrant | Refusal] = []
        try:
            for call, case in zip(calls, cases, strict=True):
                answers.append(case if isinstance(case, Refusal) else (yield from self.granted(call, case, deadline)))
        except ReviewHubError as error:
            for grant in answers:
                if isinstance(grant, Grant):
                    yield from report(grant, failed=True, detail=f"It was not run, as its batch stopped: {error}")
            raise
        return answers

    def _read(self, call: Call, effect: Effect) -> dict[str, Any]:
        if not call.editable and not same(call.params, effect.params):
            raise Unusable("this agent can run a call only as it made it.")
        require_target(effect, self.options, effect.params)
        return effect.params
