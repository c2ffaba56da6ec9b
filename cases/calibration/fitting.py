"""One reviewer version's calibration, from its judged reviews. Importing this loads numpy."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from cases.calibration.judged import BlindReview, Judged
from cases.calibration.reading import OVERALL, model_of, places_of
from reviewers.autonomy.calibration import Calibration, base_log_odds
from reviewers.autonomy.pooling import error_correlation

FEWEST_IN_A_PLACE = 30
FEWEST_SHARED = 10

Record = Sequence[tuple[Judged, BlindReview]]


def fit_places(record: Record) -> dict[str, dict[str, Any]]:
    side, confidence, truth = np.array([(review.sign, review.confidence, case.sign) for case, review in record]).T
    rows: dict[str, list[int]] = defaultdict(list)
    wider: dict[str, str] = {}
    for row, (case, review) in enumerate(record):
        places = places_of(review.role, case.domain, case.case_type)
        wider.update(zip(places[1:], places, strict=False))
        for place in places:
            rows[place].append(row)
    overall = Calibration.fit(side, confidence, truth)
    # A place that holds all the reviews of the one around it has nothing to add.
    fits = {OVERALL: overall} | {
        place: Calibration.fit(side[rows[place]], confidence[rows[place]], truth[rows[place]], overall)
        for place, around in wider.items()
        if FEWEST_IN_A_PLACE <= len(rows[place]) < len(rows[around])
    }
    return {
        place: {"weights": fit.weights, "base": round(base_log_odds(truth[rows[place]]), 4), "labels": fit.labels}
        for place, fit in fits.items()
    }


def fit_correlations(version: str, record: Record) -> dict[str, float]:
    shared = defaultdict(list)
    for case, review in record:
        for other in case.reviews:
            if other.version != version and review.sign and other.sign:
                shared[other.version].append((review.sign, other.sign, case.sign))
    found = {}
    for partner, votes in shared.items():
        table = np.array(votes, dtype=float)
        sides, truth = table[:, :2], table[:, 2]
        # Sides that never vary within a class show nothing of how errors go together, and would read as independent.
        spread = sum(np.ptp(sides[truth == sign], axis=0) for sign in set(truth))
        if len(votes) >= FEWEST_SHARED and np.all(spread):
            together = error_correlation(sides, truth, [model_of(version), model_of(partner)])
            found[partner] = round(float(together[0, 1]), 3)
    return found
