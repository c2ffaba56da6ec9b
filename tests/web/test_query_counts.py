"""A page asks the database the same number of questions, however much there is to show."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviewhub.web.review.acts import ACTS
from reviewhub.web.review.record import PARTS
from tests.support.hub import effect
from tests.support.panels import Stream
from tests.web.workspace import fill

PINNED = {"queue": 8, "cases": 7, "search": 8, "case": 21, "poll": 4, "new": 7}
RECORD = {"reviews": 8, "evidence": 8, "revisions": 8, "signals": 7, "comments": 7, "trail": 7}
ACT_FORMS = {
    "withdraw": 4,
    **dict.fromkeys(("evidence", "escalate", "resume", "dependencies", "quarantine"), 6),
    **dict.fromkeys(("sample", "release", "dismiss"), 6),
    **dict.fromkeys(("reopen", "appeal", "label", "erase"), 7),
    **dict.fromkeys(("assign", "undo"), 8),
}
AUTONOMY = {"/autonomy": 10, "/autonomy/work": 14}


def queries_of(request, *arguments):
    with CaptureQueriesContext(connection) as queries:
        assert request(*arguments).status_code == 200, arguments
    return len(queries)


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
            "new": lambda: reviewer.get("/cases/new/"),
        }
        return (
            {name: queries_of(request) for name, request in requests.items()},
            {part: queries_of(reviewer.get, f"/cases/{case_id}/record/{part}/") for part in PARTS},
        )

    for times in (2, 25):
        assert counts(grow(times)) == (PINNED, RECORD)


def test_bulk_deciding_and_reopenings_make_as_many_queries_for_many_cases_as_for_few(hub, reviewer):
    hub.configure(["first"])
    small = []

    for times in (2, 8):
        for number in range(times):
            small.append(hub.review(statement=f"Note {times}.{number}", effects=[effect("add_note")])["id"])
            ended = hub.review(statement=f"Claim {times}.{number}")["id"]
            hub.reviewer.decide(ended, "REJECT", reason_code="WRONG")
            hub.submitter.ok(f"review-cases/{ended}/evidence", text="It was right after all.")
        assert len(reviewer.get("/queue/bulk/", case=small).context["entries"]) == len(small)
        assert queries_of(lambda: reviewer.get("/queue/bulk/", case=small)) == 6
        assert queries_of(reviewer.get, "/queue/reopen/") == 7


def test_the_autonomy_pages_make_as_many_queries_after_many_audits_as_after_few(hub, pages_of):
    stream, admin = Stream(hub), pages_of(hub.admin)
    stream.go_live()

    for audits in (2, 12):
        stream.answer(stream.audited(audits))
        assert {path: queries_of(admin.get, path) for path in AUTONOMY} == AUTONOMY


def test_the_form_of_every_act_makes_a_fixed_number_of_queries(hub, pages_of):
    cases = fill(hub)
    cases["noted"] = hub.review(effects=[effect("add_note", "note:1")])["id"]
    hub.reviewer.decide(cases["noted"])
    hub.run()
    person, sender = pages_of(hub.account("in-charge", "authority", "admin")), pages_of(hub.submitter)
    offered_on = dict.fromkeys(("reopen", "appeal", "label", "erase"), "reopening")
    offered_on |= dict.fromkeys(("sample", "release", "dismiss"), "storm") | {"resume": "parked", "undo": "noted"}

    def count(act):
        pages = sender if act == "withdraw" else person
        return queries_of(pages.get, f"/cases/{cases[offered_on.get(act, 'disputed')]}/do/{act}/")

    for colleagues in ("a", "bcdef"):
        for name in colleagues:
            hub.account(name, "reviewer").ok(f"review-cases/{cases['disputed']}/comments", text="Noted.")
        assert {act: count(act) for act in ACTS} == ACT_FORMS
