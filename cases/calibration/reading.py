"""What a review's confidence is worth, by the calibration that was in force when it finished.

Every case that is shown passes through here, so it reads one vote at a time and does without numpy. A test holds
it to the same answers as `reviewers.autonomy`.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from typing import Any

from cases.calibration.judged import BlindReview, sign_of
from cases.models import Call
from policies.vocabulary import VOTING_ROLES
from reviewers.autonomy.priors import ANY_OTHER, CAUTIOUS, LEAST_STATED, MOST_STATED, SAME_MODEL, USUAL_CONFIDENCE
from reviewers.exchange import Verdict
from reviewers.models import StoredCalibration
from reviewers.registry import spec_at

OVERALL = ""
PRIOR: dict[str, Any] = {"weights": CAUTIOUS, "base": 0.0}
IN_FORCE = """
    SELECT * FROM reviewers_storedcalibration WHERE id IN (
        SELECT (
            SELECT id FROM reviewers_storedcalibration stored
            WHERE stored.version = review.version AND stored.at < review.finished_at ORDER BY stored.at DESC LIMIT 1
        ) FROM cases_call review WHERE review.case_id IN ({})
    ) ORDER BY at DESC
"""


@dataclass(frozen=True)
class Calibrated:
    confidence: float | None  # The chance that a person takes the same side. An abstention has none.
    calibration: str | None  # None for the cautious prior.


@dataclass(frozen=True)
class IndependentVotes:
    side: Verdict
    votes: int
    worth: float


def places_of(role: str, domain: str, case_type: str) -> tuple[str, ...]:
    """From the widest to the narrowest."""
    return OVERALL, role, f"{role}/{domain}", f"{role}/{domain}/{case_type}"


def model_of(version: str) -> str:
    """Reviewers for which this is equal are taken to be copies of one another."""
    spec = spec_at(version)
    return spec.model or f"{spec.family_name} {spec.url or spec.command or spec.check or spec.account}"


def chance_right(weights: Sequence[float], base: float, sign: int, confidence: float) -> float:
    stated = min(max(confidence, LEAST_STATED), MOST_STATED)
    sureness = math.log(stated / (1 - stated)) - USUAL_CONFIDENCE
    return 0.5 + 0.5 * math.tanh((weights[0] + weights[1] * sureness + sign * (base + weights[2])) / 2)


class Calibrations:
    """Those in force for the reviews of some cases, read in one query."""

    def __init__(self, case_ids: Collection[int]) -> None:
        query = IN_FORCE.format(", ".join(["%s"] * len(case_ids)))
        self._latest_first: dict[str, list[StoredCalibration]] = {}
        for stored in StoredCalibration.objects.raw(query, list(case_ids)) if case_ids else ():
            self._latest_first.setdefault(stored.version, []).append(stored)

    def _in_force(self, version: str, moment: datetime | None) -> StoredCalibration | None:
        return next((one for one in self._latest_first.get(version, ()) if moment and one.at < moment), None)

    def of(self, review: Call | BlindReview, domain: str, case_type: str) -> Calibrated:
        stored = self._in_force(review.version, review.finished_at)
        known = stored.places if stored else {OVERALL: PRIOR}
        fit = next(known[place] for place in reversed(places_of(review.role, domain, case_type)) if place in known)
        sign, chance = sign_of(review.role, review.verdict), None
        if sign and review.confidence is not None:
            chance = round(chance_right(fit["weights"], fit["base"], sign, review.confidence), 3)
        return Calibrated(chance, stored.id if stored else None)

    def _correlation(self, one: Call, other: Call) -> float:
        measured: list[float] = [
            stored.correlations[partner.version]
            for review, partner in ((one, other), (other, one))
            if (stored := self._in_force(review.version, review.finished_at)) and partner.version in stored.correlations
        ]
        return max(measured, default=SAME_MODEL if model_of(one.version) == model_of(other.version) else ANY_OTHER)

    def independent_votes(self, reviews: Sequence[Call]) -> IndependentVotes | None:
        """Of the larger side in the blind round. Once reviewers have read each other, no vote is independent."""
        blind = [call for call in reviews if call.round == 1 and call.role in VOTING_ROLES]
        ayes, noes = ([call for call in blind if sign_of(call.role, call.verdict) == sign] for sign in (1, -1))
        side, agreeing = (Verdict.SUPPORT, ayes) if len(ayes) >= len(noes) else (Verdict.OPPOSE, noes)
        if not (count := len(agreeing)):
            return None
        shared = sum(max(self._correlation(*pair), 0) for pair in combinations(agreeing, 2))
        return IndependentVotes(side, count, round(count**2 / (count + 2 * shared), 2))
