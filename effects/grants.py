"""Single-use grants: the account that asked redeems one, acts itself, and reports how it went."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from cases.models import Case
from cases.visibility import lock_case, require_asker
from cases.vocabulary import APPROVING
from cases.work import Work, writing
from effects.models import Effect
from effects.outcomes import State, approved_form, conclude_case, log_act, set_status
from effects.release import load_for_gate, pass_gate, release
from policies.access import Access
from policies.signal import EffectRequest, Sent
from reviewhub.core import documents
from reviewhub.core.digests import digest
from reviewhub.core.errors import Conflict, Problem
from reviewhub.core.races import retried
from reviewhub.core.shapes import Name, Text

AttemptId = Annotated[Name, StringConstraints(min_length=1)]


class Redemption(EffectRequest):
    attempt: AttemptId = Field(description="Random for each invocation. Send it again only if the reply was lost.")


class Report(Sent):
    status: Literal["committed", "failed"]
    attempt: AttemptId | None = Field(None, description="Needed where the case has several redeemed grants.")
    detail: Annotated[Text, Field(max_length=10_000)] = ""


def _take(work: Work, case: Case, access: Access, asked: Redemption) -> Effect | Problem:
    grants = [effect for effect in work.of(case, Effect) if effect.is_grant]
    alike = [
        effect
        for effect in grants
        if (effect.action, effect.target) == (asked.action, asked.target)
        and documents.same(approved_form(work, case, effect).get("params"), asked.params)
    ]
    if taken := next((effect for effect in alike if effect.redeemed_by == digest(asked.attempt)), None):
        # Once it is on record that it did not run, the same effect may have been approved again.
        return (
            Conflict("This grant is recorded as failed.", code="grant_failed")
            if taken.status == State.FAILED
            else taken
        )
    if case.outcome not in APPROVING and not alike:
        return Conflict(f"{case.label} is not approved, so it has no grant.", code="not_approved")
    current = [effect for effect in alike if effect.decision_version == case.decision_version]
    if not alike or (not current and case.outcome in APPROVING):
        return Conflict("No grant has exactly this action, target and parameters.", code="grant_mismatch")
    for effect in current:
        if effect.is_live and not effect.redeemed_by and pass_gate(work, case, effect):
            wait = work.policy_today(case.domain_id).action(effect.action).result_expected_within
            effect.redeemed_by, effect.updated_at = digest(asked.attempt), work.now
            effect.attempts += 1
            effect.let_go(work.now + timedelta(seconds=wait))
            attempt = log_act(work, effect, "redemption", access.name, "redeemed")
            work.record(case, "effect.redeemed", access.name, [attempt], key=effect.key)
            return effect
    last = (current or alike)[-1]
    if last.redeemed_by or last.status == State.COMMITTED:
        return Conflict("This grant has already been redeemed.", code="already_redeemed")
    return Conflict(last.reason, code="grant_held" if last.is_held else f"grant_{last.status}")


@retried
def redeem(access: Access, label: str, asked: Redemption) -> tuple[Case, Effect]:
    with writing() as work:
        case = lock_case(work, access, label)
        require_asker(access, case)
        if case.outbox_at:
            release(work, [case])
        load_for_gate(work, [case])
        # A refusal is raised only after the commit, as the gate may have just blocked the grant.
        taken = _take(work, case, access, asked)
        conclude_case(work, case)
    if isinstance(taken, Problem):
        raise Conflict(f"{case.label} is quarantined.", code="quarantined") if case.quarantine_id else taken
    return case, taken


@retried
def report_result(access: Access, label: str, report: Report) -> Case:
    with writing() as work:
        case = lock_case(work, access, label, ends=True)
        require_asker(access, case)
        load_for_gate(work, [case])
        redeemed = [effect for effect in work.of(case, Effect) if effect.redeemed_by]
        meant = [effect for effect in redeemed if not report.attempt or effect.redeemed_by == digest(report.attempt)]
        unreported = [effect for effect in meant if effect.status in (State.RELEASED, State.UNKNOWN)]
        if not meant:
            raise Conflict("No grant of this case was redeemed by that attempt.", code="not_redeemed")
        if len(unreported) > 1 and not report.attempt:
            raise Conflict("Several grants await a result, so name the attempt.", code="ambiguous", field="attempt")
        if not unreported and meant[-1].status != report.status:
            raise Conflict(f"This grant is already recorded as {meant[-1].status}.", code="already_reported")
        for effect in unreported[:1]:
            logged = log_act(work, effect, "report", access.name, report.status, report.detail)
            reason = "Its sender reported a failure." if report.status == "failed" else ""
            status = State(report.status)
            set_status(work, case, effect, status, reason, actor=access.name, covers=[logged], closed=True)
        conclude_case(work, case)
    return case
