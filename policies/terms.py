"""What policy demands before a case's effects may run."""

from dataclasses import dataclass, replace
from typing import Any, Self

from policies.pack import DEFAULT_REVIEW
from policies.vocabulary import Risk

FAIL_CLOSED = "FAIL_CLOSED"
FORBIDDEN_ACTION = "FORBIDDEN_ACTION"
RULE_REJECTS = "RULE_REJECTS"


def _union(one: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*one, *other)))


@dataclass(frozen=True)
class Terms:
    risk: str = Risk.R1
    hazards: tuple[str, ...] = ()
    people: int = 0  # How many must approve. With 0, a rule or the panel may decide where the mode allows.
    authority: bool = False
    human_panel: bool = False  # People answer blind to each other.
    bulk: bool = False
    as_sent: bool = False  # The sender cannot run edited effects, so nobody may edit them.
    past: bool = False  # People decided it elsewhere. It is reviewed to measure the panel, and nothing comes of it.
    votes: int = 0  # The fewest voting seats that its panel may have.
    review: str = DEFAULT_REVIEW
    reasons: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    uncertainty: float = 0.0

    @classmethod
    def read(cls, document: dict[str, Any]) -> Self:
        values: dict[str, Any] = {key: tuple(item) if type(item) is list else item for key, item in document.items()}
        return cls(**values)

    def document(self) -> dict[str, Any]:
        return {key: list(value) if type(value) is tuple else value for key, value in self.__dict__.items() if value}

    def and_also(self, other: "Terms") -> Self:
        """The stricter of both in every respect. The review stays, as its name belongs to one policy revision."""
        return replace(
            self,
            risk=max(self.risk, other.risk),
            hazards=_union(self.hazards, other.hazards),
            people=max(self.people, other.people),
            authority=self.authority or other.authority,
            human_panel=self.human_panel or other.human_panel,
            bulk=self.bulk and other.bulk,
            votes=max(self.votes, other.votes),
            as_sent=self.as_sent or other.as_sent,
            past=self.past or other.past,
            reasons=_union(self.reasons, other.reasons),
            rules=_union(self.rules, other.rules),
            uncertainty=max(self.uncertainty, other.uncertainty),
        ).gated()

    def gated(self) -> Self:
        """With the hard gates, which no setting lifts."""
        if self.risk == Risk.R4:
            return replace(self, people=max(self.people, 2), authority=True, bulk=False)
        if not self.people and (self.risk == Risk.R3 or self.hazards or self.authority):
            return replace(self, people=1)
        return self

    def needing_a_person(self, reason: str) -> Self:
        return replace(self, people=max(self.people, 1), reasons=_union(self.reasons, (reason,)))

    def asks_more_than(self, other: "Terms") -> bool:
        gates = ("risk", "people", "authority", "human_panel")
        return any(getattr(self, gate) > getattr(other, gate) for gate in gates)

    def met_by(self, people: int, authorities: int) -> bool:
        return people >= self.people and (authorities > 0 or not self.authority)
