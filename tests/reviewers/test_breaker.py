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
