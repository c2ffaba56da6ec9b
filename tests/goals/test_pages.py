import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from tests.goals.scripts import JUDGES, SCHEMA, Story, at_the_panel, gap, stuck
from tests.support.browser import PHONE, browser, serious_findings, signed_in  # noqa: F401

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_person_sets_a_goal_retries_it_when_stuck_and_marks_it_done(hub, live_server, browser):  # noqa: F811
    hub.configure(JUDGES)
    page = browser.as_caller(live_server, hub.reviewer)
    page.goto("/goals/")
    page.get_by_role("link", name="Set the first goal").click()
    page.get_by_label("What should the agent do?").fill("Parse the dates.")
    page.get_by_label("Acceptance criteria").fill("Zones are kept.\nIt has tests.")
    page.get_by_label("Domain").select_option("work")
    findings = serious_findings(page)
    page.get_by_role("button", name="Set the goal").click()
    expect(page.get_by_text("It waits for an agent to claim it.")).to_be_visible()

    path = f"goals/{hub.agent.ok('goals/claim')['id']}"
    for words in ("C1: dates.py:12 drops the zone.", "Offsets vanish on line 12 of dates.py."):
        hub.answers["second"] = gap(words)
        hub.agent.ok(f"{path}/submissions", result=words[::-1], files={"dates.py": MARKUP})
        hub.run()
    expect(page.get_by_text("Two rounds in a row failed on the same gap.")).to_be_visible()
    expect(page.get_by_text("Best round")).to_be_visible()
    findings += serious_findings(page)
    page.get_by_role("button", name="Retry with this note").click()
    expect(page.get_by_text("Say why, in")).to_be_visible()
    page.get_by_label("Note").fill("Use fromisoformat.")
    page.get_by_role("button", name="Retry with this note").click()
    expect(page.get_by_text("What people did")).to_be_visible()

    assert hub.agent.ok("goals/claim")["feedback"].endswith("Use fromisoformat.")
    del hub.answers["second"]
    hub.agent.ok(f"{path}/submissions", result="Fixed.")
    hub.run()
    page.get_by_role("link", name="Its case").click()
    expect(page.get_by_text("Zones are kept.")).to_be_visible()
    findings += serious_findings(page)
    page.get_by_role("link", name="with its rounds").click()
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_role("button", name="Mark done").click()
    expect(page.get_by_text("The work was accepted.")).to_be_visible()
    page.goto("/goals/")
    assert findings + serious_findings(page) == []


def test_every_state_shows_on_both_pages_and_text_stays_text(hub):
    hub.configure(JUDGES, goals={"scoped_tools": ["deploy"]})
    words = {"description": MARKUP, "criteria": [MARKUP]}
    stories = [Story(hub, tools=["deploy"], **words), stuck(hub, **words), Story(hub, plan_first=True)]
    hub.agent.ok(f"{stories[-1].path}/plan", plan=MARKUP, goals=[{"key": "a", **words}])
    for answer in (gap(MARKUP), at_the_panel(gap(MARKUP)), {"verdict": "support", "confidence": 0.9}):
        hub.answers["first"] = answer
        stories.append(Story(hub))
        stories[-1].submit(MARKUP, files={MARKUP: MARKUP}, tool_calls=[{"name": MARKUP}] * 3)
        hub.jump(seconds=1)
        if stories[-1]["status"] == "sent_back":
            hub.agent.ok(f"{stories[-1].path}/progress")
    stories.append(Story(hub))
    hub.agent.ok(f"{stories[-1].path}/submissions", result=MARKUP)
    stories += [
        Story(hub, claimed=False, **body) for body in ({"autonomy": "operator"}, {"depends_on": [stories[0].id]})
    ]
    paths = ["/goals/", "/goals/?show=people&domain=work", "/queue/", "/cases/"]
    for story in stories:
        case = f"/cases/{story.case_id}/"
        paths += [f"/goals/{story.id}/", case, f"{case}record/reviews/", f"{case}replay/"]
    client = signed_in(hub.account("all", "reviewer", "auditor"))
    for path in paths:
        response = client.get(path)
        assert (response.status_code, "<img src=x" in response.text) == (200, False), path


def test_a_stale_press_keeps_the_note_and_does_nothing(hub):
    hub.configure()
    story = stuck(hub)
    pressed = {"act": "retry", "revision": story["revision"], "note": "My long note."}
    story.act("done", hub.second_reviewer)
    response = signed_in(hub.reviewer).post(f"/goals/{story.id}/", pressed)
    assert all(text in response.text for text in ("already decided by second-reviewer", "My long note."))
    assert signed_in(hub.operator).post(f"/goals/{story.id}/", pressed).status_code == 403


def test_a_reviewer_takes_a_goal_over_from_its_case(hub, live_server, browser):  # noqa: F811
    hub.configure()
    story = stuck(hub)
    case = f"/cases/{story.case_id}/"
    assert "Take over" not in signed_in(hub.operator).get(case).text
    page = browser.as_caller(live_server, hub.reviewer)
    page.goto(case)
    page.get_by_role("button", name="Take over").click()
    expect(page.get_by_text("It is with reviewer.")).to_be_visible()
    assert "Take over" not in signed_in(hub.reviewer).get(case).text


def test_the_form_names_the_field_at_fault_and_a_double_press_makes_one_goal(hub):
    client = signed_in(hub.submitter)
    form = {"nonce": "n", "description": "Do it.", "domain": "default", "difficulty": "normal"}
    for field, value in (("json_schema", '{"type": 3}'), ("agent", "nobody"), ("depends_on", "G-77")):
        assert list(client.post("/goals/new/", form | {field: value}).context["form"].errors) == [field]
    assert len({client.post("/goals/new/", form).url for _ in "12"}) == 1


@pytest.mark.parametrize("path", ["/goals/", "/goals/{}/"])
def test_a_page_asks_no_more_for_more_goals_and_rounds(hub, path):
    hub.configure()
    client, story, counts = signed_in(hub.reviewer), stuck(hub), []
    for _ in "12":
        with CaptureQueriesContext(connection) as queries:
            client.get(path.format(story.id))
        counts.append(len(queries))
        story.act("retry")
        story.submit("a"), story.submit("b"), stuck(hub), Story(hub, outcome={"json_schema": SCHEMA})
    assert counts[0] == counts[1] <= 18
