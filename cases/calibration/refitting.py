"""Stores a new calibration for each reviewer version whose judged reviews have grown."""

from collections import defaultdict

from django.db.models import Max
from django.utils import timezone

from cases.calibration.judged import BlindReview, Judged, judged_cases
from reviewers.models import Label, StoredCalibration

EVERY_SECONDS = 300
MOST_LABELS = 5000
FEWEST_NEW = 5
LEAST_GROWTH = 0.05


def refit_calibrations() -> bool:
    if not Label.objects.exists():
        return False
    records: dict[str, list[tuple[Judged, BlindReview]]] = defaultdict(list)
    for case in judged_cases(MOST_LABELS):
        for review in case.reviews:
            records[review.version].append((case, review))
    stored = StoredCalibration.objects.filter(version__in=records).values_list("version")
    latest = {version: (number, at) for version, number, at in stored.annotate(Max("number"), Max("at"))}
    for version, record in records.items():
        number, at = latest.get(version, (0, None))
        # An imported decision is labelled before it is reviewed.
        new = sum(at is None or max(case.labelled_at, review.finished_at) > at for case, review in record)
        if new >= max(FEWEST_NEW, LEAST_GROWTH * len(record)):
            _store(version, number + 1, record)
    return False


def _store(version: str, number: int, record: list[tuple[Judged, BlindReview]]) -> None:
    from cases.calibration import fitting

    fitted = {"places": fitting.fit_places(record), "correlations": fitting.fit_correlations(version, record)}
    row = StoredCalibration(id=f"{version}/{number}", version=version, number=number, **fitted, at=timezone.now())
    # Another worker may have stored this number meanwhile, from the same labels.
    StoredCalibration.objects.bulk_create([row], ignore_conflicts=True)
