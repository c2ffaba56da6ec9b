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
    monkeypatch.setattr(lists, "SEARCHED_AT_ONCE", 2)
    hub.configure()
    oldest, *_, newest = [hub.submitter.send(statement=text) for text in ("needle", "hay", "hay", "needle")]

    first = reviewer.get("/cases/", q="needle")

    assert "Search older cases" in first.text
    assert reviewer.listed("/cases/", q="needle") == [newest]
    assert reviewer.listed("/cases/", q="needle", after=first.context["searched_back_to"]) == [oldest]
    assert reviewer.listed("/cases/", q=oldest) == [oldest]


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
