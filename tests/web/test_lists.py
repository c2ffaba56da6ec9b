from django.contrib.auth.models import Group
from django.db.models import F

from cases.models import Case
from reviewhub.core import stretches
from reviewhub.core.models import User
from reviewhub.web import paging
from reviewhub.web.review import lists
from tests.support.hub import OPPOSE, effect


def test_the_queue_is_in_order_and_says_why_each_case_needs_a_person(hub, reviewer):
    hub.configure(["first", "second"])
    claim = hub.review(priority="P3")["id"]
    refund = hub.review(priority="P1", effects=[effect("refund", amount=5)])["id"]
    hub.answers["second"] = OPPOSE
    split = hub.review(priority="P2")["id"]

    lines = reviewer.get("/queue/").context["lines"]

    assert [(line.case.label, line.why, line.marks) for line in lines] == [
        (refund, "Moves money", ["support", "support"]),
        (split, "Reviewers disagree", ["support", "oppose"]),
        (claim, "The panel only advises in this domain", ["support", "support"]),
    ]


def test_search_finds_chinese_numbers_words_and_effects(hub, reviewer):
    hub.configure()
    law = hub.review(statement="新版條例已於七月一日生效")["id"]
    note = hub.review(statement="", effects=[effect("add_note", "訂單:7", text="100% sure")])["id"]
    parcel = hub.review()["id"]

    for path in ("/queue/", "/cases/"):
        for text, found in [("條例", law), (law.lower(), law), ("LOST parcel", parcel), ("訂單", note), ("%", note)]:
            assert reviewer.listed(path, q=text) == [found]


def test_a_search_reads_a_bounded_number_of_cases_and_offers_to_go_on(hub, reviewer, monkeypatch):
    monkeypatch.setattr(stretches, "SEARCHED_AT_ONCE", 2)
    hub.configure()
    oldest, *_, newest = [hub.submitter.send(statement=text) for text in ("needle", "hay", "hay", "needle")]

    first = reviewer.get("/cases/", q="needle")

    assert "Search older cases" in first.text
    assert reviewer.listed("/cases/", q="needle") == [newest]
    assert reviewer.listed("/cases/", q="needle", after=first.context["page"].stopped_at) == [oldest]
    assert reviewer.listed("/cases/", q=oldest) == [oldest]


def test_a_search_of_a_long_queue_says_that_it_is_partial_and_reaches_every_match(hub, reviewer, monkeypatch):
    hub.configure()
    sent = {hub.review(statement=text)["id"]: text for text in ("hay", "straw", "a needle", "grass", "needles")}
    needles = [label for label, text in sent.items() if "needle" in text]
    whole = reviewer.read("/queue/", q="needle")
    assert ("2 waiting for you with these filters" in whole, "part of the queue" in whole) == (True, False)
    monkeypatch.setattr(lists, "WORDS_SEARCHED_AT_ONCE", 2)

    path, parts = "/queue/?q=needle", []
    while path:
        parts.append(reviewer.get(path))
        path = parts[-1].context["page"].further

    assert [[case.label for case in part.context["page"].rows] for part in parts] == [[], needles[:1], needles[1:]]
    assert "Nothing in this part of the queue matches" in parts[0].text
    assert ["Search further down" in part.text for part in parts] == [True, True, False]
    assert all("1 waiting for you with these filters in this part" in part.text for part in parts[1:])
    end = reviewer.read(
        parts[-1].request["PATH_INFO"] + "?" + parts[-1].request["QUERY_STRING"].replace("needle", "pin")
    )
    assert 'hx-get="/queue/?q=pin" hx-trigger="every' in end, "a case that arrives at the top must still be found"
    assert reviewer.listed("/queue/", q=needles[1]) == needles[1:]
    monkeypatch.setattr(stretches, "SEARCHED_AT_ONCE", 2)
    assert "2 waiting for you with these filters in this part" in reviewer.read("/queue/", risk="R1")


