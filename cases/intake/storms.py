"""One source opening too many cases at once gets one incident, and its cases wait under it."""

from collections import defaultdict
from datetime import timedelta

from django.db.models import Count, F

from cases.intake.matching import Matches
from cases.intake.opening import open_notice
from cases.lifecycle import park
from cases.models import Call, Case
from cases.vocabulary import ACTIVE, Status, Wake
from cases.work import Work
from policies.models import Domain
from policies.ruling import awaits_grant
from policies.vocabulary import CaseType, Priority
from reviewhub.core.changes import SYSTEM
from reviewhub.core.digests import digest


def storm_key(domain: str, source: str) -> str:
    return digest(["storm", domain, source])


def is_exempt(case: Case) -> bool:
    return case.priority <= Priority.P1 or bool(case.terms.people) or awaits_grant(case.effects)


class Storms:
    def __init__(self, work: Work, matches: Matches) -> None:
        self._work, self._matches = work, matches
        self._recent: dict[str, int] = {}
        self._let_through: dict[str, list[Case]] = defaultdict(list)

    def _since(self, domain: str) -> timedelta:
        return timedelta(seconds=self._work.policy_today(domain).pack.storm.within)

    def load(self, sources: set[tuple[str, str]]) -> None:
        by_domain: dict[str, list[str]] = defaultdict(list)
        for domain, source in sources:
            if (key := storm_key(domain, source)) not in self._recent:
                by_domain[domain].append(key)
        for domain, keys in by_domain.items():
            self._recent |= dict.fromkeys(keys, 0)
            if self._work.domain(domain).storms:
                self._matches.load(keys)
                # Counting a source that is known to be storming would cost as much as the storm is large.
                raging = {key for key in keys if self._matches.open_with(key)}
                self._recent |= dict.fromkeys(raging, self._work.policy_today(domain).pack.storm.cases + 1)
                keys = [key for key in keys if key not in raging]
            recent = Case.objects.filter(storm_key__in=keys, opened_at__gt=self._work.now - self._since(domain))
            self._recent |= dict(recent.values_list("storm_key").annotate(Count("storm_key")))

    def recent_cases(self, domain: str, source: str) -> int:
        self.load({(domain, source)})
        return self._recent[storm_key(domain, source)]

    def watch(self, case: Case) -> None:
        """Count a new case, and hold it if its source is storming."""
        if case.status != Status.OPEN:
            return
        case.storm_key = key = storm_key(case.domain_id, case.source)
        if is_exempt(case) and key not in self._recent:
            return  # It counts towards a storm, but nothing in this batch turns on the count.
        recent = self.recent_cases(case.domain_id, case.source) + 1
        self._recent[key] = recent
        if is_exempt(case):
            return
        if recent <= self._work.policy_today(case.domain_id).pack.storm.cases:
            self._let_through[key].append(case)
            return
        incident = self._matches.open_with(key) or self._declare(case, key)
        # Another batch may have declared it since this one began, and could not see this one's first cases.
        for held in (*self._let_through.pop(key, ()), case):
            if held.status == Status.OPEN and not is_exempt(held):
                self._adopt(incident, held)

    def _declare(self, cause: Case, key: str) -> Case:
        work, domain = self._work, cause.domain_id
        storm = work.policy_today(domain).pack.storm
        statement = f"The source {cause.source} opened more than {storm.cases:,} cases in {storm.within:g} seconds."
        incident = open_notice(work, domain, CaseType.INCIDENT, statement, key=key, reason="STORM", source=cause.source)
        self._matches.note(incident)
        work.after_writing.append(lambda: Domain.objects.filter(id=domain).update(storms=F("storms") + 1))
        earlier = Case.objects.filter(storm_key=key, status__in=ACTIVE, opened_at__gt=work.now - self._since(domain))
        stored = work.lock(list(earlier.values_list("id", flat=True)))
        work.load_of(stored, Call)
        for case in [case for case in work.cases.values() if case.storm_key == key and case is not cause]:
            started = case.panel.get("seats") and any(c.state != Call.State.PENDING for c in work.of(case, Call))
            touched = case.answers or case.claimed_by_id or case.decision_version or case.incident_id
            if case.status in ACTIVE and not (started or touched or is_exempt(case)):
                self._adopt(incident, case)
        return incident

    def _adopt(self, incident: Case, case: Case) -> None:
        case.incident_id = incident.id
        park(case, Status.DEFERRED, Wake.INCIDENT)
        self._work.record(case, "review_case.deferred", SYSTEM, until=Wake.INCIDENT, incident=incident.label)
