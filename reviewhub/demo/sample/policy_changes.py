"""The revisions of the sample domains' policies, each made as an admin makes one."""

from typing import Any

from policies.access import Access
from reviewhub.configuration.applying import apply_as
from reviewhub.configuration.drafting import propose_policy
from reviewhub.configuration.reading import as_yaml
from reviewhub.demo.roster import as_source

LARGE_REFUNDS = {
    "id": "large-refunds",
    "description": "A refund above 1,000 is urgent.",
    "when": 'signal.effects.exists(e, e.action == "refund" && e.params.amount > 1000)',
    "action": "HUMAN_GATE",
    "priority": "P1",
    "reasons": ["LARGE_AMOUNT"],
}
CASUALTY_FIGURES = {
    "id": "casualty-figures",
    "description": "A person checks every count of the dead or injured.",
    "when": 'signal.statement.matches("(?i)injured|killed")',
    "action": "HUMAN_GATE",
    "reasons": ["CASUALTY_FIGURE"],
}
SMALL_REFUNDS = {
    "id": "small-refunds",
    "description": "Refunds under 50 may be decided together.",
    "when": 'size(signal.effects) == 1 && signal.effects.all(e, e.action == "refund" && e.params.amount < 50)',
    "action": "HUMAN_GATE",
    "bulk": True,
}


class Policies:
    def __init__(self, admin: Access, packs: list[dict[str, Any]]) -> None:
        self._admin = admin
        self._packs = {pack["id"]: pack for pack in packs}
        self._apply(packs, "The first policy.")

    def _apply(self, packs: list[dict[str, Any]], note: str) -> None:
        apply_as(self._admin, [as_source(domains=packs)], note=note)

    def add_rule(self, domain: str, rule: dict[str, Any]) -> None:
        self._packs[domain]["rules"].append(rule)
        self._apply([self._packs[domain]], rule["description"])

    def propose_rule(self, author: Access, domain: str, rule: dict[str, Any]) -> None:
        pack = self._packs[domain]
        propose_policy(author, domain, as_yaml(pack | {"rules": [*pack["rules"], rule]}), rule["description"])

    def go_live(self) -> None:
        for pack in self._packs.values():
            pack["mode"] = "recommend"
            pack["reviews"] = {name: {"strategy": "single"} for name in pack["reviews"]}
        note = "One real reviewer replaces the scripted ones. It has no record yet, so it only advises."
        self._apply(list(self._packs.values()), note)
