"""A certificate's rule on answer sheets: the ladder, then what vetoes it. It needs numpy, so import it late."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Self

import numpy as np

from cases.autonomy.sheets import Sheet
from cases.models import Certificate, Stratum
from policies.pack import Diversity
from policies.vocabulary import VOTING_ROLES
from reviewers.autonomy.ladder import Demands, Ladder
from reviewers.autonomy.scorer import Voter
from reviewers.autonomy.stopping import Run
from reviewers.autonomy.votes import Votes, sigmoid
from reviewers.exchange import Verdict
from reviewers.registry import spec_at
from reviewers.seating import TYPICAL_CALL

CLEARS = (Verdict.SUPPORT, Verdict.ABSTAIN)  # From a specialist, to qualify is to object.
CHEAPEST = 0.05  # As a share of the dearest voter's price, so that a free one is not infinitely good value.


@dataclass(frozen=True)
class Finding:
    """What the rule makes of one sheet. Sides are 1 to approve, -1 to reject and 0 for a person."""

    asked: list[int]  # Places in the roster, in the order asked.
    scored: int  # The side that the votes alone earned.
    side: int
    confidence: float


@dataclass(frozen=True)
class Rule:
    ladder: Ladder
    stratum: str

    @classmethod
    def fit(
        cls,
        certificate: Certificate,
        sheets: Sequence[Sheet],
        truth: Sequence[int],
        *,
        tests: int,
        diversity: Diversity,
        quorum: int,
    ) -> Self:
        specs = [spec_at(version) for role, version in certificate.roster if role in VOTING_ROLES]
        prices = [spec.price.of(TYPICAL_CALL) for spec in specs]
        voters = [
            Voter(s.id, s.model or s.id, s.family_name, s.provider_name, max(price / (max(prices) or 1), CHEAPEST))
            for s, price in zip(specs, prices, strict=True)
        ]
        votes, demands = _votes(sheets, len(voters)), Demands(diversity, every_answer=True)
        ladder = Ladder.fit(voters, votes, np.array(truth, dtype=float), certificate.max_error, tests, demands)
        return cls(replace(ladder, fewest=max(ladder.fewest, quorum)), certificate.stratum)

    def findings(self, rung: int, sheets: Sequence[Sheet]) -> list[Finding]:
        return self._findings(self.ladder.run(rung, _votes(sheets, len(self.ladder.scorer.order))), sheets)

    def curve(self, sheets: Sequence[Sheet], truth: Sequence[int]) -> list[list[int]]:
        """For each rung: how many of the cases it decides, how many of those wrongly, and its calls for all."""
        runs = self.ladder.runs(_votes(sheets, len(self.ladder.scorer.order)))
        return [
            [
                sum(one.side != 0 for one in found),
                sum(one.side not in (0, right) for one, right in zip(found, truth, strict=True)),
                sum(len(one.asked) for one in found),
            ]
            for found in (self._findings(run, sheets) for run in runs)
        ]

    def _findings(self, run: Run, sheets: Sequence[Sheet]) -> list[Finding]:
        columns = (run.asked.astype(int), run.decision.astype(int), sigmoid(np.abs(run.score)))
        return [self._vetted(*row) for row in zip(sheets, *(column.tolist() for column in columns), strict=True)]

    def _vetted(self, sheet: Sheet, votes: int, scored: int, confidence: float) -> Finding:
        order = self.ladder.scorer.order
        specialists = range(len(order), len(sheet)) if scored > 0 else range(0)
        asked = [*order[:votes], *specialists]
        vetoed = (
            any(sheet[place].warns for place in asked)
            or any(sheet[place].verdict not in CLEARS for place in specialists)
            or (scored < 0 and self.stratum == Stratum.R2_APPROVALS)
        )
        return Finding(asked, scored, 0 if vetoed else scored, confidence)


def _votes(sheets: Sequence[Sheet], voters: int) -> Votes:
    given = [
        (row, column, entry.verdict, entry.confidence)
        for row, sheet in enumerate(sheets)
        for column, entry in enumerate(sheet[:voters])
        if entry.verdict
    ]
    return Votes.of(len(sheets), voters, given)


@lru_cache(maxsize=64)
def _frozen(number: int, frozen_at: datetime) -> Rule:
    ladder, stratum = Certificate.objects.values_list("ladder", "stratum").get(id=number, frozen_at=frozen_at)
    return Rule(Ladder.read(ladder), stratum)


def rule_of(certificate: Certificate) -> Rule:
    """A rule never changes, so each process reads it once."""
    return _frozen(certificate.pk, certificate.frozen_at)
