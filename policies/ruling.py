"""Rules applied to one signal. Intake, edits, the effect gate, fixtures and backtests all call `rule_on`."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import cel

from policies.conditions import program, scope
from policies.pack import DEFAULT_REVIEW, Repair, Rule
from policies.policy import Policy
from policies.priority import highest_parts, prioritise
from policies.records import Operation, changes_records, read_params
from policies.signal import EffectRequest, SignalBody
from policies.steering import addresses_reviewer
from policies.terms import FAIL_CLOSED, FORBIDDEN_ACTION, RULE_REJECTS, Terms
from policies.vocabulary import GRANT, CaseType, DomainState, Priority, Risk, RuleAction, Strategy
from reviewhub.core import documents
from reviewhub.core.digests import digest
from reviewhub.core.errors import Invalid, Problem

NO_CASE = {"open": False, "id": "", "status": "", "risk": "", "revision": 0, "signal_count": 0}


@dataclass(frozen=True)
class Situation:
    """Everything besides the signal that a rule may read."""

    now: datetime
    account: str = ""
    must_open: bool = False
    state: str = DomainState.NORMAL
    stopped: bool = False
    recent_cases: int = 0
    quarantined: tuple[str, ...] = ()
    case: dict[str, Any] | None = None
    all_clear: bool = False  # It ends an alert that has no open case, so only a rule opens one for it.

    def document(self) -> dict[str, Any]:
        return {key: value for key, value in self.__dict__.items() if value} | {"now": self.now.isoformat()}

    @classmethod
    def read(cls, document: dict[str, Any]) -> "Situation":
        values = {key: value for key, value in document.items() if key in cls.__dataclass_fields__}
        values["now"] = datetime.fromisoformat(document["now"])
        return cls(**values)


@dataclass(frozen=True)
class Ruling:
    action: RuleAction
    terms: Terms
    priority: Priority
    case_type: str
    effects: list[dict[str, Any]]  # action, target, params, via, risk, and once where the action has a business key.
    verdict: str | None = None  # "approve" or "reject", where a rule decides at once.
    flagged: bool = False
    matched: list[Rule] = field(default_factory=list)
    key: tuple[str, str] | None = None  # The rule that gave a merge key, and its value.
    errors: list[str] = field(default_factory=list)

    @property
    def opens_case(self) -> bool:
        return self.action not in (RuleAction.IGNORE, RuleAction.LOG_ONLY)

    @property
    def objections(self) -> set[str]:
        """What stands against running the effects: a rejection, and each rule that holds the case or stops all."""
        holding = {
            f"{rule.action} {rule.id}" for rule in self.matched if rule.action.rank >= RuleAction.QUARANTINE.rank
        }
        return holding | {"reject"} if self.verdict == "reject" else holding

    @property
    def forbids(self) -> bool:
        return bool(self.objections)

    @property
    def decided_by(self) -> str:
        """The rule whose verdict it is, or `policy` where a declaration or the default review gave it."""
        acting = (rule.id for rule in self.matched if rule.effect or rule.review == self.terms.review)
        return f"rule:{'policy' if FORBIDDEN_ACTION in self.terms.reasons else next(acting, 'policy')}"

    @property
    def route(self) -> str | None:
        if changes_records(self.effects):
            return None  # A record is judged by its own domain.
        return next((rule.route for rule in self.matched if rule.route), None)

    @property
    def assign(self) -> str | None:
        return next((rule.assign for rule in self.matched if rule.assign), None)


def check_effects(policy: Policy, effects: list[EffectRequest]) -> None:
    for position, effect in enumerate(effects):
        if (check := policy.params_checks.get(effect.action)) and (fault := check.fault_in(effect.params)):
            place = f"effects[{position}].{fault[0]}"
            raise Invalid(f"{place}: {fault[1]}", code="invalid_params", field=place)
        if operation := policy.operation_of(effect.action):
            try:
                read_params(operation, effect.params, {"statement": "The signal's own."})
            except Problem as problem:
                place = f"effects[{position}].params.{problem.facts['field']}".rstrip(".")
                detail = f"effects[{position}].params: {problem.detail}"
                raise Invalid(detail, code="invalid_params", field=place) from None


def _variables(signal: SignalBody, situation: Situation) -> dict[str, Any]:
    fields = dict(signal.__dict__)
    fields["effects"] = [effect.__dict__ for effect in signal.effects]
    fields["evidence"] = [
        {key: "" if value is None else value for key, value in item.__dict__.items()}
        | {"sensitivity": item.sensitivity.value, "flagged": addresses_reviewer(item.text)}
        for item in signal.evidence
    ]
    fields["depends_on"] = [dependency.case_id for dependency in signal.depends_on]
    fields["priority_vector"] = highest_parts([signal.priority_vector])
    fields |= {key: str(fields[key] or "") for key in ("case_type", "risk", "priority")}
    fields["flagged"] = addresses_reviewer(signal.statement) or any(item["flagged"] for item in fields["evidence"])
    context = {
        "account": situation.account,
        "source": {"recent_cases": situation.recent_cases},
        "quarantined": list(situation.quarantined),
        "case": situation.case or NO_CASE,
    }
    system = {"now": situation.now, "state": str(situation.state), "stopped": situation.stopped}
    return {"signal": fields, "context": context, "system": system}


def _needed(policy: Policy, variables: dict[str, Any]) -> dict[str, Any]:
    """Handing values to CEL costs more than running the rules, so it gets only those that they name."""
    needed = {name: value for name, value in variables.items() if name in policy.variables}
    if policy.signal_fields is not None:
        needed["signal"] = {name: value for name, value in variables["signal"].items() if name in policy.signal_fields}
    return needed


class _Reading:
    """One signal's pass through the rules. An expression that fails is noted, and closes the gate."""

    def __init__(self, policy: Policy, signal: SignalBody, situation: Situation) -> None:
        self.variables = _variables(signal, situation)
        self.scope = scope(_needed(policy, self.variables), policy.functions) if policy.rules else None
        self.errors = [f"the policy cannot be loaded: {policy.fault}"] if policy.fault else []
        self.matched = [rule for rule in policy.rules if self._holds(rule)]

    def value(self, owner: str, source: str, within: cel.Context | None = None) -> Any:
        try:
            return program(source).execute(within or self.scope)
        except Exception as error:
            # Only a key that the rule itself names is quoted: a log must not keep the sender's text.
            named = isinstance(error, KeyError) and str(error.args[0]) in source
            cause = f"no field {error}"[:80] if named else type(error).__name__
            self.errors.append(f"{owner}: {cause}")
            return None

    def _holds(self, rule: Rule) -> bool:
        known_errors = len(self.errors)
        result = self.value(rule.id, rule.when)
        if type(result) is not bool and len(self.errors) == known_errors:
            self.errors.append(f"{rule.id}: the condition gave {type(result).__name__}, not true or false")
        return result is True

    def key(self, owner: str, source: str, within: cel.Context | None = None) -> str | None:
        value = self.value(owner, source, within)
        try:
            return None if value is None or value == "" else digest(documents.by_value(value))
        except TypeError:
            self.errors.append(f"{owner}: the key is not a JSON value")
            return None

    def repair(self, policy: Policy, owner: str, repair: Repair) -> EffectRequest | None:
        params = {name: self.value(owner, source) for name, source in repair.params.items()}
        try:
            effect = EffectRequest(action=repair.action, target=self.value(owner, repair.target), params=params)
            effect = EffectRequest.model_validate(effect.model_dump(mode="json"))
            documents.check(effect.params)
            check_effects(policy, [effect])
        except (ValueError, Invalid):
            self.errors.append(f"{owner}: the repair's effect is not valid")
            return None
        return effect

    def proposal(self, policy: Policy, effect: EffectRequest) -> dict[str, Any]:
        action = policy.action(effect.action)
        proposal = {**effect.__dict__, "via": action.via, "risk": action.risk.value}
        if action.once_per:
            within = scope({"effect": effect.__dict__, "signal": self.variables["signal"]})
            value = self.key(f"{effect.action}.once_per", action.once_per, within)
            proposal["once"] = digest([policy.pack.id, effect.action, value])
        return proposal


