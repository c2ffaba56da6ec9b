"""A seeded stream of cases with known truth, through the hub: reviewers of set accuracy, and a person who is right."""

import random

from cases.models import Case, Certificate
from cases.people.decisions import decide_case
from cases.people.request import DecisionRequest
from cases.vocabulary import id_of
from tests.support.hub import scripted

VOTERS = {"first": 0.98, "second": 0.9, "third": 0.9}
LIMIT, TRAINING = 0.3, 30  # Loose, so that a few dozen cases earn a certificate.
NEVER_DRAWN = 1e-12


class Stream:
    def __init__(self, hub, *specialists, **signal):
        self.hub, self.signal = hub, signal
        self.accuracy, self.sent, self.truth = dict(VOTERS), 0, {}
        self.reviewers = [*VOTERS, *(scripted(role, role) for role in specialists)]
        plan = {"seats": [*["primary"] * len(VOTERS), *specialists], "budget": {"max_rounds": 1}}
        certify = {"max_error": LIMIT, "train_on": TRAINING, "max_overdue": 2}
        self.pack = {"mode": "shadow", "reviews": {"default": plan}, "certify": certify, "storm": {"cases": 10**6}}
        for name in VOTERS:
            hub.answers[name] = lambda brief, name=name: self._review(name, brief)
        self.configure()

    def configure(self, **changes):
        self.pack |= changes
        self.hub.configure(self.reviewers, **self.pack)

    def _review(self, name, brief):
        right = random.Random(f"{name} {brief.statement}").random() < self.accuracy[name]
        return {"verdict": "support" if brief.attributes["holds"] == right else "oppose", "confidence": 0.9}

    def send(self, count=1, holds=None, run=True, **signal):
        """Every other claim holds, unless `holds` says. Returns the cases' ids."""
        signals = []
        for number in range(self.sent, self.sent + count):
            attributes = {"holds": number % 2 == 0 if holds is None else holds}
            claim = {"domain": "work", "statement": f"Claim {number}.", "attributes": attributes}
            signals.append(claim | self.signal | signal)
        self.sent += count
        replies = self.hub.submitter.post("signals", signals).data
        case_ids = [reply["case_id"] for reply in replies]
        self.truth |= {case_id: sent["attributes"]["holds"] for case_id, sent in zip(case_ids, signals, strict=True)}
        if run:
            self.hub.run()
        return case_ids

    def answer(self, case_ids, *, rightly=True):
        access = self.hub.reviewer.access
        for case_id in case_ids:
            choice = "APPROVE" if self.truth[case_id] == rightly else "REJECT"
            decide_case(access, case_id, DecisionRequest(decision=choice, revision=1, reason="Checked."))
        self.hub.run()

    def one(self, **signal):
        (case_id,) = self.send(**signal)
        return Case.objects.get(id=id_of(case_id))

    @property
    def certificate(self):
        return Certificate.objects.earliest("id")

    def freeze(self):
        self.answer(self.send(TRAINING))
        return self.certificate

    def certify(self):
        self.answer(self.send(self.freeze().looks[0]))
        assert self.certificate.rung is not None
        return self.certificate

    def go_live(self):
        self.hub.admin.ok(f"certificates/{self.certify().pk}/switch", on=True)
        self.configure(mode="conditional_auto", audit_rate=NEVER_DRAWN)
        self.hub.briefs.clear()
        return self

    def audited(self, count, **signal):
        self.configure(audit_rate=1)
        case_ids = self.send(count, **signal)
        self.configure(audit_rate=NEVER_DRAWN)
        return case_ids
