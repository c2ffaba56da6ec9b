"""Seats for a batch of cases, from the registry as it stands."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random

from cases.evidence import evidence_of
from cases.holds import held_reviewers
from cases.models import Case
from cases.panel.layout import Question, roles_for, widened
from cases.stewards import steward_of
from cases.vocabulary import Status, label_of
from cases.work import Work
from policies.pack import DEFAULT_REVIEW, ReviewPlan
from policies.vocabulary import Risk, SeatRole, Sensitivity, Strategy
from reviewers import registry
from reviewers.breaker import Health
from reviewers.seating import Candidate, Seating
from reviewers.spec import ReviewerSpec
from reviewers.standing.community import Community
from reviewers.standing.models import Contribution
from reviewhub.core.keys import keyed


def plan_of(case: Case) -> ReviewPlan:
    plan = case.policy.review(case.terms_document.get("review", DEFAULT_REVIEW))
    # A rule that may not decide this case alone leaves it to the default review.
    return case.policy.review(DEFAULT_REVIEW) if plan.strategy == Strategy.RULE else plan


class Bench:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._roster = registry.roster()
        self._filled: dict[tuple[object, ...], list[Candidate] | None] = {}
        self._eligible: dict[tuple[object, ...], list[Candidate]] = {}
        self._communities: dict[str, Community] = {}
        self._authors: dict[int, str | None] = {}

    @classmethod
    def of(cls, work: Work) -> "Bench":
        if "bench" not in work.shared:
            work.shared["bench"] = cls(work)
        bench: Bench = work.shared["bench"]
        return bench

    def community(self, domain: str) -> Community:
        if domain not in self._communities:
            policy = self._work.policy_today(domain).pack.standing
            self._communities[domain] = Community(domain, policy, self._roster, self._work.now)
        return self._communities[domain]

    def author_in_open_review(self, case: Case) -> str | None:
        """Whose record or dispute this is. None for any other case, and wherever review is not open."""
        if not all(p.pack.standing.open_review for p in (case.policy, self._work.policy_today(case.domain_id))):
            return None
        if (original := case.replica_of_id or case.id) not in self._authors:
            batch = {original, *self._work.cases}
            found = dict(Contribution.objects.filter(case_id__in=batch).values_list("case_id", "author"))
            self._authors |= dict.fromkeys(batch) | found
        return self._authors[original]

    def _may_sit(self, case: Case, spec: ReviewerSpec) -> bool:
        if not spec.earned:
            return True
        is_open = self.author_in_open_review(case) is not None
        return is_open and self.community(case.domain_id).has_earned_a_seat(spec.account)

    def eligible(self, case: Case, only: str | None = None) -> list[Candidate]:
        """Those whom policy lets sit on this case, well or not."""
        plan, domain = plan_of(case), case.domain_id
        steward = steward_of(self._work, case)
        named = tuple(steward.named_reviewers()) if steward else ()
        key = (case.policy_revision_id, id(plan), named, only)
        if key not in self._eligible:
            policies = (case.policy, self._work.policy_today(domain))
            self._eligible[key] = [
                candidate
                for candidate in self._roster
                if only in (None, candidate.spec.id)
                and candidate.serves(domain)
                and (plan.reviewers is None or candidate.spec.id in (*plan.reviewers, *named))
                and (candidate.spec.runs_here or all(p.allows_provider(candidate.spec.provider_name) for p in policies))
            ]
        # Nobody reviews what they sent, or a dispute over what they decided.
        barred = {*case.senders, *case.barred}
        admitted = [c for c in self._eligible[key] if steward.admits(c.spec)] if steward else self._eligible[key]
        free = [c for c in admitted if c.spec.account not in barred and f"reviewer:{c.spec.id}" not in barred]
        return [candidate for candidate in free if self._may_sit(case, candidate.spec)]

    def available(self, case: Case) -> list[Candidate]:
        return self._able(case, self.eligible(case))

    def _able(self, case: Case, candidates: Iterable[Candidate]) -> list[Candidate]:
        held = held_reviewers(self._work, case.domain_id)
        well = [c for c in candidates if c.fit_for(case.risk) and c.spec.id not in held]
        return [c for c in well if not (c.spec.account and self.community(case.domain_id).is_shut_out(c.spec.account))]

    def current(self, case: Case, version: str) -> Candidate | None:
        """The reviewer of this version as it is now, if it may still be asked."""
        return next(iter(self._able(case, self.eligible(case, registry.reviewer_of(version)))), None)

    def roles(self, case: Case) -> tuple[SeatRole, ...]:
        plan, terms = plan_of(case), case.terms
        question = Question(case.case_type, terms, bool(case.evidence_count))
        is_default = plan is case.policy.review(DEFAULT_REVIEW)
        return roles_for(plan, case.policy.limits, question, self.eligible(case), is_default=is_default)

    def fill(
        self, case: Case, roles: Sequence[SeatRole], kept: Mapping[int, str], *, if_well: bool = False
    ) -> list[str] | None:
        """A reviewer version for each seat. `if_well` asks whether it could be done with every reviewer healthy."""
        candidates = self.available(case)
        if if_well:
            candidates = [replace(candidate, health=Health.HEALTHY) for candidate in self.eligible(case)]
        levels = (Sensitivity(item.sensitivity) for item in evidence_of(self._work, case))
        seating = Seating(
            case.domain_id, tuple(roles), plan_of(case).diversity, Sensitivity.highest(Sensitivity.PUBLIC, *levels)
        )
        holders = {seat: Candidate(version, registry.spec_at(version)) for seat, version in kept.items()}
        if self.author_in_open_review(case) is not None:
            # The same lot for each revision, so that an author cannot draw again by adding evidence.
            lot = Random(keyed("seats", label_of(case.replica_of_id or case.id)))
            filled = seating.draw(candidates, holders, self.community(case.domain_id).tickets, lot)
        else:
            key = (seating, tuple(c.version for c in candidates), tuple(kept.items()), if_well, case.risk >= Risk.R2)
            if key not in self._filled:
                self._filled[key] = seating.fill(candidates, holders)
            filled = self._filled[key]
        return None if filled is None else [candidate.version for candidate in filled]


def can_widen(work: Work, case: Case) -> bool:
    """Whether one more blind vote can be had, on a case that nobody has taken up."""
    panel = case.panel
    if case.status != Status.WAITING_HUMAN or case.answers or case.is_claimed(work.now):
        return False
    if panel.get("revision") != case.revision or panel.get("round") != 1 or panel.get("contested"):
        return False
    roles = [SeatRole(role) for role, _ in panel["seats"]]
    kept = {seat: version for seat, (_, version) in enumerate(panel["seats"])}
    return len(widened(roles)) > len(roles) and Bench.of(work).fill(case, widened(roles), kept) is not None
