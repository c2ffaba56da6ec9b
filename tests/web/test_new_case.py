from datetime import timedelta

from django.utils import timezone

from cases.models import Case, Signal

FORM = {
    "nonce": "one",
    "domain": "work",
    "statement": "Order 7 was lost.",
    "evidence-TOTAL_FORMS": 1,
    "evidence-INITIAL_FORMS": 0,
    "evidence-0-text": "Last scanned in May.",
    "evidence-0-sensitivity": "internal",
    "evidence-0-primary": "on",
    "effects-TOTAL_FORMS": 1,
    "effects-INITIAL_FORMS": 0,
    "effects-0-action": "refund",
    "effects-0-target": "order:7",
    "effects-0-params": '{"amount": 48}',
}


def test_the_form_opens_one_case_however_often_it_is_sent(hub, reviewer):
    hub.configure(["first"])

    (address,) = {reviewer.post("/cases/new/", **FORM).url for _ in range(2)}

    assert "Waiting for the panel" in reviewer.read(address)
    case = hub.reviewer.case(Case.objects.get().label)
    assert (case["signal_count"], case["evidence"][0]["primary"], case["effects"][0]["params"]) == (
        1,
        True,
        {"amount": 48},
    )


def test_adding_a_row_needs_no_script_and_opens_nothing(hub, reviewer):
    hub.configure()

    response = reviewer.post("/cases/new/", add="evidence", **FORM)

    assert [row["text"].value() for row in response.context["evidence"]] == ["Last scanned in May.", ""]
    assert 'class="error"' not in response.text
    assert not Case.objects.exists()


def test_bad_input_is_named_and_nothing_typed_is_lost(hub, reviewer, pages_of):
    hub.configure()
    faults = [
        ("effects-0-params", "{amount", "not valid JSON"),
        ("effects-0-params", '{"amount": 0}', "less than the minimum"),
        ("evidence-0-published_at", "last May", "ISO 8601"),
        ("evidence-0-valid_until", "next May", "ISO 8601"),
        ("occurred_at", "last May", "valid date"),
        ("case_type", "LOST_PARCEL", "this domain has no type LOST_PARCEL"),
        ("attributes", "[1]", "Write an object"),
        ("depends_on", "RC-999", "RC-999"),
    ]

    for name, value, error in faults:
        response = reviewer.post("/cases/new/", **FORM | {name: value})
        assert (response.status_code, error in response.text, "Order 7 was lost." in response.text) == (400, True, True)
    assert pages_of(hub.account("far", "reviewer", domains=["default"])).post("/cases/new/", **FORM).status_code == 400
    assert not Case.objects.exists()


def test_the_form_gives_rules_a_type_and_attributes_and_sets_risk_expiry_and_dependencies(hub, reviewer):
    when = 'signal.type == "loss" && signal.attributes.size > 100'
    hub.configure(rules=[{"id": "large", "when": when, "action": "HUMAN_GATE", "priority": "P1"}])
    first, expiry = hub.review()["id"], (timezone.now() + timedelta(days=2)).replace(second=0, microsecond=0)
    details = {"type": "loss", "source": "depot", "risk": "R4", "attributes": '{"size": 101}', "depends_on": first}

    reviewer.post("/cases/new/", **FORM, **details, expires_at=f"{expiry:%Y-%m-%dT%H:%M}")

    case = Case.objects.latest("id")
    assert (case.terms.rules, case.source, case.risk, case.expires_at) == (("large",), "depot", "R4", expiry)
    assert [link.on.label for link in case.dependencies.all()] == [first]


def test_the_forms_set_a_case_type_when_it_occurred_and_every_date_of_evidence(hub, reviewer):
    hub.configure(case_types=["LOST_PARCEL"])
    dates = {"observed_at": "2029-05-02", "valid_from": "2029-05", "valid_until": "2031"}
    of_row = {f"evidence-0-{name}": value for name, value in dates.items()}

    address = reviewer.post(
        "/cases/new/", **FORM, **of_row, case_type="LOST_PARCEL", occurred_at="2029-05-01T09:30"
    ).url
    form = reviewer.read(f"{address}do/evidence/")
    reviewer.post(f"{address}do/evidence/", text="Found in June.", **dates)

    case = Case.objects.get()
    assert all(f'name="{name}"' in form for name in dates)
    assert [item.dates for item in case.evidence.all()] == [dates, dates]
    assert case.case_type == "LOST_PARCEL"
    assert Signal.objects.get().body["occurred_at"].startswith("2029-05-01T09:30")
