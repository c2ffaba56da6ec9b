"""New configuration laid over what is stored, and checked as a whole before any of it is."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from django.contrib.auth.models import Group
from django.utils import timezone

from policies.domains import GLOBAL, policy_at
from policies.fixtures import run_fixtures
from policies.models import DestinationEntry, Domain, Setting
from policies.pack import Destination, GlobalLimits, Pack
from policies.policy import Policy
from policies.vocabulary import VOTING_ROLES, WITHOUT_DESTINATION
from reviewers.registry import roster
from reviewhub.configuration.reading import Fault, Place, Source
from reviewhub.core.models import User
from reviewhub.outreach.models import Outlet
from reviewhub.outreach.outlets import doubts_about
from reviewhub.outreach.shapes import Section

SECTIONS = ("reviewers", "destinations", "domains")
NAMESPACES: list[Sequence[str]] = [*([section] for section in SECTIONS), list(Section)]


class Proposal:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        setting = Setting.objects.filter(id=GLOBAL).first()
        self.limits = GlobalLimits.model_validate(setting.document if setting else {})
        self.reviewers = {candidate.spec.id: candidate.spec for candidate in roster()}
        self.destinations = {e.id: Destination.model_validate(e.document) for e in DestinationEntry.objects.all()}
        self.stored = {domain.id: policy_at(domain.revision_id) for domain in Domain.objects.all()}
        self.domains: dict[str, Pack] = {name: policy.pack for name, policy in self.stored.items() if not policy.fault}
        for source in sources:
            self.limits = source.content.limits or self.limits
            for section in SECTIONS:
                getattr(self, section).update({entry.id: entry for entry in getattr(source.content, section)})

    def entries(self, *sections: str) -> Iterator[tuple[Source, Place, Any]]:
        for source, section in product(self.sources, sections):
            for index, entry in enumerate(getattr(source.content, section)):
                yield source, (section, index), entry

    def policy(self, domain: str) -> Policy:
        """Through its stored form, so that what is checked is exactly what will run."""
        draft = Policy("", self.domains[domain], self.limits, self.destinations)
        return Policy.load(f"{domain}@draft", draft.document())

    def faults(self) -> list[Fault]:
        found = [source.fault(("global",), "global is defined twice") for source in self._with_limits()[1:]]
        for sharing_names in NAMESPACES:
            seen = set()
            for source, place, entry in self.entries(*sharing_names):
                if entry.id in seen:
                    found.append(source.fault((*place, "id"), f"{entry.id} is defined twice"))
                seen.add(entry.id)
        for source, place, outlet in self.entries(*Section):
            for other in Outlet.objects.filter(id=outlet.id).exclude(section=outlet.section):
                found.append(source.fault((*place, "id"), f"{outlet.id} is already a name in {other.section}"))
        for source, place, pack in self.entries("domains"):
            found += [source.fault((*place, *inner), cause) for inner, cause in self._faults_in(pack)]
        return found

    def _with_limits(self) -> list[Source]:
        return [source for source in self.sources if source.content.limits is not None]

    def _faults_in(self, pack: Pack) -> Iterator[tuple[Place, str]]:
        policy = self.policy(pack.id)
        if policy.fault:
            yield (), policy.fault
            return
        yield from (broken := [*pack.faults(), *policy.conflicts()])
        for name, action in pack.actions.items():
            if action.via not in (*WITHOUT_DESTINATION, *self.destinations):
                yield ("actions", name, "via"), f"there is no destination named {action.via}"
        for name, plan in pack.reviews.items():
            for reviewer in set(plan.reviewers or ()) - self.reviewers.keys():
                yield ("reviews", name, "reviewers"), f"there is no reviewer named {reviewer}"
        for index, rule in enumerate(pack.rules):
            if rule.route and (rule.route not in self.domains or pack.id not in self.domains[rule.route].accepts_from):
                yield ("rules", index, "route"), f"{rule.route} is not a domain that has {pack.id} in accepts_from"
        for index, result in enumerate([] if broken else run_fixtures(policy, timezone.now())):
            if result.failures:
                yield ("fixtures", index), f"{result.name} fails: {'; '.join(result.failures)}"

    def warnings(self) -> list[Fault]:
        """What may well be set up elsewhere or later, but stops work if it is not."""
        found = []
        for source, place, entry in self.entries("reviewers", "destinations", *Section):
            for key in ("secret_env", "api_key_env"):
                if (name := getattr(entry, key, None)) and not os.environ.get(name):
                    found.append(source.fault((*place, key), f"{name} is not set here; workers need it"))
            for domain in set(getattr(entry, "domains", None) or ()) - self.domains.keys():
                found.append(source.fault((*place, "domains"), f"there is no domain named {domain} yet"))
        for source, place, pack in self.entries("domains"):
            found += [source.fault((*place, *inner), cause) for inner, cause in self._doubts_about(pack)]
        for source, place, outlet in self.entries(*Section):
            found += [source.fault((*place, key), cause) for key, cause in doubts_about(outlet) if outlet.enabled]
        return found

    def _doubts_about(self, pack: Pack) -> Iterator[tuple[Place, str]]:
        serving = [one for one in self.reviewers.values() if one.enabled and pack.id in (one.domains or [pack.id])]
        for name, plan in pack.reviews.items() if not pack.standing.open_review else ():
            for role, seats in Counter(plan.seats or ()).items():
                able = sum(role in one.roles and one.id in (plan.reviewers or [one.id]) for one in serving)
                if able < (seats if role in VOTING_ROLES else 1):
                    cause = f"{able} of {seats} {role} seats can be filled, so its cases go straight to a person"
                    yield ("reviews", name, "seats"), cause
        for index, rule in enumerate(pack.rules):
            people = User.objects.filter(username=rule.assign, is_program=False)
            if rule.assign and not (people.exists() or Group.objects.filter(name=rule.assign).exists()):
                yield ("rules", index, "assign"), f"there is no person or group named {rule.assign} yet"
