"""The policy in force in a domain: its pack under the global limits, the stricter side holding."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from policies.conditions import fields_read, functions_called, program
from policies.pack import DEFAULT_REVIEW, Action, Budget, Destination, GlobalLimits, Pack, ReviewPlan, Rule
from policies.records import BUILT_IN, USUAL_RISK, Operation, operation_named
from policies.schemas import ParamsCheck
from policies.vocabulary import RECORD, Autonomy, Mode, Risk

UNDECLARED = Action()
BUILT_IN_REVIEW = ReviewPlan()


def _operation_of(name: str, action: Action) -> Operation | None:
    return action.does or operation_named(name) if action.via == RECORD else None


@dataclass(frozen=True)
class Policy:
    id: str
    pack: Pack
    limits: GlobalLimits = field(default_factory=GlobalLimits)
    destinations: dict[str, Destination] = field(default_factory=dict)
    fault: str = ""  # Why the stored revision could not be loaded. Every case then goes to people.

    @classmethod
    def load(cls, revision_id: str, document: Any) -> Self:
        try:
            destinations = [Destination.model_validate(entry) for entry in document["destinations"]]
            return cls(
                revision_id,
                Pack.model_validate(document["pack"]),
                GlobalLimits.model_validate(document["global"]),
                {destination.id: destination for destination in destinations},
            )
        except (ValueError, KeyError, TypeError) as error:
            return cls(revision_id, Pack(id=revision_id.partition("@")[0]), fault=str(error)[:300])

    def document(self) -> dict[str, Any]:
        used = sorted({action.via for action in self.pack.actions.values()} & self.destinations.keys())
        return {
            "pack": self.pack.model_dump(mode="json", exclude_unset=True),
            "global": self.limits.model_dump(mode="json", exclude_unset=True),
            "destinations": [self.destinations[name].model_dump(mode="json", exclude_unset=True) for name in used],
        }

    @cached_property
    def rules(self) -> list[Rule]:
        return [*(rule.model_copy(update={"id": f"global.{rule.id}"}) for rule in self.limits.rules), *self.pack.rules]

    @cached_property
    def _expressions(self) -> list[str]:
        repairs = [rule.effect for rule in self.rules if rule.effect]
        sources = [source for rule in self.rules for source in (rule.when, rule.key) if source]
        return sources + [source for repair in repairs for source in (repair.target, *repair.params.values())]

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset(name for source in self._expressions for name in program(source).variables())

    @cached_property
    def functions(self) -> frozenset[str]:
        return functions_called(self._expressions)

    @cached_property
    def signal_fields(self) -> frozenset[str] | None:
        return fields_read(self._expressions)

    @property
    def reads_context(self) -> bool:
        """Whether intake must look up a source's history for these rules."""
        return "context" in self.variables

    @cached_property
    def _built_in(self) -> dict[str, Action]:
        """Each is as strict as the domain's own actions that do the same, so that it is no way round them."""
        built_in = {}
        for name, operation in BUILT_IN.items():
            same = [key for key, own in self.pack.actions.items() if _operation_of(key, own) == operation]
            alike = [entry for key in same for entry in (self.pack.actions[key], self.limits.actions.get(key)) if entry]
            built_in[name] = Action(
                via=RECORD,
                risk=max([USUAL_RISK[operation], *(entry.risk for entry in alike)]),
                hazards=sorted({hazard for entry in alike for hazard in entry.hazards}),
                forbidden=any(entry.forbidden for entry in alike),
            )
        return built_in

    @cached_property
    def actions(self) -> dict[str, Action]:
        actions = dict(self.pack.actions)
        for name, limit in self.limits.actions.items():
            own = actions.get(name) or self._built_in.get(name, UNDECLARED)
            hazards, forbidden = sorted({*own.hazards, *limit.hazards}), own.forbidden or limit.forbidden
            actions[name] = own.model_copy(
                update={"risk": max(own.risk, limit.risk), "hazards": hazards, "forbidden": forbidden}
            )
        return actions

    def action(self, name: str) -> Action:
        action = self.actions.get(name) or self._built_in.get(name, UNDECLARED)
        # With no policy to read, nothing says that this is not the gravest action there is.
        return Action(risk=Risk.R4, via=action.via) if self.fault else action

    def operation_of(self, name: str) -> Operation | None:
        """What the action does to a record, if anything."""
        return _operation_of(name, self.action(name))

    @cached_property
    def params_checks(self) -> dict[str, ParamsCheck]:
        return {name: ParamsCheck(action.params) for name, action in self.actions.items() if action.params}

    @property
    def autonomy(self) -> Autonomy:
        return min(self.limits.autonomy, self.pack.autonomy or Autonomy.ACT_ALONE)

    @property
    def mode(self) -> Mode:
        if self.autonomy == Autonomy.OBSERVE:
            return Mode.SHADOW
        return self.pack.mode if self.autonomy == Autonomy.ACT_ALONE else Mode.highest(self.pack.mode, Mode.RECOMMEND)

    def review(self, name: str) -> ReviewPlan:
        return self.pack.reviews.get(name) or self.pack.reviews.get(DEFAULT_REVIEW) or BUILT_IN_REVIEW

    @cached_property
    def _budgets(self) -> dict[tuple[str, str], Budget]:
        return {}

    def budget(self, review: str, risk: str) -> Budget:
        if (review, risk) not in self._budgets:
            plan = self.review(review)
            values = plan.budget.model_dump()
            for level in sorted(plan.budget_by_risk):
                if level <= risk:
                    values |= plan.budget_by_risk[level].model_dump(exclude_unset=True)
            for name, ceiling in self._ceilings.items():
                values[name] = ceiling if values[name] is None else min(values[name], ceiling)
            self._budgets[review, risk] = Budget(**values)
        return self._budgets[review, risk]

    @property
    def _ceilings(self) -> dict[str, float]:
        return self.limits.budget.model_dump(exclude_unset=True, exclude_none=True)

    def allows_provider(self, provider: str) -> bool:
        return all(listed is None or provider in listed for listed in (self.pack.providers, self.limits.providers))

    @cached_property
    def redactions(self) -> list[re.Pattern[str]]:
        return [re.compile(pattern) for pattern in (*self.limits.redact, *self.pack.redact)]

    def conflicts(self) -> Iterator[tuple[tuple[str | int, ...], str]]:
        """Where the pack asks for more than the global limits allow, each with its place in the pack."""
        pack, limits = self.pack, self.limits
        if pack.autonomy and pack.autonomy > limits.autonomy:
            yield ("autonomy",), f"autonomy {pack.autonomy} is above the global ceiling of {limits.autonomy}"
        if pack.mode.rank < Mode.RECOMMEND.rank and limits.autonomy < Autonomy.ACT_ALONE:
            yield ("mode",), f"mode {pack.mode} acts alone, but the global ceiling is {limits.autonomy}"
        for name in sorted(pack.actions.keys() & limits.actions.keys()):
            if pack.actions[name].risk < (floor := limits.actions[name].risk):
                yield ("actions", name, "risk"), f"{name} is at least {floor} everywhere"
        for provider in pack.providers or ():
            if not self.allows_provider(provider):
                yield ("providers",), f"the provider {provider} is not allowed globally"
        for name, plan in pack.reviews.items():
            if plan.quorum and limits.quorum and plan.quorum < limits.quorum:
                yield ("reviews", name, "quorum"), f"the global quorum is {limits.quorum}"
            for budget in (plan.budget, *plan.budget_by_risk.values()):
                for limit, asked in budget.model_dump(exclude_unset=True, exclude_none=True).items():
                    if asked > self._ceilings.get(limit, asked):
                        yield ("reviews", name, "budget"), f"{limit} is capped globally at {self._ceilings[limit]:g}"
