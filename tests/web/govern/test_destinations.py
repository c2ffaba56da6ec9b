from policies.domains import policy_at
from policies.models import DestinationEntry, Domain
from reviewhub.web.govern import destinations
from tests.support.hub import ACTIONS, LEDGER, effect
from tests.support.steps import decided


def deliveries(person, **query):
    return [row.target for row in person.get("/destinations/ledger", **query).context["page"].rows]


def test_a_destination_is_added_once_with_a_usable_address(admin):
    refused = admin.post("/destinations/-/new", **LEDGER | {"url": "ftp://example.com/"})
    assert refused.context["form"].errors == {"url": ["must be an http or https address"]}
    admin.post("/destinations/-/new", **LEDGER)
    assert (DestinationEntry.objects.get().document, "not set here" in admin.read("/destinations")) == (LEDGER, True)
    assert "ledger already exists" in admin.post("/destinations/-/new", **LEDGER).text


def test_an_edit_after_taking_over_reaches_the_policies_that_use_it(hub, admin):
    hub.configure()
    assert admin.get("/destinations/ledger/edit").status_code == 302
    admin.post("/destinations/ledger/take-over")
    based_on = admin.get("/destinations/ledger/edit").context["form"]["based_on"].value()

    admin.post("/destinations/ledger/edit", **LEDGER, max_attempts=2, based_on=based_on)
    assert policy_at(Domain.objects.get(id="work").revision_id).destinations["ledger"].max_attempts == 2
    assert "Someone changed ledger" in admin.post("/destinations/ledger/edit", **LEDGER, based_on=based_on).text


def test_an_admin_of_one_domain_sees_only_its_deliveries_and_no_address(hub, admin, work_admin):
    hub.apply({"destinations": [LEDGER | {"id": "unused"}], "domains": [{"id": "other", "actions": ACTIONS}]})
    for domain in ("work", "other"):
        hub.reviewer.decide(hub.review(domain=domain, effects=[effect("add_note", f"note:{domain}")])["id"])
        hub.wait(seconds=1)

    assert (deliveries(admin), deliveries(admin, status="failed")) == (["note:other", "note:work"], [])
    assert deliveries(work_admin) == ["note:work"]
    ((entry, domains, counts),) = work_admin.get("/destinations").context["rows"]
    assert (entry.id, domains, counts["delivered"]) == ("ledger", ["work"], 1)
    assert LEDGER["url"] not in work_admin.read("/destinations") + work_admin.read("/destinations/ledger")
    assert work_admin.get("/destinations/unused").status_code == 404


def test_a_busy_days_count_stops_early_and_says_so(hub, admin, monkeypatch):
    hub.configure()
    for number in range(3):
        decided(hub, effect("add_note", f"order:{number}", note="Seen."))
    hub.run()
    assert '"number">3</td>' in admin.read("/destinations")
    monkeypatch.setattr(destinations, "MOST_READ", 2)
    assert '"number">2+</td>' in admin.read("/destinations")
