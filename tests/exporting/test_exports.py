import csv
import io
import json

import numpy as np
import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from cases.models import Case
from reviewhub.backups.tables import last_id, set_last_id
from reviewhub.evaluation.recordings import read_recording
from reviewhub.exporting import exporter
from reviewhub.exporting.exporter import ExportOptions, export_cases
from reviewhub.exporting.formats import FORMATS, as_cell
from reviewhub.exporting.tables import TABLES
from reviewhub.importing.importer import import_file, importer_access
from tests.support.browser import signed_in
from tests.support.hub import OPPOSE, SUPPORT, effect, scripted


def download(caller, kind, **query):
    client = Client(headers={"Authorization": f"Bearer {caller.token}"}, SERVER_NAME="localhost")
    response = client.get(f"/api/v1/exports/{kind}", query)
    assert response.status_code == 200, response.text
    return response.getvalue()


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def records(caller, kind, **query):
    return [json.loads(line) for line in download(caller, kind, format="jsonl", **query).splitlines()]


def decided(hub, decision="APPROVE", **signal):
    case_id = hub.review(**signal)["id"]
    assert hub.reviewer.decide(case_id, decision).status_code == 201
    return case_id


def test_a_case_and_its_decision_read_the_same_in_both_formats(hub):
    hub.configure(["first"])
    statement = 'Zoë said "lost",\ntwice.'
    case_id = decided(hub, statement=statement, effects=[effect("send_email", to="a")])
    (case,), (cells,) = records(hub.auditor, "cases"), table(download(hub.auditor, "cases"))
    assert list(case) == list(cells)
    assert (case["id"], case["statement"], case["outcome"]) == (case_id, statement, "APPROVED")
    assert (cells["id"], cells["statement"], cells["outcome"]) == (case_id, statement, "APPROVED")
    assert case["effects"] == json.loads(cells["effects"]) == [effect("send_email", to="a")]
    (decision,) = records(hub.auditor, "decisions")
    assert [decision[key] for key in ("case_id", "decided_by", "reason")] == [case_id, "reviewer", "Checked."]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "＝1", "007", "1" * 16, "1E5", "3-4"])
def test_text_that_a_spreadsheet_would_run_or_alter_gets_an_apostrophe(text):
    assert as_cell(text) == f"'{text}"


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_is_one_quoted_cell_that_starts_no_formula(text):
    line = FORMATS["csv"].body(["a", "b"], [[text, -1.5]]).decode()
    ((cell, number),) = csv.reader(io.StringIO(line, newline=""))
    assert (line[0], cell in (text, f"'{text}"), number) == ('"', True, "-1.5")
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))


def test_json_lines_keeps_such_text_exactly(hub):
    hub.submitter.send(domain="default", statement="=1+1", subject="007")
    assert [table(download(hub.admin, "cases"))[0][key] for key in ("statement", "subject")] == ["'=1+1", "'007"]
    assert [records(hub.admin, "cases")[0][key] for key in ("statement", "subject")] == ["=1+1", "007"]


@pytest.mark.parametrize("form", FORMATS)
def test_recorded_panels_are_what_evaluate_reads(hub, form):
    hub.configure(["first", scripted("second", family="other")], mode="recommend")
    hub.answers["second"] = OPPOSE | {"confidence": 0.6}
    cases = [decided(hub), decided(hub, "REJECT"), hub.review()["id"], hub.review()["id"]]
    hub.reviewer.decide(cases[3], "REJECT", reason_code="DUPLICATE")  # Not on the merits, so it gives no truth.
    hub.reviewer.ok(f"review-cases/{cases[3]}/labels", truth="oppose")
    recording = read_recording(io.BytesIO(download(hub.auditor, "panels", format=form)))
    assert recording.items == cases
    assert [(voter.name, voter.family) for voter in recording.voters] == [("first", "first"), ("second", "other")]
    assert (recording.votes.side.tolist(), recording.votes.confidence.tolist()) == ([[1, -1]] * 4, [[0.9, 0.6]] * 4)
    np.testing.assert_equal(recording.truth, [1, -1, np.nan, -1])


