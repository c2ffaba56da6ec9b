"""A frozen rule at each level of boldness, fixed before any case that will test it is seen."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from policies.pack import Diversity
from reviewers.autonomy.calibration import Calibration
from reviewers.autonomy.certifying import DOUBT, last_to_pass
from reviewers.autonomy.scorer import Scorer, Voter
from reviewers.autonomy.stopping import Bounds, Run
from reviewers.autonomy.votes import Flags, Floats, Votes, sigmoid

THRESHOLDS = np.concatenate([np.arange(6, 3, -0.2), np.arange(3, 0.04, -0.05)])
# What a call costs, where sparing a person one case is worth 1. The price rises until a third of the calls will do.
CALL_PRICES = (0.0125, 0.016, 0.02, 0.025, 0.03)
CALL_SHARE = 0.32
LEAST_MOVE = 0.1
PASSING_MARGIN = 1.3  # In standard deviations: about what a test at 90% confidence needs.


@dataclass(frozen=True)
class Demands:
    """What a decision needs besides its score."""

    diversity: Diversity | None = None
    every_answer: bool = False  # A call that failed, among those made, leaves the case to a person.


@dataclass(frozen=True)
class Ladder:
    scorer: Scorer
    rungs: tuple[Bounds, ...] = ()
    fewest: int = 1  # No decision is made on fewer reviewers than this.
    every_answer: bool = False
    likely_rung: int = 0  # The boldest that its own training cases suggest will pass,
    likely_share: float = 0.0  # the share of cases that it decides,
    likely_error: float = 0.0  # and how often it errs.

    @classmethod
    def fit(
        cls,
        voters: Sequence[Voter],
        votes: Votes,
        truth: Floats,
        limit: float,
        tests: int,
        demands: Demands | None = None,
    ) -> Self:
        """`tests` is about how many other cases will test it."""
        demands = demands or Demands()
        scorer = Scorer.fit(voters, votes, truth)
        bare = cls(scorer, (), _fewest([voters[n] for n in scorer.order], demands.diversity), demands.every_answer)
        if not len(truth):
            return bare
        scores = scorer.scores(votes)
        allowed = bare.may_decide(votes, scores)
        moves = np.sqrt(np.mean(np.diff(scores, axis=1) ** 2, axis=0) + LEAST_MOVE**2)
        for price in CALL_PRICES:
            rungs = [Bounds.plan(float(threshold), moves, price, bare.fewest) for threshold in THRESHOLDS]
            runs = [rung.run(scores, allowed) for rung in rungs]
            shares = np.array([run.decided.mean() for run in runs])
            errors = np.array([_expected_error(run, truth) for run in runs])
            margins = (limit - errors) * np.sqrt(tests * shares / (limit * (1 - limit)))
            # Testing ends at the first failure, so it starts where a pass is surest: stricter rules decide too few.
            first = int(np.where(shares > 0, margins, -np.inf).argmax())
            likely = int(max([first, *np.flatnonzero(margins > PASSING_MARGIN)]))
            if runs[likely].asked.mean() <= CALL_SHARE * len(voters):
                break
        outlook: dict[str, Any] = {"likely_share": float(shares[likely]), "likely_error": float(errors[likely])}
        return replace(bare, rungs=tuple(rungs[first:]), likely_rung=likely - first, **outlook)

    def may_decide(self, votes: Votes, scores: Floats) -> Flags:
        side = votes.side[:, self.scorer.order]
        # However lopsided the classes, some reviewer must have taken the side.
        allowed = np.where(scores > 0, np.cumsum(side > 0, axis=1), np.cumsum(side < 0, axis=1)) > 0
        allowed[:, : self.fewest - 1] = False
        return allowed & (np.cumsum(np.isnan(side), axis=1) == 0) if self.every_answer else allowed

    def runs(self, votes: Votes, rungs: slice = slice(None)) -> list[Run]:
        scores = self.scorer.scores(votes)
        allowed = self.may_decide(votes, scores)
        return [rung.run(scores, allowed) for rung in self.rungs[rungs]]

    def run(self, rung: int, votes: Votes) -> Run:
        return self.runs(votes, slice(rung, rung + 1))[0]

    def certify(self, votes: Votes, truth: Floats, limit: float, doubt: float = DOUBT) -> int | None:
        """The boldest rung that passes, on cases that it was not fitted on."""
        return last_to_pass(((run.errors(truth), int(run.decided.sum())) for run in self.runs(votes)), limit, doubt)

    def document(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def read(cls, document: dict[str, Any]) -> Self:
        stored = document["scorer"]
        calibrations = tuple(Calibration(tuple(one["weights"]), one["labels"]) for one in stored["calibrations"])
        scorer = Scorer(tuple(stored["order"]), calibrations, tuple(map(tuple, stored["stages"])))
        rungs = tuple(Bounds(tuple(rung["decide"]), tuple(rung["give_up"])) for rung in document["rungs"])
        return replace(cls(**document), scorer=scorer, rungs=rungs)


def _expected_error(run: Run, truth: Floats) -> float:
    """Halfway between what was seen, which is noisy, and what the scores claim, which is smooth."""
    claimed = sigmoid(-np.abs(run.score[run.decided])).sum()
    return float((run.errors(truth) + claimed) / 2 / max(run.decided.sum(), 1))


def _fewest(in_order: Sequence[Voter], diversity: Diversity | None) -> int:
    for asked in range(1, len(in_order) + 1):
        families, providers = {v.family for v in in_order[:asked]}, {v.provider for v in in_order[:asked]}
        if not diversity or (len(families) >= diversity.families and len(providers) >= diversity.providers):
            return asked
    return len(in_order) + 1
