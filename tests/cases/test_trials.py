import pytest

from cases.models import Trial
from cases.trials.lane import TrialLane
from reviewers import prompts
from reviewers.exchange import Answer, CallFailed, Failure, Review
from reviewers.models import Reviewer
from reviewhub.core.errors import Conflict
from tests.support.browser import signed_in
from tests.support.hub import OPPOSE, SUPPORT
from tests.support.labelling import judge

AS_SHIPPED = prompts._text
LAX = "When in doubt, approve."
MODELS = {
    "openai:careful": lambda brief: OPPOSE,
    "openai:apt": lambda brief: OPPOSE if "oppose" in brief.statement else SUPPORT,
    # Right on every case but one, where the careful model is right on three of nine.
    "openai:bold": lambda brief: OPPOSE if "oppose" in brief.statement and brief.subject != "trap" else SUPPORT,
}


def llm(model, **keys):
    return {"id": "judge", "kind": "llm", "model": model, **keys}


@pytest.fixture
def asked(hub):
    """The careful model has reviewed nine refunds, of which people rejected three."""
    calls = []

    async def ask(version, spec, brief):
        calls.append((spec.model, brief))
        if spec.model not in MODELS:
            raise CallFailed(Failure.UNREACHABLE, "nobody is there")
        is_misled = LAX in prompts.messages(spec, brief)[0]["content"]
        return Answer(Review.model_validate(SUPPORT if is_misled else MODELS[spec.model](brief)))

    hub.panel, hub.trials, hub.ask = type(hub.panel)(ask), TrialLane(ask), ask
    hub.configure([llm("openai:careful")])
    judge(hub, ["support"] * 6 + ["oppose"] * 2)
    judge(hub, ["oppose"], subject="trap")
    calls.clear()
    return calls


def sitting_version():
    return Reviewer.objects.get().version_id


def test_a_new_model_takes_no_seat_until_it_has_passed(hub, asked):
    assert "a trial of reviewer judge on 3 past cases" in hub.configure([llm("openai:apt")]).changed[0]
    assert (sitting_version(), hub.configure([llm("openai:apt")]).changed) == ("judge@1", [])
    hub.run(hub.trials)
    assert sitting_version() == "judge@2"
    assert [(model, brief.round, brief.arguments) for model, brief in asked] == [("openai:apt", 1, [])] * 3


def test_a_model_that_is_better_on_average_is_refused_for_one_more_wrong_approval(hub, asked):
    hub.configure([llm("openai:bold")])
    hub.run(hub.trials)
    assert sitting_version() == "judge@1"
    assert "it approved 1, and those before it 0" in signed_in(hub.admin).get("/reviewers/judge").text
    with pytest.raises(Conflict, match="were refused"):
        hub.configure([llm("openai:bold", timeout=9)])


def test_disabling_a_reviewer_for_a_moment_does_not_get_round_the_trial(hub, asked):
    hub.configure([llm("openai:bold", enabled=False)])
    hub.configure([llm("openai:bold")])
    hub.run(hub.trials)
    assert (Trial.objects.get().state, hub.admin.get("reviewers").data["results"][0]["enabled"]) == ("refused", False)


def test_a_model_that_does_not_answer_does_not_pass(hub, asked):
    hub.configure([llm("openai:absent")])
    for _ in range(4):
        hub.run(hub.trials)
        hub.jump(minutes=1)
    assert (Trial.objects.get().state, sitting_version(), len(asked)) == ("unanswered", "judge@1", 9)


def test_a_trial_shows_no_quarantined_case_and_none_to_a_provider_that_policy_bars(hub, asked):
    hub.configure([llm("openai:bold")])
    hub.authority.ok(
        f"review-cases/{hub.reviewer.get('review-cases?subject=trap').data['results'][0]['id']}/quarantine",
        reason="Held.",
    )
    hub.run(hub.trials)
    assert [brief.subject for _, brief in asked] == ["", ""]

    hub.configure([llm("anthropic:other")], providers=["openai"])
    hub.run(hub.trials)
    assert len(asked) == 2


def test_a_change_that_is_not_of_model_or_prompt_needs_no_trial(hub, asked):
    assert hub.configure([llm("openai:careful", timeout=9)]).changed == ["reviewer judge@2"]


def test_another_server_is_another_model(hub, asked):
    assert "a trial of" in hub.configure([llm("openai:careful", base_url="http://127.0.0.1:9/v1")]).changed[0]


def test_a_model_under_a_new_id_is_tried_too_unless_it_already_sits(hub, asked):
    def enabled():
        return {one["id"] for one in hub.admin.get("reviewers").data["results"] if one["enabled"]}

    newcomers = [llm(f"openai:{name}", id=name) for name in ("apt", "bold", "careful")]
    hub.configure(newcomers)
    assert (enabled(), hub.configure(newcomers).changed) == ({"judge", "careful"}, [])
    assert "is on trial" in signed_in(hub.admin).get("/reviewers/apt").text
    hub.run(hub.trials)
    assert enabled() == {"judge", "careful", "apt"}
    with pytest.raises(Conflict, match="were refused"):
        hub.configure(newcomers)


def upgrade(hub, monkeypatch, words):
    """Starts a release whose prompts end with these words."""
    monkeypatch.setattr(prompts, "_text", lambda name: AS_SHIPPED(name) + words * (name == "reply"))
    hub.run(TrialLane(hub.ask))


def test_prompts_that_come_with_an_upgrade_are_tried_first(hub, asked, monkeypatch):
    upgrade(hub, monkeypatch, "Be brief.")
    assert (Trial.objects.get().state, sitting_version(), len(asked)) == ("passed", "judge@2", 3)
    assert Reviewer.objects.get().version.prompts["primary"].endswith("Be brief.")


def test_a_reviewer_keeps_its_prompts_until_an_upgrade_brings_some_that_pass(hub, asked, monkeypatch):
    for _ in range(2):
        upgrade(hub, monkeypatch, LAX)
    assert (Trial.objects.get().state, sitting_version()) == ("refused", "judge@1")
    assert "It keeps its prompts" in signed_in(hub.admin).get("/reviewers/judge").text

    assert hub.configure([llm("openai:careful", timeout=9)]).changed == ["reviewer judge@2"]
    assert [(one["reviewer_version"], one["verdict"]) for one in hub.review()["reviews"]] == [("judge@2", "oppose")]

    upgrade(hub, monkeypatch, "Be brief.")
    assert sitting_version() == "judge@3"
