"""What a draft policy would change about one ruling."""

from dataclasses import dataclass
from typing import Self

from policies.policy import Policy
from policies.ruling import Situation, check_effects, rule_on
from policies.signal import SignalBody
from policies.vocabulary import Mode, Risk, RuleAction
from reviewhub.core.errors import Invalid

# Who has the last word, from the least oversight to the most.
HANDLERS = ("nobody", "rule", "panel", "person", "refused")


@dataclass(frozen=True)
class Handling:
    action: str
    handler: str
    risk: str = ""
    people: int = 0
    authority: bool = False
    priority: str = ""
    review: str = ""
    routes: tuple[str, ...] = ()
    fails_closed: bool = False
    bulk: bool = False
    human_panel: bool = False

    @classmethod
    def of(cls, policy: Policy, signal: SignalBody, situation: Situation) -> Self:
        try:
            check_effects(policy, signal.effects)
        except Invalid:
            return cls("REFUSED", "refused")
        ruling = rule_on(policy, signal, situation)
        terms = ruling.terms
        if not ruling.opens_case:
            return cls(ruling.action, "nobody")
        if ruling.verdict == "reject":
            handler = "refused"
        elif ruling.verdict:
            handler = "rule"
        else:
            alone = policy.mode.rank < Mode.RECOMMEND.rank and terms.risk <= Risk.R1
            handler = "panel" if alone and not terms.people and not ruling.flagged else "person"
        routes = tuple(effect["via"] for effect in ruling.effects)
        shown = (terms.risk, terms.people, terms.authority, ruling.priority, terms.review, routes)
        bulk = terms.bulk and terms.risk > Risk.R1  # Below that it is always allowed.
        return cls(ruling.action, handler, *shown, bool(ruling.errors), bulk, terms.human_panel)

    def is_looser_than(self, other: "Handling") -> bool:
        if HANDLERS.index(self.handler) != HANDLERS.index(other.handler):
            return HANDLERS.index(self.handler) < HANDLERS.index(other.handler)
        if self.handler in ("nobody", "refused"):
            return False
        unheld = RuleAction(self.action).rank < RuleAction.QUARANTINE.rank <= RuleAction(other.action).rank
        lowered = (
            getattr(self, gate) < getattr(other, gate) for gate in ("risk", "people", "authority", "human_panel")
        )
        return unheld or any(lowered) or (self.bulk > other.bulk and self.risk == other.risk)
