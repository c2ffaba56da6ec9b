"""Seeded random histories through the API. The test keeps its own account of what it has seen and approved."""

import random
from collections import Counter

import pytest
from django.utils import timezone

from cases.models import Case, Decision, HumanDecision
from effects.models import Effect
from effects.records.models import Record, RecordVersion
from tests.support.records import Store

STEPS = 300
STATEMENTS = [f"Tower {number} stands." for number in range(14)]
HELD = ("asserted", "disputed")
# The life cycle, written apart from the product's own table.
ALLOWED = {
    None: {"candidate", "asserted"},
    "candidate": {"asserted", "rejected"},
    "asserted": {"asserted", "disputed", "superseded", "retracted"},
    "disputed": {"asserted", "retracted"},
    "rejected": {"candidate"},
    "retracted": {"candidate"},
    "superseded": set(),
}
MOVES = {
    "submit": 5,
    "ask": 9,
    "signal": 4,
    "decide": 16,
    "machines_work": 9,
    "day_passes": 2,
    "withdraw": 1,
    "stop": 1,
}
ACTS = ("qualify", "dispute", "dispute", "retract", "supersede", "merge", "split")


class History:
    def __init__(self, hub, seed):
        hub.configure(records={"disputes": 2, "resubmissions": 2})
        self.hub, self.store, self.random = hub, Store(hub), random.Random(seed)
        self.pick = self.random.choice
        self.people = [hub.account(f"judge-{number}", "authority") for number in range(4)]
        self.seen, self.moments, self.stopped = {}, [], False
        self.submit()

    def evidence(self):
        return [{"text": f"Witness {self.random.randrange(30)} saw it."}]

    def some_record(self):
        records = list(Record.objects.order_by("id"))
        record = self.pick([one for one in records if one.status == "asserted"] * 3 + records)
        return {"id": record.label, "version": max(1, record.version - (self.random.random() < 0.1))}

    def params_for(self, act):
        other, pool = self.some_record(), [*STATEMENTS, *(f"Wall {self.random.random()} stands." for _ in range(30))]
        return {
            "qualify": {"qualification": f"Roughly {self.random.randrange(5)}."},
            "dispute": {"reason": "No."},
            "retract": {"reason": "No."},
            "merge": {"into": other["id"], "into_version": other["version"]},
            "split": {"parts": [{"statement": text} for text in self.random.sample(pool, 2)]},
        }.get(act, {"statement": self.pick(pool)})

    def submit(self):
        assert self.store.post(self.pick(STATEMENTS), evidence=self.evidence()).status_code < 500

    def ask(self):
        act = self.pick([*ACTS, "resubmit"])
        reply = self.store.ask(
            self.some_record(), act, self.hub.admin, evidence=self.evidence(), **self.params_for(act)
        )
        assert reply.status_code < 500

    def signal(self):
        act, record = self.pick([*ACTS, "assert"]), self.some_record()
        params = self.params_for(act) | {"version": record["version"]}
        params |= {"dispute": "RC-1"} if act == "retract" and self.random.random() < 0.5 else {}
        effects = [{"action": f"record.{act}", "target": record["id"], "params": params}]
        self.hub.admin.send(effects=effects, evidence=self.evidence())

    def open_case(self):
        return self.pick(list(Case.objects.filter(closed_at=None).order_by("id")) or [None])

    def decide(self):
        if case := self.open_case():
            decision = self.pick(["APPROVE", "APPROVE", "REJECT"])
            for person in self.random.sample(self.people, 3):
                assert person.decide(case.label, decision, revision=case.revision).status_code < 500

    def withdraw(self):
        if case := self.open_case():
            self.hub.submitter.post(f"review-cases/{case.label}/cancel", reason="Never mind.")

    def machines_work(self):
        self.hub.run()

    def day_passes(self):
        self.stop(False)
        self.hub.run()
        self.moments.append((timezone.now(), self.store.listed("limit=1000")))
        self.hub.jump(days=1)

    def stop(self, stopped=True):
        self.hub.operator.post("domains/work/stop", reason="A drill.", stopped=stopped)
        self.stopped = stopped

    def step(self):
        (move,) = self.random.choices(list(MOVES), MOVES.values())
        getattr(self, move)()
        versions = {row["id"]: row for row in RecordVersion.objects.order_by("id").values()}
        assert all(versions[number] == row for number, row in self.seen.items())
        for row in [row for number, row in versions.items() if number not in self.seen]:
            self.check_change(row)
        self.seen = versions
        last = {row["record_id"]: (row["number"], row["status"]) for row in versions.values()}
        assert last == {record.id: (record.version, record.status) for record in Record.objects.all()}
        live = Record.objects.filter(status__in=(*HELD, "candidate")).values_list("text", flat=True)
        assert max(Counter(live).values(), default=0) <= 1

    def check_change(self, row):
        earlier = RecordVersion.objects.filter(record_id=row["record_id"], number__lt=row["number"]).order_by("number")
        before = earlier.last()
        assert row["status"] in ALLOWED[before and before.status]
        assert earlier.filter(status=row["status"]).count() < {"disputed": 2, "candidate": 3}.get(row["status"], 99)
        if row["status"] == "candidate":
            assert before is None or (row["at"] - before.at).days >= 1
            return
        assert not self.stopped
        if row["change"] == "dropped":
            assert not Effect.objects.filter(case_id=row["case_id"], status="committed").exists()
            return
        decision = Decision.objects.get(case_id=row["case_id"], version=row["decision_version"])
        said = HumanDecision.objects.filter(case_id=row["case_id"], revision=decision.revision)
        if row["status"] == "rejected":
            assert (decision.outcome, said.filter(choice="REJECT").exists()) == ("REJECTED", True)
            return
        effect = Effect.objects.get(key=row["effect_key"])
        if before and before.status == "disputed":
            assert said.count() >= 2
        if row["change"] == "upheld":
            assert (decision.outcome, effect.status, effect.key) == ("REJECTED", "undone", before.effect_key)
            return
        assert (decision.outcome, effect.status, effect.case_id) == ("APPROVED", "committed", row["case_id"])
        assert said.filter(choice="APPROVE").exists() or row["status"] == "disputed"
        params = decision.effects[effect.position]["params"]
        assert not before or before.number == params["into_version" if row["change"] == "absorbed" else "version"]


@pytest.mark.parametrize("seed", range(2))
def test_nothing_that_is_held_changes_without_a_decision_and_an_effect(hub, seed):
    history = History(hub, seed)
    for _ in range(STEPS):
        history.step()
    for moment, held in history.moments:
        assert history.store.listed(f"limit=1000&as_of={moment:%Y-%m-%dT%H:%M:%S.%f}") == held
    assert {row["status"] for row in history.seen.values()} == ALLOWED.keys() - {None}
