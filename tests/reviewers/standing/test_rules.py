from collections import Counter
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policies.pack import Diversity
from policies.standing import StandingPolicy
from policies.vocabulary import SeatRole, Sensitivity
from reviewers.seating import Candidate, Seating
from reviewers.spec import ReviewerSpec
from reviewers.standing.rules.ladder import Step, next_step, term_of
from reviewers.standing.rules.reputation import PEOPLE, Act, Beta, Judgement, Reputation, Tier
from reviewers.standing.rules.trust import Endorsed, Web, endorsements
from reviewers.standing.rules.weighing import ENOUGH_LABELS, Calibrated, tickets_of, weigh, weight_of
from tests.bench.standing import PUBLISHED, Runs

POLICY, START = StandingPolicy(), datetime(2030, 1, 1, tzinfo=UTC)
quick = settings(max_examples=80, derandomize=True, deadline=None)
moments = st.integers(0, 1000).map(lambda days: START + timedelta(days=days))
histories = st.lists(st.builds(Judgement, st.sampled_from(Act), st.booleans(), moments), max_size=40)
shares = st.floats(0.001, 0.999)
names = st.sampled_from("abcdef")
webs = st.lists(
    st.builds(Endorsed, names, st.dictionaries(names | st.just(PEOPLE), st.booleans()), st.just(START)), max_size=25
)
ballots = st.lists(
    st.tuples(st.sampled_from(("support", "qualify", "oppose", "abstain")), st.floats(0.2, 5)), min_size=1, max_size=7
)


@quick
@given(histories, st.sampled_from(Act))
def test_being_right_raises_a_score_and_being_wrong_lowers_it(history, act):
    now = START + timedelta(days=1000)
    before = Beta.of(history, POLICY.half_life).faded(now, POLICY.half_life)
    right, wrong = (before.after(Judgement(act, held, now), POLICY.half_life).mean for held in (True, False))
    assert 0 < wrong < right < 1
    assert wrong <= before.mean + 0.005
    assert right >= before.mean - 0.005


@quick
@given(histories, st.integers(0, 3000))
def test_an_idle_score_moves_only_towards_a_strangers(history, days):
    score = Beta.of(history, POLICY.half_life)
    later, never = (score.faded(START + timedelta(days=1000 + idle), POLICY.half_life).mean for idle in (days, 10**5))
    assert min(score.mean, 0.5) - 1e-9 <= later <= max(score.mean, 0.5) + 1e-9
    assert never == pytest.approx(0.5)


def test_no_record_however_long_survives_twenty_wrong_acts():
    history = [Judgement(Act.VOTE, number < 5000, START) for number in range(5020)]
    assert Reputation(Beta.of(history, POLICY.half_life).mean, 0.5, 300).tier(POLICY) == Tier.NEWCOMER


@quick
@given(shares, shares, st.integers(0, 20), st.floats(0, 0.3), st.integers(0, 5))
def test_tiers_and_weights_rise_with_reputation_within_their_bounds(labelled, endorsed, judged, gain, missed):
    low, high = Reputation(labelled, endorsed, judged), Reputation(min(labelled + gain, 0.999), endorsed, judged + 1)
    assert list(Tier).index(low.tier(POLICY)) <= list(Tier).index(high.tier(POLICY))
    assert POLICY.weight_floor <= weight_of(low, None, POLICY) <= weight_of(high, None, POLICY) <= POLICY.weight_cap
    assert 0 < tickets_of(low, missed, POLICY) <= tickets_of(high, 0, POLICY)


@quick
@given(shares, st.floats(-20, 20), st.integers(0, 60))
def test_reputation_sets_a_weight_only_until_calibration_has_labels_enough(labelled, log_odds, labels):
    calibrated, reputation = Calibrated(log_odds, labels), Reputation(labelled)
    same_as = (Reputation(), calibrated) if labels >= ENOUGH_LABELS else (reputation, None)
    assert POLICY.weight_floor <= weight_of(reputation, calibrated, POLICY) == weight_of(*same_as, POLICY) <= 5


