"""Policy applied to a case that exists: on new evidence, on an edit, and at the gate."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cases.evidence import evidence_of
from cases.models import Case, Certificate, Decision, Evidence, Signal
from cases.vocabulary import Decider
from cases.work import Work
from policies.models import PolicyDecision
from policies.policy import Policy
from policies.records import changes_records
from policies.ruling import Ruling, Situation, check_effects, rule_again, rule_on
from policies.signal import EffectRequest, EvidenceItem, SignalBody
from policies.vocabulary import Autonomy, Mode, RuleAction
from reviewhub.core.digests import digest
from reviewhub.core.errors import Invalid


def new_id(work: Work) -> str:
    """Ordered by time, so that inserts stay at one end of the index."""
    return PolicyDecision.start_of_id(work.now) + secrets.token_hex(6)


def body_of(signal: Signal, evidence: Sequence[Evidence]) -> SignalBody:
    """A signal as it was sent, with the evidence that its case holds put back."""
    by_number = {item.number: item for item in evidence}
    items = signal.body.get("evidence", [])
    if signal.case_id:
        items = [
            by_number[entry["number"]].as_sent()
            | {"sensitivity": by_number[entry["number"]].sensitivity, "observed_at": entry.get("observed_at")}
            for entry in items
        ]
    return SignalBody.model_validate({"source": signal.source} | signal.body | {"evidence": items})


def requests_of(effects: list[dict[str, Any]]) -> list[EffectRequest]:
    return [EffectRequest(action=item["action"], target=item["target"], params=item["params"]) for item in effects]


def describe(case: Case) -> dict[str, Any]:
    """A case as rules see it."""
    shown = {"id": case.label, "status": str(case.status), "risk": str(case.risk), "revision": case.revision}
    return {"open": True, **shown, "signal_count": case.signal_count}


def load_inputs(work: Work, cases: Sequence[Case]) -> None:
    work.load(Signal, "id", [case.signal_id for case in cases if case.signal_id])
    work.load(PolicyDecision, "id", [case.signal_id for case in cases if case.signal_id])
    work.load_of([case for case in cases if case.evidence_count], Evidence)


def _first_input(work: Work, case: Case) -> tuple[SignalBody, Situation]:
    domain = work.domain(case.domain_id)
    today: dict[str, Any] = {"now": work.now, "state": domain.state, "stopped": bool(domain.stop_reason)}
    if not case.signal_id:
        return SignalBody(type=case.case_type, statement=case.statement, subject=case.subject), Situation(**today)
    (signal,), (logged,) = work.all(Signal, "id", case.signal_id), work.all(PolicyDecision, "id", case.signal_id)
    return body_of(signal, evidence_of(work, case)), replace(Situation.read(logged.situation), **today)


def rule_case(
    work: Work, case: Case, effects: list[EffectRequest] | None = None, *, under: Policy | None = None
) -> tuple[Ruling, SignalBody, Situation]:
    """The ruling on the case with all of its evidence, and `effects` in place of its own; by default, today's."""
    signal, situation = _first_input(work, case)
    evidence = [EvidenceItem(**item.as_sent(), sensitivity=item.sensitivity) for item in evidence_of(work, case)]
    effects = requests_of(case.effects) if effects is None else effects
    signal = signal.model_copy(update={"evidence": evidence, "effects": effects})
    return rule_again(under or work.policy_today(case.domain_id), signal, situation), signal, situation


def result_of(ruling: Ruling) -> dict[str, Any]:
    facts = {"priority": ruling.priority, "case_type": ruling.case_type, "verdict": ruling.verdict}
    return {key: value for key, value in (ruling.terms.document() | facts | {"errors": ruling.errors}).items() if value}


