"""The open cases that a batch's signals may join, found and locked together."""

from collections.abc import Collection

from django.db.models import Max, Min, Q
from django.db.models.functions import Coalesce

from cases.lifecycle import PAST, expire_if_due, is_past
from cases.models import Case
from cases.work import Work


class Matches:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._latest: dict[str, Case | None] = {}
        self._oldest: dict[tuple[str, str], Case | None] = {}

    def load(self, keys: Collection[str], subjects: Collection[tuple[str, str]] = ()) -> None:
        keys = {key for key in keys if key not in self._latest}
        subjects = {subject for subject in subjects if subject not in self._oldest}
        by_key: dict[str | None, int] = {}
        by_subject: dict[tuple[str, str], int] = {}
        if keys:
            # The open case need not be the newest: it may have been reopened, or have won a race with a later id.
            chosen = Coalesce(Max("id", filter=Q(closed_at=None)), Max("id"))
            by_key = dict(Case.objects.filter(merge_key__in=keys).values_list("merge_key").annotate(chosen=chosen))
        if subjects:
            on_subjects = Case.objects.filter(subject__in={name for _, name in subjects}, replica_of=None)
            unexpired = on_subjects.exclude(expires_at__lte=self._work.now).exclude(PAST)
            undecided = unexpired.filter(closed_at=None, quarantine=None).values_list("domain_id", "subject")
            by_subject = {(domain, name): first for domain, name, first in undecided.annotate(Min("id"))}
        found = [*by_key.values(), *(by_subject[pair] for pair in subjects if pair in by_subject)]
        for case in self._work.lock(found):
            # A signal that joined a case whose timer is only late would be cancelled with it.
            expire_if_due(self._work, case)
        self._latest |= {key: self._work.cases.get(by_key.get(key, 0)) for key in keys}
        self._oldest |= {pair: self._work.cases.get(by_subject.get(pair, 0)) for pair in subjects}

    def latest(self, key: str | None) -> Case | None:
        """The open case with this key, or else the last one that had it."""
        if key is None:
            return None
        self.load([key])
        return self._latest[key]

    def open_with(self, key: str | None) -> Case | None:
        case = self.latest(key)
        return case if case and case.merge_key == key and not case.closed_at else None

    def oldest_on(self, domain: str, subject: str) -> Case | None:
        self.load((), [(domain, subject)])
        case = self._oldest[domain, subject]
        return case if case and not (case.closed_at or case.quarantine_id or is_past(case)) else None

    def note(self, case: Case) -> None:
        """A case that this batch opened."""
        if case.merge_key:
            self._latest[case.merge_key] = case
        pair = (case.domain_id, case.subject)
        if pair in self._oldest and self.oldest_on(*pair) is None:
            self._oldest[pair] = case
