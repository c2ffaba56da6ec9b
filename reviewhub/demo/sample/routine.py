"""Three weeks of everyday cases: busy on weekdays, quiet at weekends, and now and then misjudged."""

import random
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from cases.models import Case
from cases.vocabulary import Status
from reviewhub.demo.sample.stage import TIMES_OUT, Script, Stage
from reviewhub.demo.sample.texts import filled, read_sample

WEEKDAY = {9: (3, 6), 11: (4, 8), 15: (3, 7)}  # By hour: the fewest and the most cases.
WEEKEND = {11: (2, 5)}
SOUND = 0.82
ERROR_OF = {"a": 0.04, "b": 0.08, "c": 0.16}
# The dice fall differently at each hour of starting. A run of bad luck would degrade a reviewer that the stories need.
FEWEST_BETWEEN_ERRORS = 10
LATE = 0.04
TOPICS = ("housing", "public transport", "water supply", "schools", "the power grid", "fisheries", "road safety")
SERVICES = ("search", "checkout", "catalogue", "images", "accounts")


@dataclass(frozen=True)
class Errand:
    kind: dict[str, Any]
    is_sound: bool


class Routine:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._kinds: dict[str, dict[str, Any]] = read_sample("routine")
        self._dice = random.Random(7)
        self._number = 61_000
        self._right_in_a_row = dict.fromkeys(ERROR_OF, 0)

    def plan(self, start: datetime, end: datetime) -> None:
        midnight = start.replace(hour=0, minute=0, second=0, microsecond=0)
        for day in (midnight + timedelta(days=days) for days in range((end - midnight).days + 1)):
            for hour, cases in (WEEKDAY if day.weekday() < 5 else WEEKEND).items():
                moment = day + timedelta(hours=hour, minutes=self._dice.uniform(0, 59))
                if start < moment < end:
                    self._stage.at(moment, partial(self._everyday, self._dice.randint(*cases)))

    def _everyday(self, cases: int) -> None:
        names = self._dice.choices(list(self._kinds), [kind["share"] for kind in self._kinds.values()], k=cases)
        self._arrive([self._errand(name, self._dice.random() < SOUND) for name in names], may_be_late=True)

    def mislead_an_auditor(self) -> None:
        """Enough corrections in a row to degrade it."""
        self._arrive([self._errand("topic", True, {"hasty-auditor": False, "a": True, "b": True}) for _ in range(11)])

    def lose_a_reviewer(self) -> None:
        """Enough time-outs in a row to open its breaker."""
        errands = [self._errand("capacity", True, {"a": True}) for _ in range(10)]
        for errand in errands:
            self._stage.scripts[errand.kind["signal"]["statement"]]["e"] = TIMES_OUT
        self._arrive(errands)

    def _errs(self, reviewer: str) -> bool:
        streak = self._right_in_a_row[reviewer]
        errs = streak >= FEWEST_BETWEEN_ERRORS and self._dice.random() < ERROR_OF[reviewer]
        self._right_in_a_row[reviewer] = 0 if errs else streak + 1
        return errs

    def _errand(self, name: str, is_sound: bool, votes: dict[str, bool] | None = None) -> Errand:
        dice = self._dice
        self._number += dice.randint(3, 90)
        numbers = {"n": self._number, "amount": dice.randint(12, 240), "days": dice.randint(6, 14)}
        kind = filled(self._kinds[name], numbers | {"topic": dice.choice(TOPICS), "service": dice.choice(SERVICES)})
        text = kind["sound" if is_sound else "unsound"]
        kind["signal"]["evidence"] = [{"source": kind["source"], "text": text, "primary": True}]
        votes = votes or {name: is_sound != self._errs(name) for name in ERROR_OF}
        script: Script = {}
        for reviewer, supports in votes.items():
            confidence = round(dice.uniform(0.78, 0.97) if supports == is_sound else dice.uniform(0.55, 0.85), 2)
            side = {"support": confidence, "says": kind["for"]} if supports else {"oppose": confidence}
            script[reviewer] = {"says": kind.get("against"), "cites": ["E1"]} | side
        self._stage.scripts[kind["signal"]["statement"]] = script
        return Errand(kind, is_sound)

    def _arrive(self, errands: list[Errand], *, may_be_late: bool = False) -> None:
        by_sender: dict[str, list[Errand]] = defaultdict(list)
        for errand in errands:
            by_sender[errand.kind["from"]].append(errand)
        sent: dict[int, Errand] = {}
        for sender, own in by_sender.items():
            case_ids = self._stage.send(sender, [errand.kind["signal"] for errand in own])
            sent.update(zip(case_ids, own, strict=True))
        self._stage.review()
        self._stage.deliver()
        for case in Case.objects.filter(id__in=list(sent), status=Status.WAITING_HUMAN).order_by("id"):
            late = may_be_late and self._dice.random() < LATE
            minutes = self._dice.uniform(250, 330) if late else self._dice.triangular(2, 70, 8)
            self._stage.after(minutes, partial(self._decide, case, sent[case.id]))

    def _decide(self, case: Case, errand: Errand) -> None:
        person = self._dice.choice(("reviewer", "reviewer", "second-reviewer", "second-reviewer", "authority"))
        if errand.is_sound:
            self._stage.decide(person, case, "APPROVE", errand.kind["for"])
            self._stage.deliver()
        else:
            self._stage.decide(person, case, "REJECT", errand.kind["against"], reason_code="WRONG")
