"""Exactly what approving a case would do, and what became of the effects that were approved."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property

from cases import once
from cases.deciding import Grounds, write_decision
from cases.misconduct import is_sanction_appeal
from cases.models import Revision
from cases.vocabulary import Cause, Decider, Outcome
from cases.work import Work
from effects.gate import Refusal, refusal_of
from effects.models import Effect
from effects.operating import visible_effects
from effects.records.models import RecordCase
from policies.pack import Action
from policies.roles import Ability
from policies.vocabulary import CaseType
from reviewers.standing.reading import OVERSEERS
from reviewhub.casefile import CaseFile, ShownEffect
from reviewhub.web.review.parameters import Change, changes_between, rows_of

EARLIER_SHOWN = 5


@dataclass(frozen=True)
class Consequence:
    effect: ShownEffect
    action: Action
    params: list[tuple[str, str]]
    is_repeat: bool


class Consequences:
    def __init__(self, file: CaseFile) -> None:
        self.file, self.case = file, file.case
        self._is_ahead = file.in_full and bool(self.case.effects) and not self.case.closed_at

    @cached_property
    def repeats(self) -> list[int]:
        if not self._is_ahead:
            return []
        once.load_keys(self.file.work, self.case.effects)
        return once.repeated(self.file.work, self.case)

    @cached_property
    def effects(self) -> list[Consequence]:
        return [
            Consequence(
                shown,
                self.file.work.policy_today(self.case.domain_id).action(shown.proposal["action"]),
                rows_of(shown.proposal),
                shown.position in self.repeats,
            )
            for shown in self.file.effects
        ]

    @cached_property
    def records_in_conflict(self) -> list[int]:
        if self.case.case_type != CaseType.RELATION_CONFLICT or not self.file.in_full:
            return []
        return sorted(link.record_id for link in self.file.work.of(self.case, RecordCase))

    @property
    def lifts_a_sanction(self) -> bool:
        return is_sanction_appeal(self.case) and not self.case.closed_at

    @property
    def may_read_the_sanction(self) -> bool:
        return any(self.file.access.can(ability, self.case.domain_id) for ability in OVERSEERS)

    @property
    def of_earlier_decisions(self) -> list[Effect]:
        current = [shown.row for shown in self.file.effects]
        return [row for row in self.file.effect_rows if row not in current]

    @cached_property
    def on_same_targets(self) -> list[Effect]:
        targets = {effect["target"] for effect in self.case.effects} - {""}
        if not self.file.in_full or not targets:
            return []
        others = visible_effects(self.file.access).filter(target__in=targets).exclude(case=self.case)
        return list(others.order_by("-created_at")[:EARLIER_SHOWN])

    @cached_property
    def refusals(self) -> list[Refusal]:
        """Puts an approval to the real gate, on a copy of the case and in work that is never written."""
        if not self._is_ahead:
            return []
        work, case, access, terms = Work(), copy(self.case), self.file.access, self.case.terms
        senior = terms.authority or access.can(Ability.AUTHORISE, case.domain_id)
        grounds = Grounds(Decider.PEOPLE, access.name, people=max(terms.people, 1), authorities=int(senior))
        decision = write_decision(work, case, Outcome.APPROVED, grounds)
        effects = [
            Effect(
                decision_version=decision.version,
                position=position,
                identity=once.identity_of(proposal),
                **{name: proposal[name] for name in ("action", "target", "via")},
            )
            for position, proposal in enumerate(case.effects)
        ]
        return list(dict.fromkeys(filter(None, (refusal_of(work, case, decision, effect) for effect in effects))))

    @cached_property
    def last_edit(self) -> tuple[Revision, list[Change]] | None:
        if self.case.revision < 2 or not self.file.sees_effects:
            return None
        revisions = Revision.objects.filter(case=self.case)
        edit = revisions.filter(cause=Cause.EDIT).order_by("-number").first()
        if edit is None or edit.effects != self.case.effects:
            return None
        return edit, changes_between(revisions.get(number=edit.number - 1).effects, edit.effects)
