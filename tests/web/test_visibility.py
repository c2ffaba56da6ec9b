import pytest

from reviewhub.web.review.acts import ACTS
from reviewhub.web.review.record import PARTS
from tests.support.hub import OPPOSE, effect

MARKUP = "<img src=x onerror=alert(1)>"


def addresses_of(case_id):
    parts = [f"record/{part}/" for part in PARTS]
    return [f"/cases/{case_id}/{rest}" for rest in ("", *parts)]


def dissent(claim):
    return OPPOSE | {"arguments": [{"position": "oppose", "claim": claim}], "unknowns": [claim]}


@pytest.mark.parametrize("hidden_by", ["domain", "quarantine"])
def test_a_case_that_i_may_not_see_is_in_no_list_count_search_or_neighbour(hub, pages_of, hidden_by):
    hub.configure()
    asked = {"subject": "order:1", "effects": [effect("send_email")]}
    secret = hub.review(statement="Secret merger", domain="default" if hidden_by == "domain" else "work", **asked)["id"]
    if hidden_by == "quarantine":
        hub.reviewer.ok(f"review-cases/{secret}/quarantine", reason="Suspect.")
    mine = hub.review(**asked)["id"]
    local = pages_of(hub.account("local", "reviewer", domains=["work"]))

    for path in ("/queue/", "/cases/"):
        assert local.listed(path) == [mine]
        assert local.listed(path, q="merger") == local.listed(path, q=secret) == []
    assert local.get("/queue/").context["figures"]["waiting"] == 1
    assert "merger" not in local.read(f"/cases/{mine}/") + local.read("/queue/bulk/", case=secret)
    acts = [f"/cases/{secret}/do/{name}/" for name in ACTS]
    assert {local.get(path).status_code for path in addresses_of(secret) + acts} == {404}
    assert {local.poll(secret).status_code, local.decide(secret).status_code} == {404}


def test_a_hidden_panel_shows_nowhere_until_i_have_answered(hub, reviewer):
    hub.configure(["first", "second"], mode="shadow")
    hub.answers["second"] = dissent("The courier delivered it.")
    case_id = hub.review()["id"]

    pages = [reviewer.read(path) for path in ("/queue/", "/cases/", *addresses_of(case_id))]
    pages.append(reviewer.poll(case_id, revision=1, deciding="yes").text)

    for telling in ("courier", "opposes", "Evenly split", "Reviewers disagree<", "Disagreement", "add nothing new"):
        assert not any(telling in page.replace(">Reviewers disagree</option>", "") for page in pages), telling
    assert "Your own view first" in pages[0]
    reviewer.decide(case_id)
    assert "The courier delivered it." in reviewer.read(f"/cases/{case_id}/")


def test_the_people_of_a_human_panel_do_not_see_each_others_answers(hub, reviewer):
    hub.configure(reviews={"default": {"strategy": "human_panel"}})
    case_id = hub.review()["id"]
    hub.second_reviewer.decide(case_id, "REJECT", reason="I doubt the courier.")

    pages = [reviewer.read(path) for path in addresses_of(case_id)]

    assert "1 of 2 answers" in pages[0]
    assert not any("doubt" in page or "rejected" in page for page in pages)


def test_a_sender_follows_its_own_case_and_sees_no_more(hub, pages_of):
    hub.configure(["first"])
    hub.answers["first"] = dissent("The courier delivered it.")
    own = hub.review(effects=[effect("add_note", text="sorry")])["id"]
    others = hub.second_submitter.send(statement="Another matter")
    hub.reviewer.ok(f"review-cases/{own}/comments", text="This sender is careless.")
    hub.reviewer.decide(own, "REQUEST_EVIDENCE", reason="Send the tracking page.")
    sender = pages_of(hub.submitter)

    page = sender.read(f"/cases/{own}/")

    assert [text in page for text in ("sorry", "Send the tracking page.")] == [True, True]
    assert [text in page for text in ("courier", "careless", "Your decision")] == [False, False, False]
    assert (sender.get("/").url, sender.listed("/cases/")) == ("/cases/", [own])
    assert {sender.get(path).status_code for path in ("/queue/", *addresses_of(own)[1:])} == {403}
    assert (sender.get(f"/cases/{others}/").status_code, sender.decide(own).status_code) == (404, 403)

    hub.reviewer.ok(f"review-cases/{own}/quarantine", reason="Suspect.")
    page = sender.read(f"/cases/{own}/")
    assert [text in page for text in ("is quarantined", "parcel", "Suspect")] == [True, False, False]


@pytest.mark.parametrize("role", ["operator", "auditor", "admin"])
def test_a_role_that_only_reads_gets_no_form_and_cannot_decide(hub, pages_of, role):
    hub.configure()
    case_id, person = hub.review()["id"], pages_of(getattr(hub, role))

    assert "Your decision" not in person.read(f"/cases/{case_id}/")
    assert {person.decide(case_id).status_code, person.get("/queue/").status_code} == {403}
    assert hub.reviewer.case(case_id)["decisions"] == []


def test_what_others_wrote_stays_text_on_every_page(hub, reviewer):
    hub.configure(["first"])
    hub.answers["first"] = dissent(MARKUP)
    evidence = [{"source": MARKUP, "text": MARKUP, "url": "javascript:alert(1)"}]
    named = dict.fromkeys(("statement", "subject", "source"), MARKUP)
    asked = [effect("add_note", MARKUP, **{MARKUP: MARKUP})]
    case_id = hub.review(evidence=evidence, effects=asked, attributes={MARKUP: MARKUP}, **named)["id"]
    reviewer.post(f"/cases/{case_id}/comments/", text=MARKUP)
    lists = [f"/queue/?q={MARKUP}", f"/cases/?subject={MARKUP}", f"/queue/bulk/?case={case_id}"]

    pages = [reviewer.client.get(path).text for path in (*lists, *addresses_of(case_id))]
    reviewer.decide(case_id, reason=MARKUP, qualifications=MARKUP)
    pages.append(reviewer.read(f"/cases/{case_id}/"))

    for page in pages:
        assert "&lt;img" in page
        assert "<img" not in page
        assert 'href="javascript' not in page
