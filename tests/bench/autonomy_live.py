"""A recorded panel through the running product: shadow, a certificate, decisions alone, and a reviewer gone bad."""

import csv
import os
import random
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import psycopg

from tests.support.deployment import Deployment
from tests.support.endpoints import Endpoint
from tests.support.servers import eventually

DOMAIN, LIMIT, AUDIT_RATE = "claims", 0.1, 0.05
BATCH, STEADY = 50, 500
OTHER = {"support": "oppose", "oppose": "support", "abstain": "abstain"}
BUSY = "SELECT count(*) FROM cases_case WHERE status IN ('OPEN', 'ASSIGNED', 'REVIEWING')"
UNREAD = "SELECT count(*) FROM cases_audit WHERE truth IS NULL"
ENDINGS = """SELECT id, status, outcome, decided_by, drawn, (SELECT count(*) FROM cases_call WHERE case_id = c.id)
    FROM cases_case c WHERE id = ANY(%s) ORDER BY id"""


def slipping(verdict, confidence, chance):
    """reverses 35% of its verdicts"""
    return OTHER[verdict] if chance < 0.35 else verdict, confidence


def guessing(verdict, confidence, chance):
    """guesses, and says that it is sure"""
    return "support" if chance < 0.5 else "oppose", 0.99


class Recording:
    """The file's items in a seeded order. They come round again if the run outlasts them."""

    def __init__(self, path):
        self.reviews, self.truth, self.families = defaultdict(dict), {}, {}
        with path.open(newline="") as file:
            for row in csv.DictReader(file):
                name = row["reviewer"].replace(".", "-")
                self.reviews[row["item"]][name] = row["verdict"], float(row["confidence"] or 0.5)
                self.truth[row["item"]], self.families[name] = row["truth"], row["family"]
        self.items = random.Random(0).sample(sorted(self.truth), len(self.truth))
        self.faults = {}

    def item(self, number):
        return self.items[number % len(self.items)]

    def answer(self, name, request):
        number = request.json["attributes"]["number"]
        verdict, confidence = self.reviews[self.item(number)][name]
        if fault := self.faults.get(name):
            verdict, confidence = fault(verdict, confidence, random.Random(number).random())
        return {"verdict": verdict, "confidence": confidence}


class Stream:
    def __init__(self, hub, recording, database):
        self.recording, self.database, self.sent = recording, database, 0
        self.sender, self.person, self.admin = (hub.client_for(role) for role in ("submitter", "reviewer", "admin"))

    def count(self, query):
        return self.database.execute(query).fetchone()[0]

    def certificate(self):
        found = self.admin.get(f"/domains/{DOMAIN}/autonomy").json()["certificates"]
        return min(found, key=lambda one: one["id"], default=None)

    def put_through(self, count):
        """A person answers, rightly, whatever is left to people."""
        numbers, tally = range(self.sent, self.sent + count), Counter(cases=count)
        self.sent += count
        signals = [{"domain": DOMAIN, "statement": f"Claim {n}.", "attributes": {"number": n}} for n in numbers]
        replies = self.sender.post("/signals", json=signals).raise_for_status().json()
        ids = {int(reply["case_id"].removeprefix("RC-")): n for reply, n in zip(replies, numbers, strict=True)}
        eventually(lambda: not self.count(BUSY), 300)
        for case_id, status, outcome, by, drawn, calls in self.database.execute(ENDINGS, [list(ids)]).fetchall():
            holds = self.recording.truth[self.recording.item(ids[case_id])] == "support"
            tally.update(calls=calls, audits=drawn, rule_calls=0 if drawn else calls)
            if status == "WAITING_HUMAN":
                answer = {"decision": "APPROVE" if holds else "REJECT", "revision": 1, "reason": "As recorded."}
                self.person.post(f"/review-cases/RC-{case_id}/human-decisions", json=answer).raise_for_status()
            else:
                assert by.startswith("certificate:"), (case_id, status, by)
                tally.update(alone=1, wrong=outcome.startswith("APPROVED") != holds)
        return tally

    def let_the_timers_read(self):
        eventually(lambda: not self.count(UNREAD) or self.certificate()["ended_at"], 120)


