import random
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.vocabulary import SeatRole
from reviewers.breaker import Breaker, Health, Mark
from reviewers.labels import was_right
from reviewers.spec import Kind


def after(marks, breaker=Breaker()):  # noqa: B008
    def step(state, mark):
        return state.after_label(mark) if mark == Mark.CORRECTED else state.after_call(mark)

    return reduce(step, map(Mark, marks), breaker)


@pytest.mark.parametrize(
    ("marks", "health"),
    [
        ("f" * 5 + "t" * 5, Health.OPEN),
        ("f." * 10, Health.OPEN),
        ("f.." * 30, Health.HEALTHY),
        ("c" * 10, Health.DEGRADED),
        ("x" * 10, Health.DEGRADED),
        ("fff" + "ccc" + "xxxx", Health.DEGRADED),
        ("c" * 10 + "." * 14, Health.DEGRADED),
        ("c" * 10 + "." * 15, Health.HEALTHY),
        ("f" * 10 + "." * 50, Health.OPEN),
    ],
)
def test_recent_faults_drive_the_breaker(marks, health):
    assert after(marks).health == health


@given(st.lists(st.sampled_from("ftcx"), max_size=9).flatmap(lambda faults: st.permutations(faults + ["."] * 12)))
def test_fewer_than_ten_faults_change_nothing(marks):
    assert after(marks).health == Health.HEALTHY


def labels_until_degraded(overruled, seed, most):
    dice, breaker = random.Random(seed), Breaker()
    for count in range(1, most + 1):
        breaker = breaker.after_label(Mark.CORRECTED if dice.random() < overruled else Mark.GOOD)
        if breaker.health == Health.DEGRADED:
            return count
    return None


@pytest.mark.parametrize("overruled", [0.14, 0.2])
def test_chance_does_not_degrade_a_sound_reviewer(overruled):
    assert [labels_until_degraded(overruled, seed, 5000) for seed in range(10)] == [None] * 10


@pytest.mark.parametrize(("overruled", "within"), [(1, 10), (0.8, 40), (0.6, 200)])
def test_a_reviewer_that_is_mostly_overruled_is_soon_degraded(overruled, within):
    assert all(labels_until_degraded(overruled, seed, within) for seed in range(50))


def test_a_good_past_neither_delays_degrading_nor_speeds_recovery():
    def judged(marks):
        return reduce(Breaker.after_label, map(Mark, marks), Breaker()).health

    turned = "." * 100 + "x" * 10
    assert (judged(turned), judged(turned + "." * 14)) == (Health.DEGRADED, Health.DEGRADED)
    assert judged(turned + "." * 15) == Health.HEALTHY


def test_a_probe_clears_faults_of_calls_but_not_peoples_corrections():
    opened = after("f" * 10)
    assert (opened.after_probe(False).health, opened.after_probe(True).health) == (Health.OPEN, Health.RECOVERED)
    assert after("." * 10, opened.after_probe(True)).health == Health.HEALTHY
    assert after("x" * 10, opened).after_probe(True).health == Health.DEGRADED
    assert Breaker().after_probe(True).health == Health.HEALTHY


@pytest.mark.parametrize(
    ("role", "verdict", "truth", "right"),
    [
        (SeatRole.PRIMARY, "qualify", "support", True),
        (SeatRole.PRIMARY, "support", "oppose", False),
        (SeatRole.PRIMARY, "abstain", "oppose", None),
        (SeatRole.PRIMARY, "support", "disputed", None),
        (SeatRole.EVIDENCE_AUDITOR, "oppose", "support", False),
        (SeatRole.TEMPORAL_CHECKER, "support", "oppose", None),
    ],
)
def test_a_label_judges_only_a_review_that_answered_the_same_question(role, verdict, truth, right):
    assert was_right(role, Kind.HTTP, verdict, truth) is right
