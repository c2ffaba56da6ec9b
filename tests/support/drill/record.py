"""What was asked of the deployment, and what its senders, people, reviewers and destination saw."""

import random
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

SEATS = 3
CALLS_A_CASE = 12


@dataclass(frozen=True)
class Order:
    """A `contested` order would be argued over for ever, and `capped` ones together want more than the day's calls."""

    number: int
    kind: str
    action: str
    decision: str

    @property
    def subject(self):
        return f"order:{self.number}"

    def effect(self, *, edited=False):
        amount = 20 + self.number + (0.5 if edited else 0)
        return {"action": self.action, "target": self.subject, "params": {"amount": amount}}

    @property
    def approved(self):
        return None if self.decision == "REJECT" else self.effect(edited=self.decision == "EDIT")

    @property
    def signal(self):
        return {
            "id": f"request-{self.number}",
            "domain": "capped" if self.kind == "capped" else "shop",
            "subject": self.subject,
            "statement": f"Order {self.number} qualifies.",
            "effects": [self.effect()],
        }


def orders_for(count, seed):
    dice = random.Random(seed)

    def dealt(**shares):
        pack = [name for name, share in shares.items() for _ in range(share)] * count
        return dice.sample(pack[:count], count)

    kinds, actions = dealt(contested=1, capped=2, plain=17), dealt(export=1, refund=5)
    decisions = dealt(REJECT=1, EDIT=1, APPROVE=5)
    return [Order(number, *choices) for number, choices in enumerate(zip(kinds, actions, decisions, strict=True))]


@dataclass(frozen=True)
class Delivery:
    at: float
    key: str
    data: dict


@dataclass
class Record:
    """All but `orders` are keyed by the order's number."""

    orders: list
    acknowledged: dict = field(default_factory=dict)  # The case that the sender was told of.
    deciding_since: dict = field(default_factory=dict)  # When the person first sent the decision.
    decided: set = field(default_factory=set)
    calls: list = field(default_factory=list)  # The number of each brief that reached a reviewer.
    deliveries: dict = field(default_factory=lambda: defaultdict(list))
    ran: set = field(default_factory=set)  # Where the destination acted, whether or not it then said so.
    redemptions: dict = field(default_factory=lambda: defaultdict(list))  # The effect of each attempt that won.
    cases: dict = field(default_factory=lambda: defaultdict(list))  # As the API shows them at the end.
    surprises: list = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)
    days: set = field(default_factory=set)
    audit: tuple = (None, "It did not run.")
    seconds: float = 0

    @property
    def daily_cap(self):
        """Enough for half of the capped orders."""
        return sum(order.kind == "capped" for order in self.orders) // 2 * SEATS

    def note_day(self):
        self.days.add(time.gmtime()[:3])

    def progress(self):
        return {
            "acknowledged": len(self.acknowledged),
            "calls": len(self.calls),
            "decided": len(self.decided),
            "ran": len(self.ran),
            "redeemed": len(self.redemptions),
        }
