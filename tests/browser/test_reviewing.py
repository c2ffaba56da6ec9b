from playwright.sync_api import expect

from cases.models import Case, HumanDecision
from tests.support.browser import signed_in
from tests.support.hub import effect


def at_case(page, case_id):
    page.wait_for_url(f"**/cases/{case_id}/")


def claims(hub, count):
    hub.configure(["first"])
    return [hub.review(statement=f"Claim {number}")["id"] for number in range(count)]


def test_a_reviewer_clears_ten_cases_by_keyboard_alone(hub, live_server, browser):
    hub.configure(["first"])
    asked = [[effect("add_note", f"order:{number}", stars=number)] for number in range(10)]
    cases = [hub.review(effects=effects)["id"] for effects in asked]
    page = browser.as_caller(live_server, hub.reviewer)
    press, write = page.keyboard.press, page.keyboard.type

    def edit():
        press("e")
        write("42")
        expect(page.locator(".box.changed del")).to_have_text("1")
        press("Tab")
        write("A slip.")

    def defer():
        press("d")
        write("Wait for the courier, as ever.")

    def reject():
        press("r")
        write("Not enough")

    def overtaken():
        press("a")
        press("Tab")
        write("Looks right.")
        hub.submitter.ok(f"review-cases/{cases[4]}/evidence", source="courier", text="It turned up.")
        hub.run()
        press("Control+Enter")
        expect(page.locator("#case-changed")).to_contain_text("It turned up.")
        expect(page.get_by_label("Reason")).to_have_value("Looks right.")
        page.wait_for_load_state()

    page.goto("/queue/")
    press("n")
    for number, case_id in enumerate(cases):
        at_case(page, case_id)
        expect(page.locator("[name=decision]:checked")).to_have_count(0)
        {1: edit, 2: defer, 3: reject, 4: overtaken}.get(number, lambda: press("a"))()
        press("Control+Enter")

    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    hub.run()
    outcomes = [hub.reviewer.case(case_id)["outcome"] for case_id in cases]
    assert outcomes == ["APPROVED", "APPROVED", "DEFERRED", "REJECTED", *["APPROVED"] * 6]
    assert sorted(sent["params"]["stars"] for sent in hub.deliveries) == [0, 4, 5, 6, 7, 8, 9, 42]


def test_a_double_click_or_a_held_key_decides_one_case(hub, live_server, browser):
    first, second, third = claims(hub, 3)
    page = browser.as_caller(live_server, hub.reviewer)
    page.goto(f"/cases/{first}/")

    page.get_by_role("radio", name="Approve", exact=True).check()
    page.get_by_role("button", name="Submit").dblclick()
    at_case(page, second)

    page.keyboard.down("a")
    page.keyboard.down("Control")
    page.keyboard.down("Enter")
    at_case(page, third)
    page.keyboard.up("Control")
    page.keyboard.down("a")
    expect(page.locator("[name=decision]:checked")).to_have_count(0)
    page.get_by_role("radio", name="Approve", exact=True).check()
    page.keyboard.down("Control")
    page.keyboard.down("Enter")

    assert page.locator("#decide").get_attribute("aria-busy") is None
    assert [act.case.label for act in HumanDecision.objects.order_by("id")] == [first, second]


def test_live_updates_leave_the_form_alone(hub, live_server, browser):
    (case_id,) = claims(hub, 1)
    page = browser.as_caller(live_server, hub.reviewer)
    page.goto(f"/cases/{case_id}/")
    page.keyboard.press("v")
    page.keyboard.type("Half a sent")

    hub.second_reviewer.ok(f"review-cases/{case_id}/comments", text="I rang the courier.")
    expect(page.get_by_text("I rang the courier.")).to_be_visible()
    expect(page.get_by_text("Claimed by you")).to_be_visible()
    hub.submitter.ok(f"review-cases/{case_id}/evidence", text="It turned up.")
    expect(page.get_by_text("This case has changed")).to_be_visible()
    page.keyboard.type("ence.")
    page.get_by_role("button", name="Show what is new").click()

    expect(page.locator("#E1")).to_contain_text("new to you")
    expect(page.get_by_label("Reason")).to_have_value("Half a sentence.")
    page.get_by_label("Write a comment").fill("Thanks.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#case-comments")).to_contain_text("Thanks.")
    assert not HumanDecision.objects.exists()


def test_the_queue_is_live_and_works_by_keys_that_can_be_turned_off(hub, live_server, browser):
    first, second = claims(hub, 2)
    page = browser.as_caller(live_server, hub.reviewer)
    page.goto("/queue/")
    page.keyboard.press("j")

    hub.review(statement="A late arrival")
    expect(page.get_by_text("3 waiting for you")).to_be_visible()
    for key in "xjxb":
        page.keyboard.press(key)
    page.wait_for_url("**/bulk/*")
    page.keyboard.press("a")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("You approved 2 cases.")).to_be_visible()
    assert [case.label for case in Case.objects.filter(outcome="APPROVED").order_by("id")] == [first, second]

    page.wait_for_load_state()
    page.keyboard.press("?")
    page.get_by_label("Use single-key shortcuts").uncheck()
    page.reload()
    page.keyboard.press("/")
    expect(page.get_by_label("Search cases")).not_to_be_focused()


def test_a_new_case_is_watched_while_its_panel_runs(hub, live_server, browser):
    hub.configure(["first"])
    page = browser.as_caller(live_server, hub.reviewer, timezone_id="Asia/Taipei")
    page.goto("/queue/")
    expect(page.locator("html")).to_have_attribute("data-zone", "Asia/Taipei")

    page.get_by_role("link", name="New case").click()
    page.get_by_label("Statement").fill("新版條例已生效")
    page.get_by_label("Domain").select_option("work")
    page.get_by_role("button", name="Open the case").click()
    expect(page.get_by_text("Waiting for the panel.")).to_be_visible()
    hub.run()

    expect(page.get_by_role("heading", name="What the panel found")).to_be_visible()


def test_a_case_is_edited_and_decided_without_javascript(hub, live_server, browser):
    hub.configure()
    hub.review(effects=[effect("refund", amount=4800)])
    page = browser.as_caller(live_server, hub.reviewer, java_script_enabled=False)
    page.goto("/queue/")

    page.get_by_role("button", name="Start reviewing").click()
    page.get_by_label("Edit, then approve").check()
    page.get_by_label("amount").fill("48")
    page.get_by_label("Reason").fill("A slipped point.")
    page.get_by_role("button", name="Submit").click()

    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    hub.run()
    assert [sent["params"] for sent in hub.deliveries] == [{"amount": 48}]


def test_a_decision_says_whether_evidence_that_the_page_held_back_was_opened(hub, live_server, browser):
    hub.configure(["first"])
    texts = ["Long. " * 200, "Longer. " * 200, "Short."]
    cases = [hub.review(statement=text[:7], evidence=[{"source": "file", "text": text}])["id"] for text in texts]
    page = browser.as_caller(live_server, hub.reviewer)
    for case_id in cases:
        page.goto(f"/cases/{case_id}/")
        if case_id == cases[0]:
            page.click("#evidence summary")
            page.reload()
        page.keyboard.press("a")
        with page.expect_navigation():
            page.keyboard.press("Control+Enter")
    assert list(HumanDecision.objects.order_by("id").values_list("evidence_opened", flat=True)) == [True, False, None]
    assert "50% of 2" in signed_in(hub.admin).get("/people/habits").text
