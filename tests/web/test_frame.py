from django.test import Client

from cases.domain_state import begin_incident
from reviewhub.core.accounts import mark_account
from tests.support import trouble
from tests.support.browser import signed_in


def test_a_stranger_is_sent_to_sign_in(hub):
    response = Client(SERVER_NAME="localhost").get("/", follow=True)
    assert response.redirect_chain == [("/accounts/login/?next=/", 302)]
    assert "Stay signed in" in response.text


def test_a_session_ends_when_it_expires_or_its_account_is_closed(hub):
    hub.configure()
    expiring, closed = signed_in(hub.reviewer), signed_in(hub.authority)
    assert [client.get("/queue/").status_code for client in (expiring, closed)] == [200, 200]

    mark_account("test", hub.authority.account, is_active=False)
    assert closed.get("/queue/").status_code == 302
    hub.jump(days=15)
    assert expiring.get("/queue/").status_code == 302


def test_an_account_with_no_role_is_told_how_to_get_one(hub):
    assert "reviewhub user newcomer --role reviewer" in signed_in(hub.account("newcomer")).get("/").text


def test_an_unknown_address_gets_a_proper_page(hub):
    response = signed_in(hub.reviewer).get("/nowhere")
    assert (response.status_code, "There is no such page" in response.text) == (404, True)


def test_the_sidebar_counts_the_incidents_and_quarantines_that_an_account_may_see(hub):
    def counts(caller):
        links = signed_in(caller).get("/cases/").context["sidebar"]["links"]
        return {link["entry"].label: link["count"] for link in links if link["count"]}

    trouble.two_domains(hub, storm={"cases": 3})
    trouble.quarantined(hub, trouble.refund(hub))
    trouble.storm(hub)
    begin_incident(hub.operator.access, "work", "The ledger is down.")

    assert counts(hub.auditor) == {"Incidents": 2, "Quarantine": 1}
    assert counts(hub.operator) == {"Incidents": 2}
    assert counts(hub.account("far", "auditor", domains=["other"])) == {}
