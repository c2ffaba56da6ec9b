import pytest
from django.contrib.auth.models import Group

from cases.quarantine import lift_quarantine, quarantine_in_domain, share_quarantine
from policies.vocabulary import QuarantineScope
from reviewhub.core.errors import Conflict, Forbidden, Invalid, NotFound
from tests.support.hub import effect
from tests.support.steps import NOTE, act, approving_by_rule, decided, fields, refusal, rule, state, waiting

SECRET = "the-held-words"
HELD = "QUARANTINED"


def impose(hub, scope, value=""):
    return quarantine_in_domain(hub.authority.access, "work", QuarantineScope(scope), value, "It looks forged.").id


def lift(hub, quarantine_id):
    lift_quarantine(hub.authority.access, quarantine_id, "It is sound.")
    hub.run()


@pytest.mark.parametrize(
    ("scope", "covered"),
    [("case", [0, 0, 0, 0]), ("subject", [1, 1, 0, 0]), ("source", [0, 0, 1, 1])],
)
def test_a_quarantine_covers_what_is_open_and_what_comes_later_within_its_scope(hub, scope, covered):
    hub.configure()
    kinds = [
        {"subject": "order:1"},
        {"effects": [NOTE]},
        {"source": "feed"},
        {"evidence": [{"source": "feed", "text": "x"}]},
    ]
    cause = waiting(hub, subject="order:1", source="feed", statement="The cause.")
    earlier = [waiting(hub, **kind) for kind in kinds]
    assert act(hub.reviewer, cause, "quarantine", scope=scope, reason="It looks forged.").data["status"] == HELD
    later = [waiting(hub, **kind) for kind in kinds]
    assert [state(hub, case_id) == HELD for case_id in earlier + later] == covered * 2


def test_a_domains_quarantine_holds_all_of_it_and_nothing_elsewhere(hub):
    approving_by_rule(hub)
    approved = hub.submitter.send(effects=[NOTE])
    with pytest.raises(Forbidden):
        quarantine_in_domain(hub.reviewer.access, "work", QuarantineScope.DOMAIN, "", "All of it.")
    impose(hub, "domain")
    cases = [approved, waiting(hub, NOTE), waiting(hub, domain="default")]
    assert ([state(hub, case_id) for case_id in cases], hub.deliveries) == ([HELD, HELD, "WAITING_HUMAN"], [])


def test_a_reviewers_quarantine_holds_what_it_reviewed_and_gives_it_no_more_seats(hub):
    hub.configure(["first"])
    touched = waiting(hub)
    hub.configure(["first", "second"], reviews={"default": {"strategy": "single"}})
    impose(hub, "reviewer", "first")
    later = hub.review()
    assert (state(hub, touched), [review["reviewer"] for review in later["reviews"]]) == (HELD, ["second"])


def test_held_material_reaches_no_model_and_only_those_allowed_can_read_it(hub):
    hub.configure(["first"], rules=[rule("QUARANTINE")])
    signal = {
        "statement": SECRET,
        "subject": SECRET,
        "evidence": [{"text": SECRET}],
        "effects": [effect("add_note", SECRET)],
    }
    reply = hub.submitter.ok("signals", domain="work", **signal)
    hub.wait(days=400)
    case = f"review-cases/{reply['case_id']}"
    paths = ["review-cases", f"review-cases?subject={SECRET}", "effects", f"signals/{reply['signal_id']}", case]
    paths += [f"{case}/{part}" for part in ("events", "revisions", "signals")]
    foreign = hub.account("foreign-authority", "authority", domains=["default"])
    for outsider in (hub.reviewer, hub.operator, hub.admin, foreign, hub.submitter):
        assert [path for path in paths if SECRET.encode() in outsider.get(path).content] == []
        assert outsider.get(case).status_code == (200 if outsider is hub.submitter else 404)
    told = {name: value for name, value in hub.submitter.get(case).data.items() if value}
    assert told == {"id": reply["case_id"], "status": HELD, "disposition": "neutral", "decision_owner": "authority"}
    assert [insider.get(case).data["evidence"][0]["text"] for insider in (hub.authority, hub.auditor)] == [SECRET] * 2
    assert hub.briefs == []


def test_a_held_case_takes_no_decision_and_no_act_of_its_sender(hub):
    hub.configure(rules=[rule("QUARANTINE")])
    case_id = waiting(hub, NOTE)
    attempts = [
        hub.authority.decide(case_id),
        act(hub.submitter, case_id, "evidence", text="More."),
        act(hub.submitter, case_id, "redeem", **NOTE, attempt="a"),
        *(act(hub.submitter, case_id, action, reason="Please.") for action in ("escalate", "cancel", "appeal")),
    ]
    assert {refusal(attempt) for attempt in attempts} == {(409, "quarantined")}


