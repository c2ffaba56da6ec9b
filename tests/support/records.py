"""Records taken through their life cycle by the API."""

PROOF = [{"source": "archive", "text": "The plaque on the bridge says 1932."}]
COUNTER = [{"source": "gazette", "text": "The gazette reports the opening in 1933.", "primary": True}]
CLAIM = "The bridge opened in 1932."


class Store:
    def __init__(self, hub, domain="work"):
        self.hub, self.domain = hub, domain

    def post(self, statement=CLAIM, by=None, **more):
        body = {"domain": self.domain, "statement": statement, "evidence": PROOF, **more}
        return (by or self.hub.submitter).post("records", body)

    def submit(self, statement=CLAIM, by=None, **more):
        reply = self.post(statement, by, **more)
        assert reply.status_code == 201, reply.data
        return reply.data

    def read(self, record, query=""):
        reply = self.hub.auditor.get(f"records/{record['id']}{query}")
        assert reply.status_code == 200, reply.data
        return reply.data

    def decide(self, record, decision="APPROVE", by=None, **more):
        """Decides the case that `record` names."""
        self.hub.run()
        for person in by or [self.hub.reviewer]:
            reply = person.decide(record["case_id"], decision, **more)
            assert reply.status_code == 201, reply.data
        self.hub.run()
        return self.read(record)

    def asserted(self, statement=CLAIM, **more):
        return self.decide(self.submit(statement, **more))

    def ask(self, record, act, by=None, **body):
        return (by or self.hub.submitter).post(f"records/{record['id']}/{act}", {"version": record["version"], **body})

    def propose(self, record, act, by=None, **body):
        reply = self.ask(record, act, by, **body)
        assert reply.status_code == 201, reply.data
        return reply.data

    def dispute(self, record, by=None):
        return self.ask(record, "dispute", by or self.hub.reviewer, reason="It was a year later.", evidence=COUNTER)

    def hear(self, record, decision):
        return self.decide(record, decision, [self.hub.second_reviewer, self.hub.authority])

    def listed(self, query="", by=None):
        reply = (by or self.hub.auditor).get(f"records?{query}")
        assert reply.status_code == 200, reply.data
        return [record["id"] for record in reply.data["results"]]

    def signal(self, action, record=None, by=None, **params):
        """An ordinary signal that asks for a change, approved by an authority. Returns its case."""
        params = ({"version": record["version"]} if record else {}) | params
        effects = [{"action": action, "target": record["id"] if record else "", "params": params}]
        case_id = (by or self.hub.submitter).send(domain=self.domain, effects=effects, evidence=COUNTER)
        self.hub.run()
        assert self.hub.second_authority.decide(case_id).status_code == 201
        self.hub.run()
        return self.hub.auditor.case(case_id)
