from django.contrib.auth.models import Group

from policies.access import set_role
from policies.roles import Role
from tests.support.steps import EMAIL, NOTE, act, decided, fields, refusal, waiting


def listed(caller, path="review-cases"):
    return [item.get("case_id") or item["id"] for item in caller.get(path).data["results"]]


def test_nobody_sees_or_touches_another_domains_case_or_learns_that_it_exists(hub):
    hub.configure()
    case_id = decided(hub, NOTE)
    hub.run()
    signal_id = hub.reviewer.get(f"review-cases/{case_id}/signals").data["results"][0]["id"]
    foreigner = hub.account("foreigner", *Role, domains=["default"])
    for outsider in (foreigner, hub.second_submitter, hub.agent):
        assert listed(outsider) == listed(outsider, "review-cases?domain=work") == listed(outsider, "effects") == []
        replies = [outsider.get(f"review-cases/{case_id}{part}") for part in ("", "/events", "/revisions", "/signals")]
        replies += [outsider.get(f"signals/{signal_id}"), act(outsider, case_id, "evidence", text="x")]
        replies += [
            act(outsider, case_id, action, reason="x") for action in ("quarantine", "cancel", "appeal", "erase")
        ]
        assert {refusal(reply) for reply in replies} == {(404, "not_found")}
    assert foreigner.post("signals", domain="work", type="x").status_code == 403


def test_a_submitter_follows_its_case_but_gets_no_reviews_and_nobody_elses_evidence(hub):
    hub.configure(["first"])
    case_id = waiting(hub, NOTE, evidence=[{"text": "Mine."}])
    act(hub.reviewer, case_id, "evidence", text="An inside note.")
    hub.run()
    case = hub.submitter.case(case_id)
    assert [item["text"] for item in case["evidence"]] == ["Mine."]
    assert fields(case, "reviews", "arguments", "agreement") == ([], [], "UNANIMOUS")
    assert [hub.submitter.get(f"review-cases/{case_id}/{part}").status_code for part in ("events", "revisions")] == [
        403
    ] * 2


def test_a_sender_who_joins_anothers_case_reads_none_of_its_words_and_cannot_use_its_grant(hub):
    hub.configure()
    asked = {"statement": "private statement", "source": "private source", "evidence": [{"text": "private evidence"}]}
    grant = EMAIL | {"params": {"text": "private params"}}
    first = hub.submitter.ok("signals", domain="work", subject="order:1", effects=[grant], **asked)
    case_id, joiner = first["case_id"], hub.second_submitter
    assert joiner.send(type="scan", subject="order:1", evidence=[{"text": "A scan."}]) == case_id
    hub.reviewer.decide(case_id)
    hub.run()
    paths = [
        "review-cases",
        f"review-cases/{case_id}",
        f"review-cases/{case_id}/signals",
        f"signals/{first['signal_id']}",
    ]
    assert [path for path in paths if b"private" in joiner.get(path).content] == []
    assert [item["text"] for item in joiner.case(case_id)["evidence"]] == ["A scan."]
    assert fields(hub.submitter.case(case_id), "subject", "statement") == ("order:1", "private statement")
    assert refusal(act(joiner, case_id, "redeem", **grant, attempt="a")) == (403, "not_the_sender")
    assert refusal(act(joiner, case_id, "cancel")) == (403, "not_the_sender")


def test_a_role_held_through_a_group_counts_until_it_is_withdrawn(hub):
    hub.configure()
    case_id, _ = waiting(hub), waiting(hub, domain="default")
    member, group = hub.account("member"), Group.objects.create(name="payments")
    member.account.groups.add(group)
    assert listed(member) == []
    set_role("test", group, Role.REVIEWER, ["work"])
    assert (listed(member), member.decide(case_id).status_code) == ([case_id], 201)
    set_role("test", group, Role.REVIEWER, ["work"], held=False)
    assert listed(member) == []


def test_an_auditor_reads_everything_and_changes_nothing(hub):
    hub.configure()
    case_id = waiting(hub, NOTE)
    assert listed(hub.auditor) == [case_id]
    replies = [
        act(hub.auditor, case_id, action, reason="x") for action in ("escalate", "quarantine", "cancel", "erase")
    ]
    replies += [act(hub.auditor, case_id, action, text="x") for action in ("evidence", "comments")]
    assert {reply.status_code for reply in (*replies, hub.auditor.post("signals", type="x"))} == {403}