def rule_on(policy: Policy, signal: SignalBody, situation: Situation) -> Ruling:
    reading = _Reading(policy, signal, situation)
    ruling = _conclude(policy, signal, situation, reading)
    if ruling.action != RuleAction.AUTO_REPAIR:
        return ruling
    repairs = [reading.repair(policy, rule.id, rule.effect) for rule in reading.matched if rule.effect]
    repaired = signal.model_copy(update={"effects": [*signal.effects, *filter(None, repairs)]})
    # Rules judge what would really run, so they read the signal again with the repair in it.
    second = _Reading(policy, repaired, situation)
    second.errors += reading.errors
    second.matched = reading.matched + [rule for rule in second.matched if rule not in reading.matched]
    ruling = _conclude(policy, repaired, situation, second)
    if ruling.action != RuleAction.AUTO_REPAIR:
        return ruling
    # A repair vouches for its own effect only, never for one that the sender asked for.
    if signal.effects or ruling.flagged or ruling.terms.people:
        return replace(ruling, action=RuleAction.HUMAN_GATE if ruling.terms.people else RuleAction.OPEN_CASE)
    return replace(ruling, verdict="approve")


def rule_again(policy: Policy, signal: SignalBody, situation: Situation) -> Ruling:
    """For a case that exists, with `signal.effects` as they would run now."""
    return _conclude(policy, signal, replace(situation, must_open=True), _Reading(policy, signal, situation))


