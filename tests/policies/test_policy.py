import pytest

from policies.models import Domain
from reviewhub.configuration.reading import Refused
from tests.support.hub import LEDGER, scripted
from tests.support.steps import EMAIL, NOTE, REFUND, approving_by_rule, effects_of, fields, rule, state, waiting

PANEL = ["first", "second"]


@pytest.mark.parametrize(
    ("mode", "for_r1"),
    [("shadow", None), ("recommend", None), ("auto_low_risk", "APPROVED"), ("conditional_auto", "APPROVED")],
)
def test_a_unanimous_panel_decides_only_low_risk_and_only_where_the_mode_allows(hub, mode, for_r1):
    hub.configure(PANEL, mode=mode)
    outcomes = [state(hub, waiting(hub, asked), "outcome") for asked in (NOTE, EMAIL, REFUND)]
    assert outcomes == [for_r1, None, None]


def test_in_shadow_a_person_sees_the_panel_only_after_deciding(hub):
    hub.configure(PANEL, mode="shadow")
    case = hub.review()
    assert fields(case, "status", "agreement", "reviews") == ("WAITING_HUMAN", None, [])
    after = hub.reviewer.decide(case["id"], "REJECT").data
    assert (after["agreement"], len(after["reviews"])) == ("UNANIMOUS", 2)


@pytest.mark.parametrize(
    ("level", "status", "held"),
    [("A0", "blocked", False), ("A1", "blocked", False), ("A2", "proposed", True), ("A3", "committed", False)],
)
def test_below_a4_nothing_is_automatic_and_the_level_says_what_an_approval_does(hub, level, status, held):
    approving_by_rule(hub, autonomy=level)
    case_id = waiting(hub, NOTE)
    assert state(hub, case_id) == "WAITING_HUMAN"
    hub.reviewer.decide(case_id)
    hub.run()
    assert fields(effects_of(hub, case_id)[0], "status", "is_held") == (status, held)
    assert len(hub.deliveries) == (status == "committed")


def test_a_staged_effect_runs_once_the_level_is_raised(hub):
    hub.configure(autonomy="A2")
    hub.reviewer.decide(waiting(hub, NOTE))
    hub.run()
    hub.configure(autonomy="A3")
    hub.run()
    assert len(hub.deliveries) == 1


def test_a_degraded_domain_decides_nothing_alone(hub):
    approving_by_rule(hub)
    Domain.objects.filter(id="work").update(degrade_reason="People overturn its panels.")
    assert state(hub, waiting(hub, NOTE)) == "WAITING_HUMAN"


def test_global_limits_bind_every_domain(hub):
    limits = {
        "actions": {"add_note": {"hazards": ["legal"]}, "send_email": {"forbidden": True}},
        "rules": [rule("HUMAN_GATE", "signal.subject == 'payroll'", reasons=["PAYROLL"])],
    }
    hub.apply({"global": limits})
    approving_by_rule(hub)
    assert state(hub, waiting(hub, NOTE), "status", "wait_reason") == ("WAITING_HUMAN", "hard_gate")
    assert state(hub, waiting(hub, EMAIL), "outcome") == "POLICY_BLOCKED"
    assert state(hub, waiting(hub, subject="payroll"), "status", "reason_codes") == ("WAITING_HUMAN", ["PAYROLL"])
    assert state(hub, waiting(hub), "outcome") == "APPROVED"


def test_a_pack_that_would_loosen_a_global_limit_is_refused(hub):
    hub.apply({"global": {"autonomy": "A3", "actions": {"add_note": {"risk": "R2"}}}})
    with pytest.raises(Refused, match=r"(?s)global ceiling is A3.*add_note is at least R2"):
        hub.configure(mode="auto_low_risk")


def test_after_a_conflicting_global_change_the_stricter_side_holds_and_a_case_says_so(hub):
    hub.configure(PANEL, mode="auto_low_risk")
    hub.apply({"global": {"autonomy": "A3"}})
    assert state(hub, waiting(hub, NOTE)) == "WAITING_HUMAN"
    (conflict,) = hub.reviewer.get("review-cases?case_type=POLICY_CONFLICT").data["results"]
    assert fields(conflict, "domain", "status") == ("work", "WAITING_HUMAN")


def test_a_case_keeps_the_policy_that_it_opened_under_when_policy_loosens(hub):
    hub.configure(PANEL)
    case_id = hub.submitter.send(effects=[NOTE])
    hub.configure(PANEL, mode="auto_low_risk")
    hub.run()
    assert state(hub, case_id, "status", "policy_revision") == ("WAITING_HUMAN", "work@1")


def test_a_file_with_every_section_loads_and_governs(hub):
    hub.apply(
        f"""
        reviewers:
          - {scripted("voter")}
          - {scripted("other-voter")}
          - {scripted("checker", "evidence_auditor")}
          - {{id: model, kind: llm, model: "openai:small", base_url: "http://127.0.0.1:9/v1", family: own,
              api_key_env: REVIEWHUB_KEY_MODEL, roles: [primary], domains: [wiki]}}
        destinations: [{LEDGER}]
        domains:
          - id: shop
            mode: auto_low_risk
            audit_rate: 0
            actions:
              tag: {{risk: R1, via: ledger}}
              credit:
                {{risk: R3, via: ledger, hazards: [financial], once_per: effect.target,
                  params: {{type: object, properties: {{sum: {{type: number, exclusiveMinimum: 0}}}}}}}}
            reviews:
              usual:
                {{strategy: panel, seats: [primary, primary, evidence_auditor],
                  budget: {{max_rounds: 2, max_agent_calls: 6}}}}
            rules:
              - {{id: pings, when: signal.type == "ping", action: IGNORE}}
              - {{id: asks, when: signal.type == "ask", action: OPEN_CASE, review: usual}}
              - id: big
                when: signal.effects.exists(e, has(e.params.sum) && e.params.sum > 500)
                action: HUMAN_GATE
                priority: P1
                reasons: [BIG]
          - id: wiki
            reviews: {{brief: {{strategy: single, seats: [primary], reviewers: [model]}}}}
            rules: [{{id: any, when: "true", action: OPEN_CASE, review: brief}}]
        """
    )
    tag = waiting(hub, {"action": "tag"}, domain="shop", type="ask")
    credit = waiting(hub, {"action": "credit", "params": {"sum": 500.5}}, domain="shop", type="ask")
    assert (state(hub, tag, "outcome"), len(state(hub, tag, "reviews"))) == ("APPROVED", 3)
    assert state(hub, credit, "status", "priority", "reason_codes") == ("WAITING_HUMAN", "P1", ["BIG"])
    assert hub.submitter.send(domain="shop", type="ping") is None
