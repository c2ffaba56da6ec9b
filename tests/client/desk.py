"""A live ReviewHub, with a reviewer who answers in the background."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from reviewhub_client import ReviewHub
from tests.support.servers import eventually

CONFIGURATION = """
destinations:
  - {id: ledger, url: "http://127.0.0.1:9/never-called", secret_env: REVIEWHUB_KEY_LEDGER}
domains:
  - id: payments
    actions:
      refund: {risk: R3}
      capped: {risk: R3, params: {type: object, properties: {amount: {maximum: 100}}}}
      look_up: {risk: R0}
      wipe: {forbidden: true}
      delivered: {risk: R3, via: ledger}
    reviews:
      at-once: {strategy: rule, decision: approve}
    rules:
      - {id: look-ups, when: 'signal.effects.exists(e, e.action == "look_up")', action: OPEN_CASE, review: at-once}
"""
APPROVE = {"decision": "APPROVE"}
REJECT = {"decision": "REJECT", "reason": "The parcel arrived.", "reason_code": "NOT_NEEDED"}
ASK = {"decision": "REQUEST_EVIDENCE", "reason": "Send the receipt."}


def edit(action="refund", target="", **params):
    return {"decision": "EDIT", "effects": [{"action": action, "target": target, "params": params}]}


# The batch that every framework is given, its answers, and what must then have run.
CALLS = [{"order": order, "amount": 48} for order in "ABC"]
ANSWERS = [APPROVE, edit(order="B", amount=5), REJECT]
RAN = [("A", 48), ("B", 5)]


class Desk:
    """Sees only the cases that were opened since it was made."""

    def __init__(self, deployment, tokens):
        self.deployment, self.url, self.tokens = deployment, deployment.url, tokens
        self.env = {"REVIEWHUB_URL": self.url, "REVIEWHUB_TOKEN": tokens["submitter"]}
        self.hub, self.reviewer = (ReviewHub(self.url, tokens[role]) for role in ("submitter", "reviewer"))
        self._before = {case.id for case in self.reviewer.cases.list(limit=1000).results}

    def close(self):
        self.hub.close()
        self.reviewer.close()

    def cases(self, count=0):
        """In the order of their `order` arguments, once there are that many."""

        def ids():
            return [case.id for case in self.reviewer.cases.list(limit=1000).results if case.id not in self._before]

        eventually(lambda: len(ids()) >= count, interval=0.1)
        found = map(self.reviewer.cases.get, reversed(ids()))
        return sorted(found, key=lambda case: str(case.effects and case.effects[0].params.get("order")))

    def statuses(self):
        return [case.effects[0].status for case in self.cases()]

    def decide(self, case, answer):
        return self.reviewer.cases.decide(case.id, revision=case.revision, **{"reason": "Checked."} | answer)

    def answer(self, *answers):
        """Waits until every call has its case, and decides the last one first."""
        for case, answer in reversed(list(zip(self.cases(len(answers)), answers, strict=True))):
            self.decide(case, answer)

    @contextmanager
    def answering(self, *answers):
        with ThreadPoolExecutor() as pool:
            answered = pool.submit(self.answer, *answers)
            yield
            answered.result()

    def reported(self, case):
        """The detail that came with its result, which pages show and the API does not."""
        (file,) = self.deployment.data.glob("*.sqlite3")
        with closing(sqlite3.connect(file)) as database:
            found = "SELECT detail FROM effects_attempt WHERE kind = 'report' AND effect_id = ?"
            return database.execute(found, [case.effects[0].key]).fetchone()[0]
