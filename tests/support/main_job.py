"""The main job against a Deployment: a refund is asked for, reviewed, approved by a person and delivered."""

import base64

from standardwebhooks import Webhook

from tests.support.servers import eventually

SIGNING_SECRET = "whsec_" + base64.b64encode(b"the ledger's signing secret here").decode()
SUPPORT = {"verdict": "support", "confidence": 0.9}
REVIEWERS = ("first", "second")


class Refunds:
    """Configures a deployment that has not started yet. `endpoint` plays the reviewers and the ledger."""

    def __init__(self, deployment, endpoint):
        self.deployment, self.endpoint = deployment, endpoint
        deployment.env["REVIEWHUB_KEY_LEDGER"] = SIGNING_SECRET
        self.configuration = {
            "reviewers": [
                {"id": name, "kind": "http", "family": name, "url": endpoint.on(f"/{name}", SUPPORT)}
                for name in REVIEWERS
            ],
            "destinations": [{"id": "ledger", "url": endpoint.on("/ledger"), "secret_env": "REVIEWHUB_KEY_LEDGER"}],
            "domains": [
                {
                    "id": "shop",
                    "audit_rate": 0,
                    "actions": {"refund": {"risk": "R3", "via": "ledger"}},
                    "reviews": {"pair": {"strategy": "panel", "seats": ["primary", "primary"]}},
                    "rules": [{"id": "all", "when": "true", "action": "OPEN_CASE", "review": "pair"}],
                }
            ],
        }
        deployment.apply(self.configuration)
        self.submitter = deployment.client_for("submitter", "shop")
        self.authority = deployment.client_for("authority", "shop")

    def send(self, order, **fields):
        signal = {
            "domain": "shop",
            "subject": f"order:{order}",
            "statement": f"Order {order} qualifies for a refund.",
            "evidence": [{"source": "courier", "text": "The parcel was lost.", "primary": True}],
            "effects": [{"action": "refund", "target": f"order:{order}", "params": {"amount": 48}}],
        }
        return self.submitter.post("/signals", json=signal | fields)

    def open_case(self, order):
        reply = self.send(order)
        assert reply.status_code == 201, reply.text
        return reply.json()["case_id"]

    def case(self, case_id):
        return self.authority.get(f"/review-cases/{case_id}").raise_for_status().json()

    def case_when(self, case_id, holds):
        return eventually(lambda: holds(case := self.case(case_id)) and case)

    def reviewed(self, case_id):
        return self.case_when(case_id, lambda case: case["stop_reason"])

    def delivered(self, case_id):
        return self.case_when(case_id, lambda case: [effect["status"] for effect in case["effects"]] == ["committed"])

    def decide(self, case, decision="APPROVE", client=None):
        body = {"decision": decision, "revision": case["revision"], "reason": "The courier's record settles it."}
        return (client or self.authority).post(f"/review-cases/{case['id']}/human-decisions", json=body)

    def run(self, order=1):
        """One whole case, checked at each step."""
        before = len(self.endpoint.received("/ledger"))
        case = self.reviewed(self.open_case(order))
        assert sorted(review["reviewer"] for review in case["reviews"]) == sorted(REVIEWERS)
        assert len(self.endpoint.received("/ledger")) == before

        assert self.decide(case).status_code == 201
        self.delivered(case["id"])

        (delivery,) = self.endpoint.received("/ledger")[before:]
        data = Webhook(SIGNING_SECRET).verify(delivery.body, dict(delivery.headers))["data"]
        assert (data["case_id"], data["target"], data["params"]) == (case["id"], f"order:{order}", {"amount": 48})
        assert delivery.headers["webhook-id"] == data["key"]
