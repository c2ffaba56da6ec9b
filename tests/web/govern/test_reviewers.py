import threading

import pytest

from reviewers.exchange import Answer, CallFailed, Failure, Review, Usage
from reviewers.models import Reviewer
from reviewers.registry import spec_at
from reviewhub.core.models import Change
from tests.support.endpoints import Reply
from tests.support.hub import OPPOSE, SUPPORT, scripted
from tests.support.servers import eventually

SERVICE = {"id": "service", "url": "https://review.example.com/", "roles": "primary"}


def stored(name):
    return spec_at(Reviewer.objects.get(id=name).version_id).model_dump(mode="json", exclude_unset=True)


def as_shown(person, path):
    """What the browser would send if nothing on the form were touched."""
    form = person.get(path).context["form"]
    return {field.name: field.value() for field in form if field.value() not in (None, False)}


@pytest.mark.parametrize(
    ("kind", "typed", "expected"),
    [
        (
            "llm",
            {"service": "ollama", "model": "qwen3:8b", "roles": "challenger", "per_million_input_tokens": "1.5"},
            {"model": "ollama:qwen3:8b", "structured_output": False, "price": {"per_million_input_tokens": 1.5}},
        ),
        ("local", {"roles": "primary", "domains": "default"}, {"domains": ["default"]}),
        ("check", {"check": "dates"}, {"check": "dates", "roles": ["temporal_checker"]}),
        ("http", {"url": "https://example.com/", "roles": "primary", "timeout": "5"}, {"timeout": 5}),
        ("external", {"account": "agent", "roles": "primary"}, {"account": "agent"}),
    ],
)
def test_each_kind_is_added_by_its_form_and_saving_it_untouched_changes_nothing(hub, admin, kind, typed, expected):
    hub.account("agent", "agent")
    assert admin.post(f"/reviewers/-/new/{kind}", id="new", **typed).url == "/reviewers/new"
    assert stored("new").items() >= (expected | {"kind": kind}).items()

    assert admin.post("/reviewers/new/edit", **as_shown(admin, "/reviewers/new/edit")).status_code == 302
    assert Reviewer.objects.get().version_id == "new@1"


def test_an_edit_makes_a_version_with_its_prompts_and_a_stale_edit_is_refused(admin):
    admin.post("/reviewers/-/new/llm", id="model", service="openai", model="small", roles="primary")
    opened = as_shown(admin, "/reviewers/model/edit")
    admin.post("/reviewers/model/edit", **opened | {"instructions": "Mind the dates."})

    assert "Mind the dates." in admin.get("/reviewers/model/versions/2").context["version"].prompts["primary"]
    assert "Mind the dates." not in admin.read("/reviewers/model/versions/1")
    late = admin.post("/reviewers/model/edit", **opened | {"model": "large"})
    assert ("Someone changed model" in late.text, 'value="large"' in late.text) == (True, True)
    assert stored("model")["model"] == "openai:small"


def test_a_new_reviewer_never_replaces_one_of_the_same_name(admin):
    admin.post("/reviewers/-/new/http", **SERVICE)
    assert admin.post("/reviewers/-/new/check", id="service", check="dates").context["form"].errors == {
        "id": ["service already exists."]
    }


def test_a_secret_is_only_named_and_the_page_says_whether_it_is_set(admin, monkeypatch):
    pasted = admin.post("/reviewers/-/new/http", **SERVICE, secret_env="sk-pasted-by-mistake")
    assert (pasted.status_code, "sk-pasted" in pasted.text) == (400, False)

    admin.post("/reviewers/-/new/http", **SERVICE, secret_env="REVIEWHUB_KEY_SERVICE")
    assert "not set here" in admin.read("/reviewers/service")
    monkeypatch.setenv("REVIEWHUB_KEY_SERVICE", "the-secret-itself")
    shown = admin.read("/reviewers/service")
    assert ("not set here" in shown, "the-secret-itself" in shown) == (False, False)


def test_what_a_file_defines_is_read_only_until_it_is_taken_over(hub, admin):
    hub.configure(["first"])
    assert admin.get("/reviewers/first/edit").status_code == 302
    assert admin.post("/reviewers/first/enabled", do="disable").status_code == 409

    admin.post("/reviewers/first/take-over")
    admin.post("/reviewers/first/enabled", do="disable")
    assert stored("first") == scripted("first", enabled=False)
    assert Change.objects.get(kind="reviewer.taken_over").actor == "admin"


