"""A domain that went from shadow to certified automation, by the same fitting and testing as any other."""

import random
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from cases.autonomy.changes import switch
from cases.autonomy.freezing import start_attempts
from cases.autonomy.watching import follow_certificates
from cases.models import Case, Certificate
from cases.vocabulary import Status
from reviewhub.configuration.applying import apply_as
from reviewhub.demo.roster import HELPDESK, MATCHERS, SCRIPTED, as_source
from reviewhub.demo.sample.stage import Script, Stage

PACK: dict[str, Any] = {
    "id": HELPDESK,
    "description": "Support tickets that an agent takes for duplicates.",
    "mode": "shadow",
    "audit_rate": 0.1,
    "certify": {"max_error": 0.1, "train_on": 48},
    "actions": {"link_tickets": {"risk": "R1", "via": "receiver", "description": "Mark a ticket as a duplicate."}},
    "reviews": {
        "default": {"strategy": "single"},
        "duplicates": {
            "seats": ["resolver"] * len(MATCHERS),
            "reviewers": [SCRIPTED + name for name in MATCHERS],
            "budget": {"max_rounds": 1},
        },
    },
    "rules": [
        {"id": "duplicates", "when": 'signal.type == "duplicate"', "action": "OPEN_CASE", "review": "duplicates"}
    ],
}
FAULTS = (
    "the invoice will not download",
    "the reset email never came",
    "the app closes at checkout",
    "the tracking page is blank",
    "a gift card is refused",
)
DAYS, TICKETS_A_DAY = 15, 12
ARE_DUPLICATES = 0.6
# A hard pair leaves the reviewers unsure and often wrong, which is what a certified rule learns to hand over.
HARD, ERROR_IF_HARD, ERROR_IF_EASY = 0.2, 0.4, 0.02


class Helpdesk:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._admin = stage, stage.accounts["admin"]
        self._dice = random.Random(3)
        self._number = 40_000

    def plan(self, today: datetime) -> None:
        apply_as(self._admin, [as_source(domains=[PACK])], note="The first policy.")
        for days in range(DAYS):
            self._stage.at(today - timedelta(days=days, hours=4), self._arrive)
            self._stage.at(today - timedelta(days=days, hours=3), self._take_stock)

    def _pair(self) -> tuple[dict[str, Any], bool]:
        dice = self._dice
        self._number += dice.randint(20, 60)
        new, old = self._number, self._number - dice.randint(1, 19)
        is_same, is_hard = dice.random() < ARE_DUPLICATES, dice.random() < HARD
        fault, other = dice.sample(FAULTS, 2)
        texts = {old: f"The customer says that {fault}.", new: f"They write again: {fault if is_same else other}."}
        statement = f"Ticket {new} reports the same problem as ticket {old}"
        script: Script = {}
        for name in MATCHERS:
            agrees = is_same != (dice.random() < (ERROR_IF_HARD if is_hard else ERROR_IF_EASY))
            confidence = round(dice.uniform(0.55, 0.7) if is_hard else dice.uniform(0.85, 0.98), 2)
            says = "Both describe one fault." if agrees else "They describe different faults."
            verdict = "support" if agrees else "oppose"
            script[name] = {verdict: confidence, "says": says, "cites": ["E1", "E2"], "type": "IDENTITY"}
        self._stage.scripts[statement] = script
        return {
            "domain": HELPDESK,
            "type": "duplicate",
            "subject": f"ticket:{new}",
            "statement": statement,
            "evidence": [
                {"source": f"ticket {number}", "text": text, "primary": True} for number, text in texts.items()
            ],
            "effects": [{"action": "link_tickets", "target": f"ticket:{new}", "params": {"duplicate_of": old}}],
        }, is_same

    def _arrive(self) -> None:
        stage = self._stage
        signals, truths = zip(*(self._pair() for _ in range(TICKETS_A_DAY)), strict=True)
        are_same = dict(zip(stage.send("support-agent", signals), truths, strict=True))
        stage.review()
        stage.deliver()
        waiting = Case.objects.filter(id__in=list(are_same), status=Status.WAITING_HUMAN).order_by("id")
        for place, case in enumerate(waiting):
            stage.after(20 + 1.5 * place, partial(self._decide, case, are_same[case.id]))
        stage.after(20 + 1.5 * TICKETS_A_DAY, stage.deliver)

    def _decide(self, case: Case, is_same: bool) -> None:
        if is_same:
            self._stage.decide("second-reviewer", case, "APPROVE", "It is one fault.")
        else:
            self._stage.decide("second-reviewer", case, "REJECT", "These are two faults.", reason_code="WRONG")

    def _take_stock(self) -> None:
        start_attempts()
        follow_certificates()
        if passed := Certificate.objects.filter(ended_at=None, rung__isnull=False, turned_on_by="").first():
            switch(self._admin, passed.pk, on=True)
            automatic = as_source(domains=[PACK | {"mode": "conditional_auto"}])
            apply_as(self._admin, [automatic], note="The certificate has passed.")
