import pytest

from policies.models import Domain, PolicyRevision
from reviewers.models import Reviewer
from reviewhub.configuration.applying import apply_files
from reviewhub.configuration.reading import Refused, Source
from reviewhub.core.errors import Conflict, TooLarge
from tests.support.hub import effect, scripted

PACK = """\
domains:
  - id: work
    rules:
      - id: quiet
        when: signal.type == "heartbeat"
        action: IGNORE
"""


def refusal(hub, text):
    with pytest.raises(Refused) as refused:
        hub.apply(text)
    return refused.value.detail


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "action: IGNORE",
            "action: IGNORE\n        prority: P1",
            "test.yaml:7: domains[0].rules[0].prority: unknown key",
        ),
        ('== "heartbeat"', "==", "test.yaml:5: domains[0].rules[0].when: Failed to parse"),
        ('signal.type == "heartbeat"', "shout(signal.type)", "test.yaml:5: domains[0].rules[0].when: unknown function"),
        ("signal.type", "signal.amount", "test.yaml:5: domains[0].rules[0].when: signal has no field amount; an attr"),
        ("signal.type", "system.mode", "test.yaml:5: domains[0].rules[0].when: system has no field mode"),
        ("signal.type", "sginal.type", "test.yaml:5: domains[0].rules[0].when: unknown name sginal"),
        (
            "IGNORE",
            "OPEN_CASE\n        review: slow",
            "test.yaml:7: domains[0].rules[0].review: this domain has no review",
        ),
        (
            "    rules:",
            "    actions: {pay: {via: bank}}\n    rules:",
            "test.yaml:3: domains[0].actions.pay.via: there is no",
        ),
        ("    rules:", "    id: again\n    rules:", "test.yaml:3: not valid YAML: found duplicate key"),
        ("      - id: quiet", "\t- id: quiet", "test.yaml:4: not valid YAML"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(hub, old, new, message):
    assert refusal(hub, PACK.replace(old, new)).startswith(message)


def test_one_fault_keeps_every_file_out(hub):
    good = Source.read("good.yaml", '{"reviewers": [{"id": "first", "kind": "local"}]}')
    bad = Source.read("bad.yaml", "domains: [{id: work, reviews: {quick: {reviewers: [nobody]}}}]")
    with pytest.raises(Refused, match=r"bad\.yaml:1: .* no reviewer named nobody"):
        apply_files([good, bad])
    assert not Reviewer.objects.exists()
    assert not Domain.objects.filter(id="work").exists()


@pytest.mark.parametrize(
    "saved",
    [
        PACK.encode("utf-8-sig"),
        PACK.encode("utf-16"),
        PACK.replace("\n", "\r\n").encode(),
        f"---\n{PACK}\nreviewers:\n",
    ],
    ids=["byte-order mark", "utf-16", "crlf", "empty section"],
)
def test_a_file_as_editors_save_it_is_the_same_policy(hub, saved):
    hub.apply(PACK)
    assert hub.apply(saved).changed == []


def test_aliases_cannot_make_a_small_file_huge(hub):
    levels = ["a0: &a0 [x, x, x, x, x, x, x, x]", *(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 8}]" for n in range(1, 12))]
    with pytest.raises(TooLarge, match="200,000 values"):
        hub.apply("\n".join(levels))


def test_a_change_makes_a_revision_and_intake_follows_at_once(hub):
    hub.apply(PACK)
    assert hub.submitter.ok("signals", domain="work", type="heartbeat")["action"] == "IGNORE"
    assert hub.apply(PACK.replace("IGNORE", "LOG_ONLY")).changed == ["policy work@2"]
    reply = hub.submitter.ok("signals", domain="work", type="heartbeat")
    assert (reply["action"], reply["policy_revision"]) == ("LOG_ONLY", "work@2")
    assert PolicyRevision.objects.get(id="work@1").document["pack"]["rules"][0]["action"] == "IGNORE"


def test_only_secrets_meant_for_reviewhub_can_be_named(hub):
    assert "REVIEWHUB_KEY_" in refusal(hub, {"reviewers": [scripted("first", secret_env="REVIEWHUB_SECRET_KEY")]})


def test_a_failing_fixture_keeps_a_pack_from_activating(hub):
    fixture = "    fixtures:\n      - {name: pulse, signal: {type: heartbeat}, expect: {action: %s}}\n"
    assert "test.yaml:8: domains[0].fixtures[0]: pulse fails: expected action LOG_ONLY, got IGNORE" in refusal(
        hub, PACK + fixture % "LOG_ONLY"
    )
    assert hub.apply(PACK + fixture % "IGNORE").changed == ["policy work@1"]


def test_a_pack_that_would_loosen_a_global_limit_is_refused(hub):
    hub.apply({"global": {"autonomy": "A3", "actions": {"pay": {"risk": "R3"}}, "budget": {"max_rounds": 2}}})
    pack = {"id": "work", "mode": "auto_low_risk", "actions": {"pay": {"risk": "R1"}}}
    causes = refusal(hub, {"domains": [pack | {"reviews": {"long": {"budget": {"max_rounds": 5}}}}]})
    assert [line.rpartition(": ")[2] for line in causes.splitlines()] == [
        "mode auto_low_risk acts alone, but the global ceiling is A3",
        "pay is at least R3 everywhere",
        "max_rounds is capped globally at 2",
    ]


def test_a_later_global_limit_holds_over_a_loaded_pack_and_opens_one_conflict_case(hub):
    hub.configure(["first"], mode="auto_low_risk")
    for _ in range(2):
        hub.apply({"global": {"actions": {"add_note": {"risk": "R3"}}}})
    case = hub.review(effects=[effect("add_note")])
    assert (case["risk"], case["status"], hub.deliveries) == ("R3", "WAITING_HUMAN", [])
    (conflict,) = hub.reviewer.get("review-cases?case_type=POLICY_CONFLICT").data["results"]
    assert "add_note is at least R3 everywhere" in conflict["statement"]


def test_what_a_file_defines_changes_in_the_browser_only_once_taken_over(hub):
    hub.apply(PACK)
    edited = PACK.replace("IGNORE", "LOG_ONLY")
    assert hub.admin.post("configuration", configuration=edited).data["code"] == "defined_by_file"
    assert hub.admin.ok("configuration", configuration=edited, take_over=True)["changed"] == ["policy work@2"]
    with pytest.raises(Conflict, match="--overwrite"):
        hub.apply(PACK)
    assert hub.apply(PACK, overwrite=True).changed == ["policy work@3"]


def test_a_command_reviewer_cannot_be_set_over_the_web(hub):
    response = hub.admin.post("configuration", configuration="reviewers: [{id: shell, kind: command, command: [sh]}]")
    assert (response.status_code, Reviewer.objects.count()) == (403, 0)


def test_one_domains_admin_changes_only_that_domain_and_aims_no_secret(hub):
    hub.configure()
    hub.apply({"domains": [{"id": "other"}]})
    admin = hub.account("other-admin", "admin", domains=["other"])

    def status(text):
        return admin.post("configuration", configuration=text, take_over=True).status_code

    assert status("domains: [{id: other, mode: shadow}]") == 200
    assert status("domains: [{id: work}]") == status("domains: [{id: new}]") == status("global: {quorum: 2}") == 403
    assert status("domains: [{id: other, actions: {pay: {via: ledger}}}]") == 403
    assert status("domains: [{id: other, search: [{id: web, url: 'http://127.0.0.1:9/'}]}]") == 403


def test_seats_that_nobody_can_fill_and_an_unknown_assignee_are_pointed_out(hub):
    rule = {"id": "all", "when": "true", "action": "OPEN_CASE", "assign": "curators"}
    plan = {"seats": ["primary", "primary", "challenger"]}
    applied = hub.configure(["first", scripted("doubter", "challenger")], reviews={"default": plan}, rules=[rule])
    assert [fault.cause for fault in applied.warnings if "is not set" not in fault.cause] == [
        "1 of 2 primary seats can be filled, so its cases go straight to a person",
        "there is no person or group named curators yet",
    ]


def test_quoted_text_is_not_taken_for_a_field(hub):
    assert hub.apply(PACK.replace("heartbeat", "signal.detected")).changed == ["policy work@1"]
