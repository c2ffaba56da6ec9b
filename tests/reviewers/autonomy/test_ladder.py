from math import comb

import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.pack import Diversity
from reviewers.autonomy.certifying import chance_of_so_few, last_to_pass
from reviewers.autonomy.ladder import Demands, Ladder
from reviewers.autonomy.pooling import assumed_correlation, independent_votes
from reviewers.autonomy.scorer import Scorer, Voter
from reviewers.autonomy.votes import Votes
from tests.support.worlds import World

WORLD = World((1.2, 1.0, 0.8, 0.6))
TRAINING, CASES = WORLD.draw(400, 1), WORLD.draw(300, 2)


def fitted(voters=TRAINING.voters, demands=None):
    return Ladder.fit(voters, TRAINING.votes, TRAINING.truth, 0.1, 800, demands)


@given(st.integers(0, 60), st.integers(0, 60), st.floats(0.01, 0.9))
def test_the_test_is_the_exact_binomial(errors, right, limit):
    decided = errors + right
    exact = sum(comb(decided, k) * limit**k * (1 - limit) ** (decided - k) for k in range(errors + 1))
    assert chance_of_so_few(errors, decided, limit) == pytest.approx(exact)


def test_testing_ends_at_the_first_failure_whatever_would_pass_later():
    assert last_to_pass([(0, 50), (1, 80), (9, 90), (9, 900)], 0.1) == 1
    assert last_to_pass([(0, 21), (0, 900)], 0.1) is None


@pytest.mark.parametrize("labels", [0, 400])
def test_ten_copies_of_one_reviewer_are_worth_about_one_vote(labels):
    def score_of(copies):
        votes = Votes(*(np.repeat(cells[:labels, :1], copies, axis=1) for cells in vars(TRAINING.votes).values()))
        scorer = Scorer.fit([Voter(f"copy-{n}", "one model") for n in range(copies)], votes, TRAINING.truth[:labels])
        return scorer.scores(Votes(np.ones((1, copies)), np.full((1, copies), np.nan)))[0, -1]

    assert score_of(10) == pytest.approx(score_of(1), rel=0.15)
    assert independent_votes(assumed_correlation(["one model"] * 10)) == pytest.approx(1.1, abs=0.01)


def test_of_two_equal_reviewers_the_cheaper_is_asked_first():
    twins = Votes(*(np.repeat(cells[:, :1], 2, axis=1) for cells in vars(TRAINING.votes).values()))
    voters = [Voter("dear", "model", price=5), Voter("cheap", "model", price=1)]
    assert Scorer.fit(voters, twins, TRAINING.truth).order == (1, 0)


def test_a_diversity_rule_is_met_by_the_seats_really_asked():
    voters = [Voter(voter.name, voter.model, family) for voter, family in zip(TRAINING.voters, "aabb", strict=True)]
    ladder = fitted(voters, Demands(Diversity(families=2)))
    run = ladder.run(len(ladder.rungs) - 1, CASES.votes)
    families = [{voters[n].family for n in ladder.scorer.order[: int(asked)]} for asked in run.asked[run.decided]]
    assert families
    assert all(asked == {"a", "b"} for asked in families)


def test_a_failed_call_decides_nothing_where_every_answer_is_needed():
    ladder = fitted(demands=Demands(every_answer=True))
    side = CASES.votes.side.copy()
    side[:, ladder.scorer.order[0]] = np.nan
    assert not any(run.decided.any() for run in ladder.runs(Votes(side, CASES.votes.confidence)))


def test_lopsided_classes_alone_decide_nothing():
    lopsided = World((1.0, 1.0), support_rate=0.99).draw(400, 3)
    ladder = Ladder.fit(lopsided.voters, lopsided.votes, lopsided.truth, 0.1, 800)
    silent_or_against = Votes(np.array([[0.0, 0.0], [-1.0, -1.0]]), np.full((2, 2), np.nan))
    assert all((run.decision <= 0).all() for run in ladder.runs(silent_or_against))


def test_a_stored_ladder_is_the_same_rule():
    ladder = fitted()
    assert Ladder.read(orjson.loads(orjson.dumps(ladder.document()))) == ladder