def _strictest_review(policy: Policy, matched: list[Rule]) -> str:
    def strictness(name: str) -> tuple[int, bool, int]:
        plan = policy.review(name)
        return (plan.strategy or Strategy.PANEL).rank, plan.decision == "reject", len(plan.seats or ())

    named = [rule.review for rule in matched if rule.review]
    strictest = max(named, key=strictness, default=DEFAULT_REVIEW)
    # A rule that names no review asks for a real one, so another rule's instant approval does not stand in for it.
    unnamed = any(rule.action == RuleAction.OPEN_CASE and not rule.review for rule in matched)
    return DEFAULT_REVIEW if unnamed and policy.review(strictest).decision == "approve" else strictest


def _conclude(policy: Policy, signal: SignalBody, situation: Situation, reading: _Reading) -> Ruling:
    matched = reading.matched
    effects = [reading.proposal(policy, effect) for effect in signal.effects]
    # A case that changes a record is about that change alone, so no other signal may join it and replace its effects.
    keys = ((rule.id, reading.key(rule.id, rule.key)) for rule in matched if rule.key and not changes_records(effects))
    key = next(((owner, value) for owner, value in keys if value), None)

    unmatched = RuleAction.LOG_ONLY if situation.all_clear else RuleAction.OPEN_CASE
    action = RuleAction.highest(*(rule.action for rule in matched)) if matched else unmatched
    if situation.must_open and action in (RuleAction.IGNORE, RuleAction.LOG_ONLY):
        action = RuleAction.OPEN_CASE
    if reading.errors:
        action = RuleAction.highest(action, RuleAction.HUMAN_GATE)

    declared = [policy.action(effect.action) for effect in signal.effects]
    risks = [entry.risk for entry in declared] + [rule.risk for rule in matched if rule.risk]
    risk = max(max(risks, default=Risk.R1), signal.risk or Risk.R0)
    review = _strictest_review(policy, matched)
    plan = policy.review(review)
    forbidden = any(entry.forbidden for entry in declared)
    reasons = [reason for rule in matched for reason in rule.reasons]
    reasons += [FAIL_CLOSED] * bool(reading.errors) + [FORBIDDEN_ACTION] * forbidden
    parts = highest_parts([signal.priority_vector, *(rule.priority_vector for rule in matched)])
    hazards = [hazard.value for source in (*declared, *matched) for hazard in source.hazards]  # type: ignore[attr-defined]
    # A record is retracted by an authority, or by the panel that hears its dispute, and never by a rule.
    retractions = [effect for effect in signal.effects if policy.operation_of(effect.action) == Operation.RETRACT]
    senior = any(not effect.params.get("dispute") for effect in retractions)
    gated = action.rank >= RuleAction.HUMAN_GATE.rank
    terms = Terms(
        risk=risk.value,
        hazards=tuple(dict.fromkeys(hazards)),
        people=plan.people if plan.strategy == Strategy.HUMAN_PANEL else int(gated),
        authority=senior or plan.strategy == Strategy.HUMAN_AUTHORITY or any(rule.authority for rule in matched),
        human_panel=plan.strategy == Strategy.HUMAN_PANEL,
        bulk=not reading.errors and any(rule.bulk for rule in matched),
        as_sent=not signal.editable,
        review=review,
        reasons=tuple(dict.fromkeys(reasons)),
        rules=tuple(rule.id for rule in matched),
        uncertainty=parts.get("uncertainty", 0.0),
    ).gated()

    flagged = reading.variables["signal"]["flagged"]
    verdict = plan.decision if action == RuleAction.OPEN_CASE and not retractions else None
    # A fuller review may take the place of an instant rejection, but only a person may overrule it.
    if verdict != "reject" and any(rule.review and policy.review(rule.review).decision == "reject" for rule in matched):
        terms = terms.needing_a_person(RULE_REJECTS)
    if verdict == "approve" and (terms.people or flagged):
        verdict = None
    stated = min((rule.priority for rule in matched if rule.priority), default=signal.priority)
    return Ruling(
        action=action,
        terms=terms,
        priority=prioritise(parts, stated, risk),
        case_type=next((rule.case_type for rule in matched if rule.case_type), None) or _plain_type(signal),
        effects=effects,
        verdict="reject" if forbidden else verdict,
        flagged=flagged,
        matched=matched,
        key=key,
        errors=reading.errors,
    )


def _plain_type(signal: SignalBody) -> str:
    if signal.case_type:
        return signal.case_type
    if signal.effects:
        return CaseType.ACTION_APPROVAL
    return CaseType.CLAIM_REVIEW if signal.statement else CaseType.RUNTIME_ANOMALY


def awaits_grant(effects: list[dict[str, Any]]) -> bool:
    return any(effect["via"] == GRANT for effect in effects)
