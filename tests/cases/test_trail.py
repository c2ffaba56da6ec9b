import pytest

from cases.models import Case, TrailStep
from cases.models.trail import EVENTS_A_STEP, events_by_id, holding, latest_events
from cases.vocabulary import id_of
from cases.work import writing
from effects.history import verify
from tests.support.steps import events


@pytest.fixture
def case(hub):
    return Case.objects.get(id=id_of(hub.submitter.send(domain="default", statement="Asked.")))


def record(case, *acts):
    with writing() as work:
        (locked,) = work.lock([case.id])
        for number, (kind, actor) in enumerate(acts):
            work.record(locked, kind, actor, said=[kind, number])
    case.refresh_from_db()


def test_events_share_a_row_only_with_their_own_actor_and_transaction_and_up_to_a_limit(case):
    before = case.trail_length
    record(case, ("a.one", "first"), ("a.two", "first"), ("a.three", "second"))
    record(case, *[("a.four", "second")] * (EVENTS_A_STEP + 1))
    steps = TrailStep.objects.filter(number__gt=before).order_by("number")
    sizes = [(step.actor, len(step.kinds)) for step in steps]
    assert sizes == [("first", 2), ("second", 1), ("second", EVENTS_A_STEP), ("second", 1)]
    every = events()
    assert [event.number for event in every] == list(range(1, case.trail_length + 1))
    assert events_by_id([event.id for event in every]) == {event.id: event for event in every}
    assert list(verify([case.id])) == []


@pytest.mark.parametrize("at_once", [1, 7, 200])
def test_the_latest_events_before_any_number_are_each_given_once(case, at_once):
    for size in (1, 40, 3, EVENTS_A_STEP):
        record(case, *[("a.one", "first")] * size)
    every = events()
    for before in (None, *range(1, case.trail_length + 3, 5)):
        wanted = [event for event in every if before is None or event.number < before]
        assert list(latest_events(case, before, at_once)) == wanted[::-1]


def test_a_kind_is_matched_whole_and_never_in_what_an_event_says(case):
    record(case, ("a.one_more", "first"))
    assert [TrailStep.objects.filter(holding(kind)).count() for kind in ("a.one", "a.one_more", "said")] == [0, 1, 0]