def log_ruling(
    work: Work, policy: Policy, ruling: Ruling, body_digest: str, situation: dict[str, Any], **columns: Any
) -> PolicyDecision:
    return work.add(
        PolicyDecision(
            id=new_id(work),
            domain_id=policy.pack.id,
            revision_id=policy.id,
            body_digest=body_digest,
            situation=situation,
            input_digest=digest([body_digest, situation]),
            action=ruling.action,
            result=result_of(ruling),
            at=work.now,
            **columns,
        )
    )


def rule_and_log(work: Work, case: Case, actor: str, effects: list[EffectRequest] | None = None) -> Ruling:
    ruling, signal, situation = rule_case(work, case, effects)
    if effects is not None and changes_records(case.effects) and not changes_records(ruling.effects):
        raise Invalid("effects: keep the change to the record, or reject the case.", field="effects")
    sent = signal.model_dump(mode="json", exclude_defaults=True)
    rest = {"signal_id": case.signal_id, "effects": sent.get("effects", []), "evidence_count": case.evidence_count}
    policy = work.policy_today(case.domain_id)
    logged = log_ruling(work, policy, ruling, digest(sent), situation.document() | rest, case_id=case.id)
    work.record(case, "condition.matched", actor, [logged], rules=list(ruling.terms.rules), decision=logged.id)
    return ruling


def policy_has_moved(work: Work, case: Case) -> bool:
    return work.domain(case.domain_id).revision_id != case.policy_revision_id


def is_forbidden(work: Work, case: Case, action: str) -> bool:
    """No appeal, lifted quarantine or approval gets past this."""
    return case.policy.action(action).forbidden or work.policy_today(case.domain_id).action(action).forbidden


def _certificate_behind(decision: Decision) -> int | None:
    certified = decision.decider == Decider.PANEL and decision.decided_by.startswith(Certificate.ACTOR)
    return int(decision.decided_by.removeprefix(Certificate.ACTOR)) if certified else None


def _ended_by_alarm(work: Work, number: int) -> bool:
    if (key := f"alarm of {number}") not in work.shared:
        work.shared[key] = Certificate.objects.filter(id=number, end=Certificate.End.ALARM).exists()
    return bool(work.shared[key])


def stricter_today(work: Work, case: Case, decision: Decision) -> str | None:
    """Why this decision's effects may no longer run: its certificate has failed, or policy has moved against it."""
    certificate = _certificate_behind(decision)
    if certificate and _ended_by_alarm(work, certificate):
        return f"Audits showed too many errors under certificate {certificate}, which approved this."
    if not policy_has_moved(work, case):
        return None
    policy = work.policy_today(case.domain_id)
    ruling, signal, _ = rule_case(work, case)
    try:
        check_effects(policy, signal.effects)
    except Invalid as problem:
        return f"Policy {policy.id} no longer accepts these parameters ({problem.facts['field']})."
    # An objection that the case's own policy also made has already been put to people.
    if ruling.forbids and ruling.objections - rule_case(work, case, under=case.policy)[0].objections:
        return f"Policy {policy.id} now forbids this."
    if ruling.errors and decision.decider != Decider.PEOPLE:
        return f"Policy {policy.id} cannot be evaluated for this case."
    if not ruling.terms.met_by(decision.people, decision.authorities):
        senior = ", one of them an authority" if ruling.terms.authority else ""
        who = "a person" if ruling.terms.people == 1 else f"{ruling.terms.people} people"
        return f"Policy {policy.id} now needs the approval of {who}{senior}."
    if decision.decider == Decider.PEOPLE:
        return None
    if decision.decider == Decider.PANEL:
        needed = Mode.CONDITIONAL_AUTO if certificate else Mode.AUTO_LOW_RISK
        allowed = policy.mode.rank <= needed.rank and ruling.terms.risk <= max(case.risk, "R1")
    else:
        first = rule_on(policy, *_first_input(work, case))
        allowed = first.verdict == "approve" and first.action.rank <= RuleAction.OPEN_CASE.rank
    if allowed and policy.autonomy == Autonomy.ACT_ALONE:
        return None
    return f"Policy {policy.id} no longer lets this be decided without a person."
