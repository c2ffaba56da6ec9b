from reviewhub.outreach.models import Delivery
from tests.goals.scripts import SCHEMA, Story, stuck
from tests.support.outreach import verified

CHANNELS = [
    {"id": "team", "url_env": "REVIEWHUB_KEY_CHAT"},
    {"id": "mail", "url_env": "REVIEWHUB_KEY_MAIL", "to": "people", "about": ["goal"]},
]


def listen(hub):
    hub.configure()
    hub.apply({"notifications": CHANNELS})
    hub.reviewer.ok("me/notifications", address="setter@example.com")
    hub.second_reviewer.ok("me/notifications", address="bystander@example.com")


def test_a_stuck_goal_reaches_the_room_and_the_person_who_set_it(hub, room, mail):
    listen(hub)
    story = stuck(hub)
    (text,) = room.texts
    assert f"The goal {story.id} (work) is stuck" in text
    assert f"https://review.example.com/goals/{story.id}" in text
    assert mail.take_names() == ["setter"]


def test_an_observer_is_told_how_the_goal_ended(hub, room, mail):
    listen(hub)
    story = Story(hub, autonomy="observer", outcome={"json_schema": SCHEMA})
    assert [story.submit("a"), story.submit("b")] == ["sent_back", "unaccepted"]
    assert "ended unaccepted" in mail.letters[0][1]["Subject"]
    assert mail.take_names() == ["setter"]


def test_an_agent_is_told_by_webhook_of_its_own_work_and_of_nothing_else(hub, endpoint):
    hub.configure()
    entry = {"id": "agent", "url": endpoint.on("/events"), "secret_env": "REVIEWHUB_KEY_EVENTS"}
    assert not hub.apply({"subscriptions": [entry | {"account": hub.agent.name}]}).warnings
    Story(hub, agent=hub.second_agent.name, claimed=False)
    story = Story(hub, outcome={"json_schema": SCHEMA}, claimed=False)
    hub.review()
    assert hub.agent.ok("goals/claim")["id"] == story.id
    assert story.submit("no") == "sent_back"
    heard = [(event["type"], event["data"]["facts"]["goal"]) for event in verified(endpoint)]
    assert heard == [("goal.queued", story.id), ("goal.sent_back", story.id)]
    assert not Delivery.objects.exists()