def test_a_search_in_stretches_misses_no_case_of_equal_rank(hub, reviewer, monkeypatch):
    monkeypatch.setattr(lists, "WORDS_SEARCHED_AT_ONCE", 55)
    hub.configure(storm={"cases": 1000})
    sent = [hub.submitter.send(statement=f"Claim {n}") for n in range(120)]
    hub.run()
    Case.objects.update(rank=F("id") / 7)

    path, seen = "/queue/?q=claim", []
    while path:
        page = reviewer.get(path).context["page"]
        seen, path = seen + [case.label for case in page.rows], page.next or page.further
    assert seen == sent


def test_the_queue_follows_a_change_of_cases_claims_groups_and_roles_at_once(hub, reviewer, pages_of):
    hub.configure()
    other, crew = pages_of(hub.second_reviewer), Group.objects.create(name="crew")
    assert reviewer.listed("/queue/") == []
    case_id = hub.review()["id"]
    other.next_case()
    assert f">{hub.second_reviewer.account.username}</td>" in reviewer.read("/queue/")
    assert ">you</td>" in other.read("/queue/")

    Case.objects.update(assigned_group=crew)
    assert reviewer.listed("/queue/") == []
    hub.reviewer.account.groups.add(crew)
    assert (reviewer.listed("/queue/"), other.listed("/queue/")) == ([case_id], [])

    hub.configure(id="other")
    hub.grant(hub.reviewer, "reviewer", ["other"])
    for domains in ((), ["work"]):
        hub.grant(hub.reviewer, "reviewer", domains, held=False)
    page = reviewer.get("/queue/")
    assert (page.context["lines"], page.context["figures"]["waiting"]) == ([], 0)


def test_a_name_with_signs_of_sql_is_only_a_name(hub, pages_of):
    hub.configure(reviews={"default": {"strategy": "human_panel", "people": 2}})
    case_id, odd = hub.review()["id"], hub.account("odd", "reviewer")
    User.objects.filter(id=odd.account.id).update(username="o'%s\\_張")
    pages = pages_of(odd)

    assert pages.listed("/queue/") == [case_id]
    odd.decide(case_id)
    assert pages.listed("/queue/") == []


def test_the_figures_follow_the_clock(hub, reviewer):
    hub.configure()
    for priority in ("P1", "P2"):
        hub.review(priority=priority)

    assert reviewer.get("/queue/").context["figures"] == {"waiting": 2, "overdue": 0, "soon": 1}
    assert reviewer.listed("/queue/", overdue=1) == []
    assert reviewer.get("/queue/", priority="P1").context["figures"] == {"waiting": 1, "overdue": 0, "soon": 1}
    hub.jump(minutes=16)
    assert reviewer.get("/queue/").context["figures"] == {"waiting": 2, "overdue": 1, "soon": 0}
    assert len(reviewer.listed("/queue/", overdue=1)) == 1
    assert reviewer.get("/queue/", priority="P1").context["figures"] == {"waiting": 1, "overdue": 1, "soon": 0}
    assert reviewer.get("/queue/", priority="P2").context["figures"] == {"waiting": 1, "overdue": 0, "soon": 0}


def test_a_row_keeps_what_others_wrote_as_text(hub, reviewer):
    hub.configure()
    hub.review(statement="<b>lost</b>", source='"><i>', subject='"><u>')

    for path in ("/queue/", "/cases/"):
        text = reviewer.read(path, subject='"><u>')
        assert "&lt;b&gt;lost" in text
        assert not any(markup in text for markup in ("<b>", "<i>", "<u>"))


def test_paging_shows_every_case_once(hub, reviewer):
    hub.configure()
    sent = [hub.submitter.send(statement=f"Claim {n}", priority=f"P{2 + n % 3}") for n in range(paging.PAGE_SIZE + 7)]
    hub.run()

    for path in ("/queue/", "/cases/"):
        seen = []
        while path:
            page = reviewer.get(path).context["page"]
            seen, path = seen + [case.label for case in page.rows], page.next
        assert sorted(seen) == sorted(sent)


