"""Something for every write to act on, made in the benchmark's large domain."""

import json
from itertools import count

from django.contrib.auth.models import Group
from django.utils import timezone

from cases.models import Case, Certificate, SubjectLock
from effects.models import Effect
from effects.webhooks import Result, Sent
from policies.models import Domain
from reviewhub.importing.models import Upload
from tests.bench.workload import DOMAIN, configuration, request
from tests.support.agents import outside
from tests.support.browser import signed_in
from tests.support.hub import ACTIONS, LEDGER, Hub, effect
from tests.support.records import Store

WHY = {"reason": "Because."}
SUBSCRIPTION = LEDGER | {"account": "boss", "enabled": False}
# So that every timer has something to look for.
WATCHED = {"mode": "conditional_auto", "audit_rate": 0.1, "certify": {"max_error": 0.05, "train_on": 1000}}
WATCHED["retention"] = dict.fromkeys(("R0", "R1", "R2", "R3", "R4"), "3650d")
CHANNEL = {"url_env": "REVIEWHUB_KEY_CHAT", "enabled": False}


def pack(**changes):
    (usual,) = configuration()["domains"]
    more = {"actions": ACTIONS, "audit_rate": 0, "goals": {"scoped_tools": ["deploy"]}, "storm": {"cases": 10**6}}
    return usual | more | {"standing": {"open_review": True}, "records": {"cool_down": 0.001}} | changes


class Cast(Hub):
    def __init__(self):
        super().__init__(clock=None)
        self.numbers = count(1)
        self.every_chore = self.timers.chores
        self.run()
        self.timers.chores = [chore for chore in self.every_chore if chore.waiting]  # The others are timed alone.
        self.repack()
        self.boss = self.account("boss", "reviewer", "authority", "operator", "auditor", "admin", "submitter")
        self.sender, self.worker = self.account("sender", "submitter"), self.account("worker", "agent")
        self._callers |= {"submitter": self.sender} | dict.fromkeys(("reviewer", "auditor"), self.boss)
        self.browser = signed_in(self.boss)
        self.waiting_case(effects=[effect("refund", amount=5)])  # So that no first use pays for imports.

    def repack(self, **changes):
        self.apply({"domains": [pack(**changes)]}, overwrite=True)

    def signal(self, **fields):
        return request(10**6 + next(self.numbers), id=None, effects=[]) | fields

    def send_all(self, signals):
        signals = list(signals)
        batches = (self.sender.ok("signals", signals[start : start + 1000]) for start in range(0, len(signals), 1000))
        return [reply["case_id"] for batch in batches for reply in batch]

    def waiting_case(self, **fields):
        label = self.sender.send(**self.signal(**fields))
        self.run()
        return label

    def decided_case(self, decision="APPROVE", **fields):
        label = self.waiting_case(**fields)
        assert self.boss.decide(label, decision).status_code == 201
        self.run()
        return label

    def goal(self, **fields):
        goal = self.sender.ok("goals", domain=DOMAIN, description=f"Do it, {next(self.numbers)}.", **fields)
        self.worker.post("goals/claim")
        return goal["id"]

    def press(self, path, fields, expected=302):
        response = self.browser.post(path, fields)
        assert response.status_code == expected, (path, response.status_code, response.text)


def key_of(label):
    return Effect.objects.get(case=label[3:]).key


class Scene(Cast):
    def __init__(self):
        super().__init__()
        self.set_up_cases()
        self.set_up_goals_and_records()
        self.set_up_configuration()

    def set_up_cases(self):
        boss, note, mail = self.boss, [effect("add_note")], [effect("send_email")]
        self.waiting, self.resolved = self.waiting_case(effects=note), self.decided_case(effects=note)
        self.deferred, self.reopening = self.decided_case("DEFER"), self.decided_case()
        boss.ok(f"review-cases/{self.reopening}/evidence", text="Found later.")
        self.granted, self.redeemed = self.decided_case(effects=mail), self.decided_case(effects=mail)
        self.sender.ok(f"review-cases/{self.redeemed}/redeem", **mail[0], attempt="one")
        self.ran, delivering = key_of(self.resolved), self.destination
        self.destination = lambda payload: Sent(Result.REFUSED)
        self.failed, self.destination = key_of(self.decided_case(effects=note)), delivering
        self.decided_case("LOCK")
        self.lock = SubjectLock.objects.get().id
        self.waiting_case(source="spoilt")
        self.quarantine = boss.ok("quarantines", domain=DOMAIN, scope="source", value="spoilt", **WHY)["id"]
        self.repack(storm={"cases": 2})
        child = self.send_all(self.signal(source="flood") for _ in range(5))[-1]
        self.storm = Case.objects.get(id=child[3:]).incident.label
        self.repack()

    def set_up_goals_and_records(self):
        self.claimed, self.planning, self.stuck = self.goal(), self.goal(plan_first=True), self.goal()
        self.boss.ok(f"goals/{self.stuck}/take-over", revision=1)
        self.unstarted = self.goal(autonomy="operator")
        store = Store(self, DOMAIN)
        records = [store.submit(f"Bridge {number} opened in 1932.", self.worker) for number in range(3)]
        self.record, self.twin = (store.decide(record, by=[self.boss]) for record in records[:2])
        self.rejected = store.decide(records[2], "REJECT", [self.boss])
        self.rogue = self.account("rogue", "agent")
        accusation = {"misconduct": "flooding", "case": store.submit("A lie.", self.rogue)["case_id"], **WHY}
        self.sanction = self.boss.ok(f"standing/{DOMAIN}/rogue/sanctions", accusation)["id"]

    def set_up_configuration(self):
        outlets = {"notifications": [CHANNEL | {"id": "team"}], "subscriptions": [SUBSCRIPTION | {"id": "feed"}]}
        seats = {"default": {"seats": ["primary"], "reviewers": ["outside"]}}
        side = {"id": "side", "reviews": seats}
        self.apply(outlets | {"reviewers": [outside("outside", account="worker", domains=["side"])], "domains": [side]})
        for path in ("reviewers/first", "destinations/ledger", "notifications/team", "notifications/feed"):
            self.press(f"/{path}/take-over", {})
        self.seated = self.waiting_case(domain="side")
        self.repack(**WATCHED)
        self.text = json.dumps(pack(description="Changed."))
        self.draft = self.boss.ok(f"domains/{DOMAIN}/drafts", policy=self.text)["id"]
        self.revision = Domain.objects.get(id=DOMAIN).revision
        self.group, now = Group.objects.create(name="legal").id, timezone.now()
        asking = {"needs": "rename", "created_at": now, "due_at": now.replace(year=now.year + 4), "options": {}}
        self.upload = Upload.objects.create(account=self.boss.account, domain_id=DOMAIN, **asking).id
        empty = {
            "roster": [],
            "curve": [[1, 0, 1]],
            "looks": [1],
            "ladder": {},
            "stratum": "low_risk",
            "trained_on": 1,
            "after_case": 0,
        }
        self.certificate = Certificate.objects.create(
            domain_id="side", max_error=0.1, frozen_at=now, rung=0, **empty
        ).id