def test_a_command_reviewer_is_shown_but_never_set_over_the_web(hub, admin):
    hub.apply({"reviewers": [{"id": "script", "kind": "command", "command": ["/opt/review", "--fast"]}]})
    assert "/opt/review" in admin.read("/reviewers/script")
    statuses = [
        admin.post(f"/reviewers/{path}", id="script", command="other", based_on="script@1").status_code
        for path in ("-/new/command", "script/take-over", "script/edit", "script/enabled")
    ]
    assert (statuses, Reviewer.objects.get().version_id) == ([404, 403, 302, 403], "script@1")


def test_a_test_returns_before_the_reviewer_answers_and_is_not_sent_twice(admin, endpoint):
    may_answer = threading.Event()
    address = endpoint.on("/review", lambda request: may_answer.wait(60) and OPPOSE, Reply(status=401))
    admin.post("/reviewers/-/new/http", **SERVICE | {"url": address})

    admin.post("/reviewers/service/sample")
    admin.post("/reviewers/service/sample")
    assert "Waiting for service" in admin.read("/reviewers/service")
    may_answer.set()
    eventually(lambda: "service opposes</strong>, 90% sure" in admin.read("/reviewers/service"))
    assert len(endpoint.requests) == 1

    admin.post("/reviewers/service/sample")
    eventually(lambda: "service turned the request down" in admin.read("/reviewers/service"))
    assert Reviewer.objects.get().recent_calls == ""


def test_an_operator_opens_a_breaker_and_only_an_admin_probes_or_resets_it(hub, admin, pages_of):
    hub.configure(["first"])
    operator = pages_of(hub.operator)
    assert operator.post("/reviewers/first", do="open", reason=" ").status_code == 400
    operator.post("/reviewers/first", do="open", reason="It invents sources.")
    assert operator.post("/reviewers/first", do="reset", reason="Fine now.").status_code == 400
    assert Reviewer.objects.get().health == "open"

    admin.post("/reviewers/first", do="probe", reason="Patched.")
    hub.run()
    admin.post("/reviewers/first", do="reset", reason="Clean slate.")
    history = admin.get("/reviewers/first").context["history"].rows
    assert [change.detail.get("after") for change in history] == ["healthy", "recovered", None, "open"]


def test_figures_come_from_the_calls_and_judgements_in_range(hub, admin, pages_of):
    priced = scripted("first", price={"per_million_input_tokens": 1000})
    hub.configure([priced, "second", "third"], reviews={"default": {"budget": {"max_rounds": 1}}})
    hub.apply({"domains": [{"id": "other"}]})

    def wrong_on(*numbers):
        return lambda brief: Answer(
            Review.model_validate(OPPOSE if int(brief.statement) in numbers else SUPPORT), Usage(10, 0)
        )

    hub.answers.update(first=wrong_on(0, 1, 2), second=wrong_on(0, 1, 2), third=wrong_on(9))
    for number in range(10):
        hub.reviewer.decide(hub.review(statement=str(number))["id"])
    hub.answers["third"] = CallFailed(Failure.REFUSAL, "it declined")
    hub.review(statement="10")

    conduct = {reviewer.id: figures for reviewer, _, figures in admin.get("/reviewers").context["rows"]}
    assert (conduct["first"].calls, conduct["first"].overruled_rate) == (11, 0.3)
    assert conduct["first"].cost == pytest.approx(0.11)
    assert (conduct["third"].answered, set(conduct["third"].failures)) == (10, {"refusal"})
    assert "it declined" in admin.read("/reviewers/third")

    alike, *apart = admin.get("/reviewers/-/errors").context["pairs"]
    assert (alike.names, alike.both_wrong, alike.by_chance) == (("first", "second"), 3, 0.9)
    assert [pair.correlation for pair in (alike, *apart)] == pytest.approx([1, -0.218, -0.218], abs=0.001)

    elsewhere = pages_of(hub.account("other-operator", "operator", domains=["other"]))
    hub.jump(days=2)
    for person, days in ((elsewhere, "90"), (admin, "1")):
        assert {row[2].calls + row[2].judged for row in person.get("/reviewers", days=days).context["rows"]} == {0}


def test_only_those_who_oversee_all_domains_see_where_a_reviewer_is_reached(hub, work_admin, pages_of):
    hub.configure([scripted("first", url="https://private.example.com/")])
    for path in ("/reviewers/first", "/reviewers/first/versions/1"):
        assert "private.example.com" in pages_of(hub.auditor).read(path)
        assert "private.example.com" not in work_admin.read(path)
