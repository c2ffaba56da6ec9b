from cases.trials.starting import try_upgraded_prompts
from reviewers import adapters
from reviewers.exchange import Failure
from reviewers.models import ReviewerVersion
from tests.cases.panel.scripts import AUTO, Delayed, fails, row_of, run_until_only
from tests.support.hub import OPPOSE, scripted


def versions_in(case):
    return [review["reviewer_version"] for review in case["reviews"]]


def test_a_change_makes_a_new_version_and_each_review_keeps_the_one_that_it_used(hub):
    hub.configure(["first"])
    before = hub.review()
    hub.configure(["first"])
    hub.configure([scripted("first", family="other")])
    assert (versions_in(hub.reviewer.case(before["id"])), versions_in(hub.review())) == (["first@1"], ["first@2"])
    assert [row.document["family"] for row in ReviewerVersion.objects.order_by("number")] == ["first", "other"]


def test_a_changed_role_prompt_makes_a_new_version_of_the_models_that_use_it(hub, monkeypatch):
    hub.configure(["first", {"id": "model", "kind": "llm", "model": "ollama:small"}])
    try_upgraded_prompts()
    monkeypatch.setattr(adapters.prompts, "system_prompt", lambda spec, role: "A newer prompt.")
    try_upgraded_prompts()
    assert sorted(ReviewerVersion.objects.values_list("id", flat=True)) == ["first@1", "model@1", "model@2"]
    assert ReviewerVersion.objects.get(id="model@2").prompts["primary"] == "A newer prompt."


def test_a_replaced_version_is_not_called_again_in_a_later_round(hub):
    hub.configure(["first", "second"])
    hub.answers["second"] = slow = Delayed(OPPOSE)
    case_id = hub.submitter.send(statement="It is so.")
    run_until_only(hub, 1)
    hub.apply({"reviewers": [scripted("second", family="other")]})
    slow.release()
    hub.run()
    assert versions_in(hub.reviewer.case(case_id)) == ["first@1", "second@1", "first@1", "second@2"]


def test_mending_a_reviewers_configuration_resumes_the_cases_that_it_failed(hub):
    hub.configure(["first"], mode=AUTO)
    hub.answers["first"] = fails(Failure.REJECTED)
    case = hub.review()
    del hub.answers["first"]
    hub.apply({"reviewers": [scripted("first", url="http://127.0.0.1:9/mended")]})
    hub.run()
    assert (case["wait_reason"], row_of(case).outcome) == ("no_quorum", "APPROVED")


def test_the_registry_lists_only_the_reviewers_of_an_operators_domains(hub):
    hub.configure(["shared", scripted("abroad", domains=["default"])])
    listed = hub.account("local-operator", "operator", domains=["work"]).get("reviewers").data["results"]
    assert [(entry["version"], entry["health"]) for entry in listed] == [("shared@1", "healthy")]
    assert hub.submitter.get("reviewers").status_code == 403
