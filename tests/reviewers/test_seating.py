from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policies.pack import Diversity
from policies.vocabulary import SeatRole, Sensitivity
from reviewers.breaker import Health
from reviewers.seating import Candidate, Seating
from reviewers.spec import ReviewerSpec
from tests.support.hub import scripted


def candidate(name, *roles, health=Health.HEALTHY, record=None, **keys):
    spec = ReviewerSpec.model_validate(scripted(name, *roles, **keys))
    return Candidate(f"{name}@1", spec, health, {"work/primary": record} if record else {})


def fill(roles, candidates, sensitivity=Sensitivity.INTERNAL, **diversity):
    filled = Seating("work", tuple(map(SeatRole, roles)), Diversity(**diversity), sensitivity).fill(candidates, {})
    return filled and [seat.spec.id for seat in filled]


@pytest.mark.parametrize(
    "drawback",
    [{"clearance": "public"}, {"health": Health.DEGRADED}, {"record": (2, 20)}, {"price": {"per_call": 1}}],
)
def test_clearance_health_record_and_price_each_decide_between_equals(drawback):
    assert fill(["primary"], [candidate("a"), candidate("b")]) == ["a"]
    assert fill(["primary"], [candidate("a", **drawback), candidate("b")]) == ["b"]


def test_another_family_is_preferred_even_where_no_rule_asks_for_one():
    roster = [candidate("a", family="alpha"), candidate("b", family="alpha"), candidate("c", price={"per_call": 1})]
    assert fill(["primary"] * 2, roster) == ["a", "c"]


def test_a_reviewer_may_also_hold_a_specialists_seat_but_never_a_second_vote():
    roster = [candidate("a", "primary", "resolver", "challenger")]
    assert (fill(["primary", "challenger"], roster), fill(["primary", "resolver"], roster)) == (["a", "a"], None)


def test_two_entries_for_one_agent_are_not_two_votes():
    twins = [Candidate(f"{name}@1", ReviewerSpec(id=name, kind="external", account="agent")) for name in "ab"]
    assert fill(["primary"] * 2, twins) is None


VOTES = st.sampled_from(["primary", "resolver"])
TRAITS = st.tuples(st.sets(VOTES, min_size=1), st.sampled_from("xyz"), st.sampled_from("pq"))


@settings(max_examples=200)
@given(st.lists(TRAITS, max_size=5), st.lists(VOTES, min_size=1, max_size=3), st.integers(1, 3), st.integers(1, 2))
def test_seats_are_filled_under_the_diversity_rule_whenever_they_can_be(traits, roles, families, providers):
    roster = {
        f"r{number}": candidate(f"r{number}", *sorted(fits), family=family, provider=provider)
        for number, (fits, family, provider) in enumerate(traits)
    }

    def is_valid(names):
        specs = [roster[name].spec for name in names]
        fit = all(role in spec.roles for role, spec in zip(roles, specs, strict=True))
        return fit and len({s.family for s in specs}) >= families and len({s.provider for s in specs}) >= providers

    valid = [list(names) for names in permutations(roster, len(roles)) if is_valid(names)]
    assert fill(roles, list(roster.values()), families=families, providers=providers) in (valid or [None])
