"""What is left of a ruling when its signal is an imported past decision."""

from dataclasses import replace

from policies.ruling import Ruling
from policies.vocabulary import Priority, RuleAction

PAST_DECISION = "PAST_DECISION"


def as_past(ruling: Ruling) -> Ruling:
    """It keeps its risk and review. No rule acts on it, except to keep its own material from the reviewers."""
    holding = [
        rule.model_copy(update={"quarantine": "case", "incident": False, "route": None, "assign": None})
        for rule in ruling.matched
        if rule.action == RuleAction.QUARANTINE
    ]
    return replace(
        ruling,
        action=RuleAction.QUARANTINE if holding else RuleAction.OPEN_CASE,
        # With the gate, no mode, certificate or budget rule ends it before the whole panel has answered.
        terms=replace(ruling.terms.needing_a_person(PAST_DECISION), past=True),
        priority=Priority.P4,
        verdict=None,
        matched=holding,
        key=None,
    )
