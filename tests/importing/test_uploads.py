import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from cases.models import Case, Signal
from reviewers.models import Label
from reviewhub.importing import importer, lane, uploads
from reviewhub.importing.lane import ImportLane
from reviewhub.importing.models import RefusedRow, Upload, UploadedBytes
from tests.support.browser import signed_in

ROWS = "statement,risk\nSame,\nBad,R9\nSame,\nOther,\nSame,\nWorse,R8\n"


def upload(caller, content=ROWS, name="rows.csv", **fields):
    file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
    return signed_in(caller).post("/cases/import/", {"file": file, "domain": "default", **fields})


def imported(hub, caller, *arguments, **fields):
    address = upload(caller, *arguments, **fields).url
    hub.run(ImportLane())
    return signed_in(caller).get(address)


def counts():
    latest = Upload.objects.latest("id")
    return latest.state, *(latest.tally.get(name) for name in ("added", "repeated", "bad"))


@pytest.fixture
def after_a_batch(monkeypatch):
    """Does something once, when the second batch of two rows has been stored but not yet counted."""

    def arrange(act):
        send, calls = importer._send, []

        def send_and_act(*arguments):
            calls.append(send(*arguments))
            if len(calls) == 2:
                act()
            return calls[-1]

        monkeypatch.setattr(importer, "BATCH_ROWS", 2)
        monkeypatch.setattr(importer, "_send", send_and_act)

    return arrange


def test_the_request_only_stores_the_file_and_a_second_run_adds_nothing(hub):
    address = upload(hub.reviewer).url
    assert (Case.objects.count(), "Waiting for a worker" in signed_in(hub.reviewer).get(address).text) == (0, True)
    hub.run(ImportLane())
    refused = signed_in(hub.reviewer).get(address).context["page"].rows
    assert [(row.line, row.cause[:5]) for row in refused] == [(3, "risk:"), (7, "risk:")]
    assert counts() == ("finished", 4, 0, 2)
    imported(hub, hub.reviewer)
    assert (counts(), Case.objects.count(), UploadedBytes.objects.count()) == (("finished", 0, 4, 2), 4, 0)


@pytest.mark.parametrize(
    ("content", "cause", "answer", "field", "value"),
    [
        (
            "type,occurred_at\nx,01/02/2027",
            "1 February or 2 January",
            {"dates": "day-first"},
            "occurred_at",
            "2027-02-01T00:00:00Z",
        ),
        ('type,n\nx,"1,234"', "1234 or 1.234", {"decimal": "point"}, "attributes", {"n": 1234}),
        ("statement\nZoë".encode("cp1252"), "Line 2 is not utf-8", {"encoding": "windows-1252"}, "statement", "Zoë"),
        ("Claim,n\nA,1", "has: Claim, n", {"rename": "claim"}, "statement", "A"),
    ],
)
def test_a_file_that_is_unclear_gets_a_question_and_needs_no_second_upload(hub, content, cause, answer, field, value):
    page = imported(hub, hub.reviewer, content)
    assert (cause in page.text, " --" in page.context["upload"].cause, Signal.objects.count()) == (True, False, 0)
    assert [page.context["question"].name] == list(answer)
    signed_in(hub.reviewer).post(page.wsgi_request.path, answer)
    hub.run(ImportLane())
    assert Signal.objects.get().body[field] == value


def test_what_is_past_a_limit_or_a_workbook_is_refused_with_the_cause(hub, monkeypatch):
    assert "at most 10 MB" in upload(hub.reviewer, b"x" * (uploads.MOST_BYTES + 1)).text
    assert "Save the sheet as CSV" in upload(hub.reviewer, b"PK", "rows.XLSX").text
    monkeypatch.setattr(lane, "MOST_ROWS", 5)
    assert "200,000 rows" in imported(hub, hub.reviewer).text
    assert Case.objects.count() == 0
    for _ in range(uploads.MOST_HELD):
        uploads.upload_file(hub.reviewer.access, io.BytesIO(b"type\nx"), "a.csv", "default", {})
    assert "already waiting" in upload(hub.reviewer).text


def test_another_worker_finishes_what_a_dead_one_began(hub, after_a_batch):
    def die():
        raise SystemExit

    after_a_batch(die)
    upload(hub.reviewer)
    with pytest.raises(SystemExit):
        ImportLane().work()
    assert not ImportLane().is_due()
    hub.jump(minutes=1)
    hub.run(ImportLane())
    assert (counts(), Case.objects.count()) == (("finished", 2, 2, 2), 4)
    assert list(RefusedRow.objects.order_by("line").values_list("line", flat=True)) == [3, 7]


def test_a_worker_that_shuts_down_hands_over_at_once(hub, after_a_batch):
    first = ImportLane()
    after_a_batch(first.stop)
    upload(hub.reviewer)
    first.work()
    assert counts() == ("running", 3, 0, 1)
    hub.run(ImportLane())
    assert counts() == ("finished", 4, 0, 2)


@pytest.mark.parametrize("how", ["stopped", "withdrawn"])
def test_stopping_it_or_withdrawing_the_role_ends_it_after_the_batch(hub, after_a_batch, how):
    acts = {
        "stopped": lambda: signed_in(hub.reviewer).post(f"/cases/import/{Upload.objects.get().id}/stop/"),
        "withdrawn": lambda: hub.grant(hub.reviewer, "reviewer", held=False),
    }
    after_a_batch(acts[how])
    imported(hub, hub.reviewer)
    assert (counts(), Case.objects.count(), UploadedBytes.objects.count()) == (("stopped", 3, 0, 1), 3, 0)


def test_an_import_is_its_senders_alone_and_only_into_its_domains(hub):
    hub.configure()
    address = upload(hub.reviewer).url
    assert {
        signed_in(hub.admin).generic(*asked).status_code for asked in [("GET", address), ("POST", f"{address}stop/")]
    } == {404}
    assert upload(hub.account("local", "reviewer", domains=["work"])).status_code == 400
    assert Upload.objects.get().state == "waiting"


def test_the_right_to_send_is_not_the_right_to_label(hub):
    assert "truth was left out" in imported(hub, hub.submitter, "statement,truth\nA,yes").text
    assert not Label.objects.exists()
    imported(hub, hub.reviewer, "statement,truth\nB,yes")
    assert Label.objects.get().truth == "support"


def test_a_files_words_stay_text_and_are_gone_after_a_week(hub):
    page = imported(
        hub, hub.reviewer, '{"type": "x", "occurred_at": "<b>soon"}\n{"\\u0000": 1, "\\u0000 ": 2}', "<i>.jsonl"
    )
    assert ("&lt;b&gt;soon" in page.text, "<b>" in page.text, "<i>" in page.text) == (True, False, False)
    imported(hub, hub.reviewer, "no header")
    hub.jump(days=7, seconds=1)
    hub.run(ImportLane())
    assert [model.objects.count() for model in (Upload, UploadedBytes, RefusedRow)] == [0, 0, 0]
