"""Outside agents, taken through records and seats by the API."""

from itertools import count

from tests.support.records import Store


def outside(name, **keys):
    return {"id": name, "kind": "external", "account": name, **keys}


class Commons(Store):
    def __init__(self, hub):
        super().__init__(hub)
        self._numbers = count(1)

    def agents(self, *names):
        return [self.hub.account(name, "agent") for name in names]

    def open(self, *names, seats=3, standing=None, **pack):
        """Registers these agents, in a domain whose panels may settle records by a weighted vote."""
        agents = self.agents(*names)
        pack = {"mode": "conditional_auto", "reviews": {"default": {"seats": ["primary"] * seats}}} | pack
        self.hub.configure(map(outside, names), standing={"open_review": True, **(standing or {})}, **pack)
        return agents

    def write(self, author):
        record = self.submit(f"Bridge {next(self._numbers)} opened in 1932.", author)
        self.hub.run()
        return record

    def earn(self, author, records, decision="APPROVE"):
        return [self.decide(self.write(author), decision, reason_code="WRONG") for _ in range(records)]

    def vote(self, case_id, verdicts):
        for agent, verdict in verdicts.items():
            review = {"verdict": verdict, "confidence": 0.9} if isinstance(verdict, str) else verdict
            agent.ok(f"review-cases/{case_id}/reviews", review)
        self.hub.run()
        return self.hub.auditor.case(case_id)

    def seated(self, agents, case_id):
        return [a for a in agents if case_id in [seat["brief"]["case_id"] for seat in a.get("seats").data["results"]]]

    def label(self, case_id, truth, judgement="outcome"):
        self.hub.reviewer.ok(f"review-cases/{case_id}/labels", truth=truth, judgement=judgement)
        self.hub.run()

    def standing(self, agent):
        reply = agent.get(f"standing/work/{agent.name}")
        assert reply.status_code == 200, reply.data
        return reply.data

    def findings(self, agent, by=None):
        return (by or agent).get(f"standing/work/{agent.name}/findings").data["results"]

    def enrol(self, agent, **body):
        return agent.post(f"standing/work/{agent.name}/enrolment", body)

    def accuse(self, agent, case_id, by=None, **more):
        body = {"misconduct": "fabrication", "case": case_id, "reason": "The source does not exist.", **more}
        return (by or self.hub.authority).post(f"standing/work/{agent.name}/sanctions", body)

    def sanction(self, agent, times=1):
        """Returns the last."""
        replies = [self.accuse(agent, record["case_id"]) for record in [self.write(agent) for _ in range(times)]]
        assert [reply.status_code for reply in replies] == [201] * times, replies[-1].data
        return replies[-1].data
