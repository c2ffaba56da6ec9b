import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviewhub.core import stretches
from tests.support.records import CLAIM, Store

NO_EVIDENCE = {"evidence-TOTAL_FORMS": 1, "evidence-INITIAL_FORMS": 0, "evidence-0-sensitivity": "internal"}


@pytest.fixture
def store(hub):
    hub.configure()
    return Store(hub)


def ask(person, record, act, **fields):
    return person.post(f"/records/{record['id']}/{act}/", **NO_EVIDENCE, version=record["version"], **fields)


@pytest.mark.parametrize(
    ("act", "fields", "change"),
    [
        ("qualify", {"qualification": "Roughly."}, "qualified"),
        ("retract", {"reason": "It is wrong."}, "retracted"),
        ("supersede", {"statement": "It opened in May.", "valid_from": "1932-05-01T00:00"}, "superseded"),
        ("merge", {"into": "OTHER"}, "merged"),
        ("split", {"parts": "It opened.\r\n\r\nThat was in 1932."}, "split"),
    ],
)
def test_each_form_opens_the_case_that_makes_its_change(hub, store, reviewer, act, fields, change):
    record, other = store.asserted(), store.asserted("Another.")
    fields = {name: other["id"].lower() if value == "OTHER" else value for name, value in fields.items()}
    assert CLAIM in reviewer.read(f"/records/{record['id']}/{act}/")
    (case,) = reviewer.get(ask(reviewer, record, act, **fields).url).context["open_cases"]
    assert f'href="/records/{record["id"]}/"' in reviewer.read(f"/cases/{case.label}/")
    assert store.decide(record | {"case_id": case.label}, by=[hub.authority])["history"][-1]["change"] == change
    assert "decided by authority" in reviewer.read(f"/records/{record['id']}/")


def test_a_search_reads_a_stretch_of_records_and_leads_on_to_the_rest(hub, store, reviewer, monkeypatch):
    monkeypatch.setattr(stretches, "SEARCHED_AT_ONCE", 2)
    oldest, *_ = [store.asserted(statement)["id"] for statement in ("A needle.", "Some hay.", "Some straw.")]

    first = reviewer.get("/records/", q="needle")
    last = reviewer.get(first.context["page"].further)
    assert "No record this recent matches" in first.text
    assert ([row.record.label for row in last.context["rows"]], "Search older" in last.text) == ([oldest], False)
    assert [row.record.label for row in reviewer.get("/records/", q=oldest).context["rows"]] == [oldest]

    first = hub.reviewer.get("records?q=needle").json()
    last = hub.reviewer.get(first["next"].partition("/v1/")[2]).json()
    assert (first["results"], [record["id"] for record in last["results"]], last["next"]) == ([], [oldest], None)


def test_a_refused_form_keeps_what_was_typed_and_a_stale_one_can_be_sent_again(store, reviewer):
    record = store.asserted()
    copy = reviewer.post("/records/new/", **NO_EVIDENCE, statement=CLAIM.upper(), domain="work")
    assert (copy.status_code, CLAIM.upper() in copy.text, f"copy of {record['id']}" in copy.text) == (400, True, True)
    assert "no record REC-999" in ask(reviewer, record, "merge", into="REC-999").text
    moved = store.decide(store.propose(record, "qualify", qualification="To trams."))
    stale = ask(reviewer, record, "qualify", qualification="My own words.")
    assert all(text in stale.text for text in ("has moved on", "To trams.", "My own words."))
    assert f'name="version" value="{moved["version"]}"' in stale.text


def test_text_stays_text_and_a_bad_address_is_explained(store, reviewer):
    markup = "<script>alert(1)</script>"
    record = store.asserted(markup, subject=markup, predicate=markup, object=markup)
    store.dispute(store.decide(store.propose(record, "qualify", qualification=markup)))
    for path in ("/records/", f"/records/{record['id']}/"):
        assert "&lt;script&gt;" in reviewer.read(path)
        assert markup not in reviewer.read(path)
        assert [reviewer.get(path, as_of=day).status_code for day in ("soon", "9999-12-31")] == [400, 400]
    assert "did not exist yet" in reviewer.read(f"/records/{record['id']}/", as_of="2020-01-01")
    assert reviewer.get(f"/records/{record['id']}/qualify/").status_code == 409


def test_no_page_shows_a_quarantined_record_to_a_reader(hub, store, reviewer, pages_of):
    record = store.asserted(subject="bridge")
    hub.authority.ok("quarantines", domain="work", scope="subject", value="bridge", reason="Suspect.")
    own = f"/records/{record['id']}/"
    for person in (reviewer, pages_of(hub.submitter)):
        for path in ("/records/?status=quarantined", "/records/?status=all", own, f"{own}supersede/"):
            assert CLAIM not in person.client.get(path).text
        assert CLAIM not in ask(person, record, "qualify").text
    assert CLAIM in pages_of(hub.authority).read(own)


def test_the_pages_make_a_fixed_number_of_queries(hub, store, reviewer):
    first = store.asserted()

    def counts():
        found = []
        for get, path in (
            (reviewer.client.get, "/records/"),
            (reviewer.client.get, f"/records/{first['id']}/"),
            (hub.reviewer.get, "records"),
            (hub.reviewer.get, f"records/{first['id']}"),
        ):
            with CaptureQueriesContext(connection) as queries:
                assert get(path).status_code == 200
            found.append(len(queries))
        return found

    few = counts()
    for number in range(4):
        store.asserted(f"Tower {number} stands.")
        store.decide(store.propose(store.read(first), "qualify", qualification=f"Roughly {number}."))
    assert counts() == few == [10, 13, 5, 7]
