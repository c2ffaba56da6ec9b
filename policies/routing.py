"""What a signal takes with it when a rule hands it to another domain."""

from dataclasses import replace

from policies.policy import Policy
from policies.ruling import Ruling
from policies.terms import FAIL_CLOSED, Terms
from policies.vocabulary import Risk, RuleAction


def _gated(ruling: Ruling, reason: str) -> Ruling:
    return replace(
        ruling,
        action=RuleAction.highest(ruling.action, RuleAction.HUMAN_GATE),
        terms=ruling.terms.needing_a_person(reason),
        verdict="reject" if ruling.verdict == "reject" else None,
    )


def handed_over(origin: Policy, first: Ruling, second: Ruling) -> Ruling:
    """The second domain's ruling, with whatever the first one declared or demanded. Routing never loosens a gate."""
    declared = [origin.actions[name].risk for effect in first.effects if (name := effect["action"]) in origin.actions]
    risk = max([*declared, *(rule.risk for rule in first.matched if rule.risk)], default=Risk.R0)
    asked = first.terms
    people = asked.people if asked.human_panel else 0
    carried = Terms(risk.value, asked.hazards, people, asked.authority, asked.human_panel, True, reasons=asked.reasons)
    ruling = replace(second, terms=second.terms.and_also(carried))
    return _gated(ruling, "ROUTED_WITH_GATE") if first.action == RuleAction.HUMAN_GATE else ruling


def turned_away(ruling: Ruling, cause: str) -> Ruling:
    return replace(_gated(ruling, FAIL_CLOSED), errors=[*ruling.errors, cause])
