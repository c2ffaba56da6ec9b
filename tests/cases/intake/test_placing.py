from cases.recompute import recompute
from cases.vocabulary import id_of
from tests.support.hub import effect
from tests.support.steps import NOTE, act, decided, fields, refusal, rule, state, waiting

CLAIM = {"subject": "order:1", "statement": "The parcel was lost."}
SOON = "2030-01-02T13:00:00Z"


def test_signals_with_one_subject_and_statement_join_and_a_plain_repeat_only_counts(hub):
    hub.configure(["first"])
    seen = {"source": "courier", "text": "Lost."}
    case_id = waiting(hub, **CLAIM, evidence=[seen])
    assert hub.second_submitter.send(**CLAIM, evidence=[seen | {"observed_at": "2030-01-02"}]) == case_id
    hub.run()
    assert state(hub, case_id, "signal_count", "revision", "status") == (2, 1, "WAITING_HUMAN")
    assert len(hub.briefs) == 1
    later, earlier = hub.reviewer.get(f"review-cases/{case_id}/signals").data["results"]
    assert fields(later, "placed_by", "key") == ("subject and statement", earlier["key"])
    assert later["body"]["evidence"] == [seen | {"observed_at": "2030-01-02"}]


def test_no_other_signal_joins(hub):
    hub.configure()
    others = [{"statement": "It arrived."}, {"subject": "order:2"}, {"domain": "default"}]
    signals = [CLAIM, *(CLAIM | other for other in [*others, *[{"subject": ""}, {"effects": [NOTE]}] * 2])]
    assert len({hub.submitter.send(**signal) for signal in signals}) == len(signals)


def test_an_observation_joins_the_oldest_open_case_on_its_subject(hub):
    hub.configure()
    oldest, newer = waiting(hub, NOTE, subject="order:1"), waiting(hub, **CLAIM)
    assert hub.submitter.send(type="scan", subject="order:1") == oldest
    hub.reviewer.decide(oldest)
    assert hub.submitter.send(type="scan", subject="order:1") == newer
    hub.reviewer.decide(newer)
    own = hub.submitter.send(type="scan", subject="order:1")
    assert own not in (oldest, newer)
    assert hub.submitter.send(type="ping", subject="order:1") == own


def test_an_observation_never_vanishes_into_a_recompute(hub):
    hub.configure(["first"])
    ended = decided(hub, **CLAIM)
    recompute(hub.admin.access, [id_of(ended)])
    assert hub.submitter.case(hub.submitter.send(type="scan", subject="order:1"))["signal_count"] == 1


def test_under_a_rules_key_changed_effects_make_a_revision_that_voids_earlier_approvals(hub):
    hub.configure(rules=[rule("OPEN_CASE", id="by-ticket", key="signal.attributes.ticket")])
    case_id = waiting(hub, effect("purge", days=1), attributes={"ticket": 7})
    hub.reviewer.decide(case_id)
    assert waiting(hub, effect("purge", days=1.0), attributes={"ticket": 7}) == case_id
    assert state(hub, case_id, "revision") == 1
    assert waiting(hub, effect("purge", days=90), attributes={"ticket": 7}) == case_id
    assert refusal(hub.authority.decide(case_id, revision=1)) == (409, "stale_revision")
    assert hub.authority.decide(case_id).data["status"] == "WAITING_HUMAN"
    revisions = hub.reviewer.get(f"review-cases/{case_id}/revisions").data["results"]
    assert [revision["effects"][0]["params"] for revision in revisions] == [{"days": 90}, {"days": 1}]
    assert hub.reviewer.get(f"review-cases/{case_id}/signals").data["results"][0]["placed_by"] == "rule by-ticket"
    assert waiting(hub, NOTE, attributes={"ticket": 8}) != case_id


def test_new_evidence_or_a_higher_risk_makes_a_revision_and_the_panel_runs_again(hub):
    hub.configure(["first"])
    case_id = waiting(hub, **CLAIM)
    waiting(hub, **CLAIM, evidence=[{"text": "From a signal."}])
    assert act(hub.reviewer, case_id, "evidence", text="From a person.").status_code == 201
    hub.run()
    waiting(hub, **CLAIM, risk="R2")
    case = hub.reviewer.case(case_id)
    assert [review["revision"] for review in case["reviews"]] == [1, 2, 3, 4]
    assert ([item["revision"] for item in case["evidence"]], case["risk"]) == ([2, 3], "R2")


def test_a_gate_that_a_later_signal_brings_does_not_skip_the_panel(hub):
    hub.configure(["first", "second"], mode="auto_low_risk", rules=[rule("HUMAN_GATE", "signal.type == 'grave'")])
    case_id = hub.submitter.send(**CLAIM)
    waiting(hub, **CLAIM, type="grave")
    assert state(hub, case_id, "status", "agreement", "wait_reason") == ("WAITING_HUMAN", "UNANIMOUS", "hard_gate")


def test_when_a_url_comes_again_with_other_text_the_old_snapshot_is_kept_and_marked(hub):
    hub.configure()
    page = {"url": "https://example.com/1"}
    case_id = waiting(hub, evidence=[page | {"text": "Lost."}, page | {"text": "Insured."}])
    assert [item["changed_in"] for item in state(hub, case_id, "evidence")] == [None, None]
    evidence = act(hub.submitter, case_id, "evidence", **page, text="Delivered.").data["evidence"]
    marks = [fields(item, "text", "changed_in") for item in evidence]
    assert marks == [("Lost.", "E3"), ("Insured.", "E3"), ("Delivered.", None)]
    assert len({item["digest"] for item in evidence}) == 3


def test_a_signal_that_repeats_a_persons_evidence_stays_readable_to_its_sender(hub):
    hub.configure()
    act(hub.reviewer, waiting(hub, **CLAIM), "evidence", text="Lost.")
    reply = hub.submitter.ok("signals", domain="work", **CLAIM, evidence=[{"text": "Lost."}])
    assert hub.submitter.get(f"signals/{reply['signal_id']}").data["body"]["evidence"] == [{"text": "Lost."}]


def test_after_a_case_has_ended_a_signal_opens_a_linked_one_with_no_approval(hub):
    hub.configure()
    ended = decided(hub, **CLAIM)
    assert state(hub, waiting(hub, **CLAIM), "previous_id", "status", "outcome") == (ended, "WAITING_HUMAN", None)


def test_a_reopened_case_is_joined_again_unless_a_later_one_holds_its_key(hub):
    hub.configure()
    first, second = decided(hub, **CLAIM), decided(hub, **CLAIM)
    for case_id in (first, second):
        assert act(hub.submitter, case_id, "appeal", reason="Look again.").status_code == 200
        assert hub.submitter.send(**CLAIM) == first


def test_a_signal_never_joins_a_case_that_has_expired_though_no_timer_has_run(hub):
    hub.configure()
    claim, request = waiting(hub, **CLAIM, expires_at=SOON), waiting(hub, NOTE, subject="order:2", expires_at=SOON)
    hub.jump(hours=2)
    fresh = [hub.submitter.send(**CLAIM), hub.submitter.send(type="scan", subject="order:2")]
    hub.run()
    assert [state(hub, case_id) for case_id in (claim, request, *fresh)] == ["CANCELLED"] * 2 + ["WAITING_HUMAN"] * 2


def test_one_senders_expiry_does_not_end_a_question_that_another_still_asks(hub):
    hub.configure()
    case_id = waiting(hub, **CLAIM, expires_at=SOON)
    hub.second_submitter.send(**CLAIM)
    hub.wait(hours=2)
    assert state(hub, case_id) == "WAITING_HUMAN"