@pytest.mark.parametrize("kind", TABLES)
def test_an_export_holds_no_foreign_or_quarantined_case(hub, kind):
    hub.configure(["first"], mode="recommend")
    own, held, _ = decided(hub), decided(hub), decided(hub, domain="default")
    hub.authority.ok(f"review-cases/{held}/quarantine", reason="Poisoned.")

    def seen_by(role):
        caller = hub.account(f"local-{role}", role, domains=["work"])
        assert caller.get(f"exports/{kind}?domain=default").status_code == 403
        return {next(iter(row.values())) for row in records(caller, kind)}

    assert seen_by("reviewer") == {own}
    assert seen_by("auditor") == ({own} if kind == "panels" else {own, held})
    assert hub.submitter.get(f"exports/{kind}").status_code == 403


def test_whoever_may_yet_answer_an_audit_cannot_export_its_panel(hub):
    hub.configure(["first"], mode="shadow")
    case_id = hub.review()["id"]
    assert (records(hub.reviewer, "panels"), records(hub.reviewer, "cases")[0]["stop_reason"]) == ([], None)
    assert (len(records(hub.auditor, "panels")), bool(records(hub.auditor, "cases")[0]["stop_reason"])) == (1, True)
    hub.reviewer.decide(case_id)
    assert records(hub.reviewer, "panels")[0]["verdict"] == SUPPORT["verdict"]


def test_an_imported_truth_is_kept_from_whoever_may_yet_decide_the_case(hub):
    hub.configure(["first"], mode="recommend")
    import_file(importer_access("work"), io.BytesIO(b"statement,truth\nA,no"), "a.csv", "work", on_bad_row=pytest.fail)
    hub.run()
    assert [records(caller, "panels")[0]["truth"] for caller in (hub.reviewer, hub.auditor)] == [None, "oppose"]


def test_the_page_exports_the_days_and_filters_of_the_list(hub):
    for statement in ("Early refund", "Refund", "Email", "Late refund"):
        hub.submitter.send(domain="default", statement=statement)
        hub.jump(days=1)
    browser = signed_in(hub.reviewer)
    assert 'name="q" value="refund" checked' in browser.get("/cases/export/?q=refund").text
    response = browser.get("/cases/export/?kind=cases&format=csv&q=refund&since=2030-01-03&until=2030-01-04")
    assert response["Content-Disposition"] == 'attachment; filename="cases-2030-01-06.csv"'
    assert [row["statement"] for row in table(response.getvalue())] == ["Refund"]
    assert (
        "after the last" in browser.get("/cases/export/?kind=cases&format=csv&since=2030-01-05&until=2030-01-04").text
    )


@pytest.mark.parametrize("kind", TABLES)
def test_an_export_reads_a_batch_at_a_time_with_no_query_for_a_case(hub, monkeypatch, kind):
    hub.configure(["first"], mode="recommend")
    access, queries = hub.auditor.access, []
    monkeypatch.setattr(exporter, "CASES_AT_ONCE", 10**9)
    for _ in range(3):
        decided(hub)
        with CaptureQueriesContext(connection) as made:
            whole = b"".join(export_cases(access, kind, ExportOptions()))
        queries.append(len(made))
    assert queries[1] == queries[2] <= 8
    monkeypatch.setattr(exporter, "CASES_AT_ONCE", 1)
    pieces = list(export_cases(access, kind, ExportOptions()))
    assert (len(pieces), b"".join(pieces), len(table(whole))) == (4, whole, 3)


def test_the_numbers_that_a_restore_skipped_cost_no_query(hub, django_assert_max_num_queries):
    hub.configure(["first"])
    before = decided(hub)
    set_last_id(Case, 1_000_000 + last_id(Case))
    after, access = decided(hub), hub.auditor.access
    with django_assert_max_num_queries(8):
        whole = b"".join(export_cases(access, "cases", ExportOptions()))
    assert [row["id"] for row in table(whole)] == [before, after]
