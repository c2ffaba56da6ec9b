from collections import Counter
from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cases.models import Decision
from cases.vocabulary import id_of
from effects.lane import EffectLane
from tests.support.hub import effect
from tests.support.steps import approving_by_rule, at_once, state


def approve_many(hub, count):
    batch = [{"domain": "work", "effects": [effect("add_note", f"order:{n}")]} for n in range(count)]
    return [reply["case_id"] for reply in hub.submitter.ok("signals", batch)]


def test_several_workers_deliver_each_effect_once(hub):
    approving_by_rule(hub)
    cases = approve_many(hub, 100)
    at_once(*(partial(hub.run, EffectLane(hub._send)) for _ in range(4)))
    hub.run()
    assert Counter(sent["case_id"] for sent in hub.deliveries) == Counter(cases)


@pytest.mark.parametrize("policy_moves", [False, True])
def test_releasing_and_claiming_take_the_same_number_of_statements_whatever_the_batch(hub, policy_moves):
    def statements(count):
        approving_by_rule(hub)
        approve_many(hub, count)
        approving_by_rule(hub, description="Reworded." * policy_moves)
        hub.submitter.send(statement="This loads the policy.")
        with CaptureQueriesContext(connection) as captured:
            hub.effects.work()
        assert len(hub.effects.airspace.held) == count
        hub.run()
        return len(captured)

    assert statements(2) == statements(20)


@pytest.mark.tampers
def test_a_case_that_breaks_the_gate_goes_to_an_operator_and_holds_up_no_other(hub):
    approving_by_rule(hub)
    broken, sound = approve_many(hub, 2)
    Decision.objects.filter(case_id=id_of(broken)).update(effects=[{}])
    hub.run()
    assert [sent["case_id"] for sent in hub.deliveries] == [sound]
    assert state(hub, broken, "disposition", "decision_owner") == ("unknown_reconcile", "operator")