@quick
@given(webs, st.integers(1, 30))
def test_a_ring_that_no_trusted_account_endorses_gains_nothing_and_moves_no_one(records, size):
    ring = [Endorsed(f"ring-{n}", {f"ring-{n + 1}": True, f"ring-{n - 1}": True}, START) for n in range(size)]
    joined = [Endorsed(record.author, record.by | {"ring-0": False}, START) for record in records]
    before, after = endorsements(records), endorsements(joined + ring)
    assert {after[record.author].mean for record in ring} == {0.5}
    assert {name: after[name].mean for name in before} == pytest.approx({n: score.mean for n, score in before.items()})
    trust = Web(joined + ring).trust()
    assert (trust.sum(), trust.min() >= 0) == (pytest.approx(1), True)


def test_trust_reaches_along_endorsements_and_a_person_has_the_last_word():
    said = [("a", {PEOPLE: True}), ("b", {"a": True}), ("c", {"b": True}), ("d", {"a": False})]
    said.append(("e", {"a": True, "b": True, PEOPLE: False}))
    scores = endorsements([Endorsed(author, by, START) for author, by in said])
    assert scores["a"].mean >= scores["b"].mean > scores["c"].mean > 0.5 > scores["d"].mean >= scores["e"].mean


@quick
@given(ballots, shares, st.data())
def test_a_record_is_accepted_only_by_most_of_the_weight_and_more_support_never_hurts(ballot, author, data):
    verdicts, weights = map(list, zip(*ballot, strict=True))
    result = weigh(verdicts, weights, author, POLICY)
    assert (result.verdict is None) == (result.why is not None)
    if result.verdict == "support":
        ayes = sum(weight for verdict, weight in ballot if verdict in ("support", "qualify"))
        assert (ayes > sum(weights) / 2, len(ballot) >= 3) == (True, True)
    verdicts[data.draw(st.integers(0, len(ballot) - 1))] = "support"
    order = ["oppose", None, "support"]
    assert order.index(weigh(verdicts, weights, author, POLICY).verdict) >= order.index(result.verdict)
    assert weigh(["support"] * len(ballot), weights, author, POLICY).verdict != "oppose"


def test_the_ladder_never_reaches_a_ban_and_every_step_fades():
    assert [next_step(count) for count in (0, 1, 2, 99)] == ["warning", "rate_limit", "suspension", "suspension"]
    terms = [term_of(step, START, POLICY) for step in Step]
    assert terms == sorted(terms)
    assert all(START <= ends < fades for ends, fades in terms)


def bench(families):
    specs = [ReviewerSpec(id=f"a{n}", kind="external", account=f"a{n}", family=f) for n, f in enumerate(families)]
    return [Candidate(spec.id, spec) for spec in specs]


@quick
@given(st.lists(st.sampled_from("xyz"), max_size=12), st.integers(1, 5), st.integers(1, 3), st.integers())
def test_a_lottery_fills_just_the_panels_that_can_be_filled(families, seats, diverse, seed):
    seating = Seating("work", (SeatRole.PRIMARY,) * seats, Diversity(families=diverse), Sensitivity.PUBLIC)
    candidates = bench(families)
    drawn = seating.draw(candidates, {}, {one.version: 1 for one in candidates}, Random(seed))
    assert (drawn is None) == (seating.fill(candidates, {}) is None)
    if drawn:
        assert len({one.version for one in drawn}) == seats
        assert len({one.spec.family for one in drawn}) >= diverse


def test_seats_are_drawn_in_proportion_to_tickets():
    seating, lot = Seating("work", (SeatRole.PRIMARY,), Diversity(), Sensitivity.PUBLIC), Random(1)
    candidates, tickets = bench("xxx"), {"a0": 1, "a1": 3, "a2": 6}
    won = Counter(seating.draw(candidates, {}, tickets, lot)[0].version for _ in range(3000))
    assert {name: count / 300 for name, count in won.items()} == pytest.approx(tickets, abs=0.3)


@pytest.mark.parametrize("adversity", PUBLISHED)
def test_open_review_beats_the_published_precision_on_a_few_seeds(adversity):
    runs = Runs(adversity, range(4))
    assert runs.ours.precision > PUBLISHED[adversity][0]
    assert runs.ours.recall >= 0.97
    assert runs.share <= 0.1
