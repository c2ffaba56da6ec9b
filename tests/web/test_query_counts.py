"""A page asks the database the same number of questions, however much there is to show."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.hub import effect

PINNED = {"queue": 9, "cases": 7, "search": 8, "case": 21, "poll": 4, "signals": 7}


def test_each_page_makes_a_fixed_number_of_queries(hub, reviewer):
    merging = {"id": "merge", "when": "signal.type == 'merged'", "action": "OPEN_CASE", "key": "signal.subject"}
    hub.configure(["first", "second"], rules=[merging])

    def grow(times):
        asked = {"subject": "order:1", "effects": [effect("refund", amount=5)]}
        for number in range(times):
            item = {"text": f"Scan {times}.{number}"}
            case_id = hub.submitter.send(type="merged", statement="Lost.", evidence=[item], **asked)
            hub.reviewer.ok(f"review-cases/{case_id}/comments", text="Noted.")
            hub.submitter.send(statement="Also lost.", **asked)
        hub.run()
        return case_id

    def counts(case_id):
        shown = reviewer.get(f"/cases/{case_id}/").context["case"]
        requests = {
            "queue": lambda: reviewer.get("/queue/"),
            "cases": lambda: reviewer.get("/cases/"),
            "search": lambda: reviewer.get("/cases/", q="lost"),
            "case": lambda: reviewer.get(f"/cases/{case_id}/"),
            "poll": lambda: reviewer.poll(case_id, seen=shown.trail_length, revision=shown.revision, deciding="yes"),
            "signals": lambda: reviewer.get(f"/cases/{case_id}/record/signals/"),
        }
        counted = {}
        for name, request in requests.items():
            with CaptureQueriesContext(connection) as queries:
                assert request().status_code == 200
            counted[name] = len(queries)
        return counted

    assert counts(grow(2)) == PINNED
    assert counts(grow(25)) == PINNED
