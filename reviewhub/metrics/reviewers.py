"""What one reviewer adds to its panels, judged by what people then decided."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from cases.calibration.judged import BlindReview, Judged
from cases.calibration.reading import Calibrations
from policies.vocabulary import VOTING_ROLES
from reviewers.labels import was_right
from reviewers.registry import reviewer_of, spec_at

BANDS = 10


@dataclass(frozen=True)
class Band:
    start: float
    end: float
    reviews: int
    confidence: float
    agreed: float


@dataclass
class Reliability:
    """Confidences, each with whether the person took the same side."""

    outcomes: list[tuple[float, bool]] = field(default_factory=list)

    @property
    def bands(self) -> list[Band]:
        within: dict[int, list[tuple[float, bool]]] = {}
        for outcome in sorted(self.outcomes):
            within.setdefault(min(int(outcome[0] * BANDS), BANDS - 1), []).append(outcome)
        return [
            Band(index / BANDS, (index + 1) / BANDS, len(held), *map(fmean, zip(*held, strict=True)))
            for index, held in within.items()
        ]

    @property
    def error(self) -> float | None:
        """The expected calibration error."""
        gaps = sum(band.reviews * abs(band.confidence - band.agreed) for band in self.bands)
        return gaps / len(self.outcomes) if self.outcomes else None


@dataclass
class Merit:
    said: Reliability = field(default_factory=Reliability)
    calibrated: Reliability = field(default_factory=Reliability)
    judged: Counter[str] = field(default_factory=Counter)  # By risk, as is the next.
    overruled: Counter[str] = field(default_factory=Counter)
    abstentions: int = 0
    useful_abstentions: int = 0
    dissents: int = 0
    right_dissents: int = 0

    def by_risk(self) -> list[tuple[str, int, float, float]]:
        """Each risk, its reviews, their share of all, and the share of them that were overruled."""
        total = self.judged.total()
        return [(risk, n, n / total, self.overruled[risk] / n) for risk, n in sorted(self.judged.items())]

    def count(self, case: Judged, review: BlindReview, calibrated: float | None) -> None:
        others = [other.sign for other in case.reviews if other is not review and other.role in VOTING_ROLES]
        if calibrated is None:
            self.abstentions += 1
            self.useful_abstentions += -case.sign in others
            return
        agreed = review.sign == case.sign
        self.said.outcomes.append((review.confidence, agreed))
        self.calibrated.outcomes.append((calibrated, agreed))
        if (right := was_right(review.role, spec_at(review.version).kind, review.verdict, case.truth)) is not None:
            self.judged[case.risk] += 1
            self.overruled[case.risk] += not right
        # A specialist who finds no fault does not dissent from votes against.
        if sum(others) * review.sign < 0 and (review.role in VOTING_ROLES or review.sign < 0):
            self.dissents += 1
            self.right_dissents += agreed


def merit_of(name: str, cases: Iterable[Judged]) -> Merit:
    """Each review is read by the calibration that it had at the time, which never saw its label."""
    own = [(case, review) for case in cases for review in case.reviews if reviewer_of(review.version) == name]
    merit, calibrations = Merit(), Calibrations({case.case_id for case, _ in own})
    for case, review in own:
        merit.count(case, review, calibrations.of(review, case.domain, case.case_type).confidence)
    return merit