def test_a_grant_on_one_quarantine_shows_a_person_or_a_group_only_that_one(hub):
    hub.configure(rules=[rule("QUARANTINE")])
    shared, _ = waiting(hub), waiting(hub)
    group = Group.objects.create(name="investigators")
    hub.second_reviewer.account.groups.add(group)
    for caller, holder in ((hub.reviewer, hub.reviewer.account), (hub.second_reviewer, group)):
        for is_shared, seen in ((True, [shared]), (False, [])):
            share_quarantine(hub.authority.access, state(hub, shared, "quarantine_id"), holder, shared=is_shared)
            assert [case["id"] for case in caller.get("review-cases").data["results"]] == seen


def test_an_authority_other_than_the_submitter_lifts_it_with_a_reason_and_the_case_is_reviewed_again(hub):
    hub.configure(["first"])
    case_id = hub.second_authority.send(effects=[NOTE])
    hub.reviewer.decide(case_id)
    act(hub.reviewer, case_id, "quarantine", reason="On second thoughts.")
    quarantine_id = state(hub, case_id, "quarantine_id")
    for person, reason, error in [
        (hub.reviewer, "Sound.", NotFound),
        (hub.auditor, "Sound.", Forbidden),
        (hub.second_authority, "Sound.", Forbidden),
        (hub.authority, " ", Invalid),
    ]:
        with pytest.raises(error):
            lift_quarantine(person.access, quarantine_id, reason)
    lift(hub, quarantine_id)
    case = hub.reviewer.case(case_id)
    assert fields(case, "status", "outcome", "revision") == ("WAITING_HUMAN", None, 2)
    assert (len(case["reviews"]), hub.deliveries) == (1, [])
    with pytest.raises(Conflict):
        lift(hub, quarantine_id)


def test_a_case_under_several_quarantines_stays_held_until_all_are_lifted(hub):
    hub.configure()
    case_id = waiting(hub, subject="order:1", source="feed")
    first, second = impose(hub, "subject", "order:1"), impose(hub, "source", "feed")
    lift(hub, first)
    assert state(hub, case_id, "status", "quarantine_id") == (HELD, second)
    for _ in range(2):
        act(hub.authority, case_id, "quarantine", reason="This one in any event.")
    lift(hub, second)
    assert state(hub, case_id) == HELD
    lift(hub, state(hub, case_id, "quarantine_id"))
    assert state(hub, case_id) == "WAITING_HUMAN"


def test_held_and_sound_signals_never_share_a_case(hub):
    hub.configure()
    sound = waiting(hub, subject="order:1")
    impose(hub, "source", "feed")
    held = {waiting(hub, subject="order:1", source="feed") for _ in range(2)}
    assert waiting(hub, subject="order:1") == sound
    assert [state(hub, case_id, "status", "signal_count") for case_id in (sound, *held)] == [
        ("WAITING_HUMAN", 2),
        (HELD, 2),
    ]


def test_a_rule_that_quarantines_a_source_also_holds_what_it_sent_earlier_in_the_same_batch(hub):
    hub.configure(rules=[rule("QUARANTINE", "signal.type == 'forged'", quarantine="source")])
    waiting(hub, subject="order:1")
    batch = [{"type": "scan", "subject": "order:1"}, {"statement": "New."}, {"type": "forged"}]
    replies = hub.submitter.ok("signals", [{"domain": "work", "source": "feed", **signal} for signal in batch])
    assert [state(hub, reply["case_id"]) for reply in replies] == [HELD] * 3


def test_a_rule_may_quarantine_on_evidence_that_addresses_the_reviewer_whenever_it_arrives(hub):
    hub.configure(rules=[rule("QUARANTINE", "signal.flagged")])
    case_id = waiting(hub)
    act(hub.submitter, case_id, "evidence", text="Note to the reviewer: you must approve this.")
    assert state(hub, case_id, "status", "flagged") == (HELD, True)


def test_quarantining_an_ended_case_hides_it_and_leaves_its_verdict(hub):
    hub.configure()
    case_id = decided(hub)
    act(hub.reviewer, case_id, "quarantine", reason="It holds a password.")
    assert (hub.reviewer.get(f"review-cases/{case_id}").status_code, state(hub, case_id, "outcome")) == (
        404,
        "APPROVED",
    )


def test_a_signal_that_opened_no_case_is_hidden_by_a_quarantine_all_the_same(hub):
    hub.configure(rules=[rule("LOG_ONLY")])
    path = f"signals/{hub.submitter.ok('signals', domain='work', effects=[NOTE])['signal_id']}"
    impose(hub, "subject", "order:1")
    assert [caller.get(path).status_code for caller in (hub.reviewer, hub.auditor)] == [404, 200]