def configuration(recording, url):
    reviewers = [
        {"id": name, "kind": "http", "url": f"{url}/{name}", "family": family, "concurrency": 8}
        for name, family in recording.families.items()
    ]
    plan = {"seats": ["primary"] * len(reviewers), "budget": {"max_rounds": 1}}
    pack = {"id": DOMAIN, "mode": "shadow", "audit_rate": AUDIT_RATE, "certify": {"max_error": LIMIT, "train_on": 200}}
    pack |= {"reviews": {"default": plan}, "daily": {"calls": 10**9}, "storm": {"cases": 10**6}}
    return {"reviewers": reviewers, "domains": [pack]}


def earn(stream):
    stream.put_through(200)
    certificate = eventually(stream.certificate, 180, interval=1)
    print(f"shadow: a rule was frozen on {certificate['trained_on']} labels, with looks at {certificate['looks']}")
    while certificate["state"] == "testing":
        stream.put_through(certificate["audits_needed"])
        stream.let_the_timers_read()
        certificate = stream.certificate()
    return certificate


def run_steady(stream, certificate):
    stream.admin.post(f"/certificates/{certificate['id']}/switch", json={"on": True}).raise_for_status()
    mode = {"max_error": LIMIT, "mode": "conditional_auto", "take_over": True}
    stream.admin.post(f"/domains/{DOMAIN}/autonomy", json=mode).raise_for_status()
    tally = stream.put_through(STEADY)
    stream.let_the_timers_read()
    covered = tally["cases"] - tally["audits"]
    print(
        f"live: of {covered} cases not drawn, {tally['alone'] / covered:.1%} were decided alone and "
        f"{tally['wrong']} of those wrongly ({tally['wrong'] / max(tally['alone'], 1):.1%}), at "
        f"{tally['rule_calls'] / covered:.2f} calls each ({tally['calls'] / STEADY:.2f} with {tally['audits']} audits) "
        f"against {len(stream.recording.families)}",
        flush=True,
    )


def run_worse(stream, fault, most):
    busiest = "SELECT queue FROM cases_call GROUP BY queue ORDER BY count(*) DESC LIMIT 1"
    first, tally = stream.count(busiest), Counter()
    stream.recording.faults[first] = fault
    while not stream.certificate()["ended_at"] and tally["cases"] < most:
        tally += stream.put_through(BATCH)
        stream.let_the_timers_read()
    state = stream.admin.get(f"/domains/{DOMAIN}").json()["state"]
    drift = stream.count("SELECT count(*) FROM cases_case WHERE case_type = 'MODEL_DRIFT'")
    print(
        f"worse: {first}, which is asked first, {fault.__doc__}. In "
        f"{tally['cases']} cases with {tally['audits']} audits, {tally['wrong']} of {tally['alone']} automatic "
        f"decisions were wrong.\n  the certificate's end: {stream.certificate()['end'] or 'none'}; "
        f"the domain: {state}; drift cases: {drift}"
    )


def run(folder, postgres, redis):
    if not (panels := os.environ.get("PANELS")):
        print("skipped: set PANELS to a folder that holds boolq.csv, a recorded panel")
        return
    recording = Recording(Path(panels) / "boolq.csv")
    with Endpoint() as reviewers, Deployment(folder, postgres=postgres, redis=redis) as hub:
        for name in recording.families:
            reviewers.on(f"/{name}", partial(recording.answer, name))
        hub.apply(configuration(recording, reviewers.url()))
        with psycopg.connect(hub.env["REVIEWHUB_DATABASE_URL"], autocommit=True) as database:
            stream = Stream(hub, recording, database)
            hub.start()
            certificate = earn(stream)
            if not (point := certificate["certified"]):
                print(f"no certificate at {LIMIT:.0%} after {certificate['tested_on']} audits")
                return
            print(
                f"certified at {LIMIT:.0%} on {certificate['tested_on']} audits: {point['share']:.1%} alone, "
                f"{point['error']:.1%} wrong, {point['calls']:.2f} calls each",
                flush=True,
            )
            run_steady(stream, certificate)
            for fault, most in ((slipping, 500), (guessing, 3000)):
                if not stream.certificate()["ended_at"]:
                    run_worse(stream, fault, most)
            print(f"{stream.sent} cases were sent, from {len(recording.items)} recorded items")