def test_a_mistyped_address_is_explained(hub, reviewer):
    for query in ({"after": "x"}, {"priority": "P9"}, {"q": "a\x00"}):
        assert [reviewer.get(path, **query).status_code for path in ("/queue/", "/cases/")] == [400, 400]


def test_start_reviewing_follows_the_filters_and_skipping_affects_only_me(hub, reviewer, pages_of):
    hub.configure()
    urgent, calm = (hub.review(priority=level)["id"] for level in ("P1", "P3"))

    assert reviewer.next_case("?priority=P3") == f"/cases/{calm}/"
    assert reviewer.post(f"/cases/{urgent}/skip/").url == f"/cases/{calm}/"
    assert pages_of(hub.second_reviewer).next_case() == f"/cases/{urgent}/"

    third = pages_of(hub.authority)
    assert third.next_case() == "/queue/"
    assert "others have claimed" in third.read("/queue/")


def test_looking_claims_nothing_and_an_open_page_renews_a_claim(hub, reviewer, pages_of):
    hub.configure()
    case_id, other = hub.review()["id"], pages_of(hub.second_reviewer)
    shown = {"revision": 1, "deciding": "yes"}

    assert "Claimed by you" not in reviewer.poll(case_id, **shown).text
    assert "Claimed by you" in reviewer.poll(case_id, decision="APPROVE", **shown).text
    hub.jump(minutes=8)
    reviewer.poll(case_id, **shown)
    hub.jump(minutes=8)
    assert other.next_case() == "/queue/"
    assert "reviewer is working on this" in other.read(f"/cases/{case_id}/")
    hub.jump(minutes=3)
    assert other.next_case() == f"/cases/{case_id}/"


def test_bulk_decides_each_low_risk_case_as_it_was_shown_and_no_other(hub, reviewer):
    small = {"id": "small", "when": "signal.type == 'small'", "action": "OPEN_CASE", "bulk": True}
    hub.configure(rules=[small])
    note, changed = (hub.review(effects=[effect("add_note", text=text)])["id"] for text in ("kept", "changed"))
    allowed = hub.review(type="small", effects=[effect("refund", "order:2", amount=3)])["id"]
    large = hub.review(effects=[effect("refund", "order:3", amount=900)])["id"]
    chosen = [note, changed, allowed, large]
    fields = {"case": chosen, "decision": "APPROVE", **{f"revision-{label}": 1 for label in chosen}}

    shown = reviewer.get("/queue/bulk/", case=chosen)
    assert ("order:2" in shown.text, shown.context["left_out"]) == (True, [large])
    hub.submitter.ok(f"review-cases/{changed}/evidence", text="More.")
    hub.run()
    assert reviewer.post("/queue/bulk/", **fields).status_code == 400  # R3 needs a reason.
    reviewer.post("/queue/bulk/", reason="Routine.", **fields)

    assert [len(hub.reviewer.case(label)["decisions"]) for label in chosen] == [1, 0, 1, 0]
    assert f"{changed} changed after you saw it" in reviewer.read("/queue/")


def test_a_split_human_panel_waits_only_for_an_authority_of_its_domain(hub, pages_of):
    hub.configure(reviews={"default": {"strategy": "human_panel", "people": 2}})
    case_id = hub.review()["id"]
    third, authority = pages_of(hub.account("third-reviewer", "reviewer")), pages_of(hub.authority)
    hub.reviewer.decide(case_id, qualifications=['"approves":true'])
    assert third.listed("/queue/") == [case_id]

    hub.second_reviewer.decide(case_id, "REJECT")

    assert (third.listed("/queue/"), authority.listed("/queue/")) == ([], [case_id])
