"""A case as one account may see it. Pages and the API both read from here, so they hide the same things."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from cases.calibration.reading import Calibrated, Calibrations, IndependentVotes
from cases.models import Call, Case, Decision, Dependency, Event, Evidence, HumanDecision, Signal
from cases.models.trail import latest_events
from cases.once import identity_of
from cases.panel.budget import Spent
from cases.panel.ledger import Entry, build_ledger
from cases.panel.opinions import Opinion
from cases.panel.sitting import opinions_in, spent_on
from cases.visibility import View, answers_are_hidden, find_case, panel_is_hidden, question_for, view_of
from cases.vocabulary import APPROVING, IN_SESSION, Decider, Status, StopReason
from cases.work import Work
from effects.models import Effect
from policies.access import Access
from policies.pack import Budget
from policies.roles import Ability
from policies.vocabulary import Mode
from reviewhub.core.errors import Forbidden

# Their data would show what a hidden panel or a hidden colleague said.
PANEL_EVENTS = ("round.closed", "disagreement.detected", "evidence.found", "review.completed", "review.failed")
ANSWERS = ("APPROVE", "REJECT")


@dataclass(frozen=True)
class ShownEffect:
    position: int
    proposal: dict[str, Any]
    status: str
    row: Effect | None = None


class CaseFile:
    def __init__(self, access: Access, case: Case) -> None:
        self.access, self.case = access, case
        self.view = view_of(access, case)

    @cached_property
    def work(self) -> Work:
        return Work()  # Only read from.

    @classmethod
    def open(cls, access: Access, label: str) -> "CaseFile":
        return cls(access, find_case(access, label))

    @property
    def in_full(self) -> bool:
        return self.view == View.FULL

    def in_full_or_refuse(self) -> Case:
        if not self.in_full:
            raise Forbidden("A sender may follow its case, but not read its whole record.")
        return self.case

    @cached_property
    def panel_hidden(self) -> bool:
        if self.in_full:
            # An account that may hold a seat could carry another's answer into its own.
            may_sit = self.access.can(Ability.SIT, self.case.domain_id) and not self.case.closed_at
            return may_sit or panel_is_hidden(self.access, self.case)
        # A sender is not told of an audit, so for it only shadow mode hides the panel's agreement.
        return self.view != View.SENDER or (self.case.policy.mode == Mode.SHADOW and not self.case.closed_at)

    @cached_property
    def answers_hidden(self) -> bool:
        return answers_are_hidden(self.access, self.case)

    @property
    def sees_effects(self) -> bool:
        return self.in_full or (self.view == View.SENDER and self.case.submitter_id == self.access.user.pk)

    @cached_property
    def question(self) -> tuple[str, str]:
        """The subject and the statement."""
        return question_for(self.access, self.case) if self.view >= View.SENDER else ("", "")

    @property
    def title(self) -> str:
        """A case with no statement is named by its effects, which not every sender may see."""
        subject, statement = self.question
        if self.in_full or (self.sees_effects and not statement and not self.case.statement):
            return self.case.title
        return statement or subject or self.case.label

    @property
    def findings(self) -> dict[str, Any]:
        """`Case.panel`, once the panel has stopped and unless it is hidden. Reading it costs no query."""
        stopped = self.case.panel.get("settled") == self.case.revision
        return self.case.panel if self.in_full and stopped and not self.panel_hidden else {}

    @cached_property
    def _all_evidence(self) -> list[Evidence]:
        held = self.work.of(self.case, Evidence) if self.case.evidence_count and self.view >= View.SENDER else []
        return sorted(held, key=lambda item: item.number)

    @cached_property
    def evidence(self) -> list[Evidence]:
        if self.in_full:
            return [item for item in self._all_evidence if not (item.round and self.panel_hidden)]
        numbers = {item.number for item in self._all_evidence if item.added_by == self.access.name}
        if len(numbers) < len(self._all_evidence):
            own = Signal.objects.filter(case=self.case, account=self.access.user).values_list("body", flat=True)
            numbers |= {entry["number"] for body in own for entry in body.get("evidence", ())}
        return [item for item in self._all_evidence if item.number in numbers]

    @cached_property
    def calls(self) -> list[Call]:
        """Every call, failed ones included, in order."""
        case = self.case
        if not self.in_full or self.panel_hidden or "sitting" not in case.panel:
            return []
        return sorted(self.work.of(case, Call), key=lambda call: (call.revision, call.round, call.seat, call.attempt))

    @property
    def reviews(self) -> list[Call]:
        return [call for call in self.calls if call.is_review]

    @cached_property
    def _calibrations(self) -> Calibrations:
        return Calibrations([self.case.id] if self.reviews else [])

    def calibrated(self, review: Call) -> Calibrated:
        return self._calibrations.of(review, self.case.domain_id, self.case.case_type)

    @property
    def independent_votes(self) -> IndependentVotes | None:
        return self._calibrations.independent_votes([c for c in self.reviews if c.revision == self.reviewed_revision])

    @property
    def reviewed_revision(self) -> int:
        return int(self.case.panel.get("revision") or 0)

    @cached_property
    def opinions(self) -> list[Opinion]:
        return opinions_in(self.calls, self.reviewed_revision)

    @cached_property
    def ledger(self) -> list[Entry]:
        stopped = self.case.status not in IN_SESSION and self.case.stop_reason != StopReason.CONSENSUS_STABLE
        return build_ledger(self.opinions, unsettled_end=stopped)

    @property
    def disagreement(self) -> dict[str, Any] | None:
        return self.case.panel.get("disagreement") if self.opinions else None

    @property
    def spent(self) -> Spent:
        return spent_on([call for call in self.calls if call.revision == self.reviewed_revision])

    @property
    def budget(self) -> Budget:
        return self.case.policy.budget(self.case.terms.review, self.case.risk)

    @cached_property
    def decisions(self) -> list[Decision]:
        if not self.case.decision_version or self.view < View.SENDER:
            return []
        return sorted(self.work.of(self.case, Decision), key=lambda decision: decision.version)

    def may_read_words_of(self, decision: Decision) -> bool:
        """A panel's qualifications can quote any of the evidence."""
        return self.in_full or decision.decider != Decider.PANEL or len(self.evidence) == self.case.evidence_count

    @cached_property
    def human_decisions(self) -> list[HumanDecision]:
        if self.view < View.SENDER:
            return []
        acts = self.work.of(self.case, HumanDecision)
        if not self.in_full:
            return [act for act in acts if act.choice == "REQUEST_EVIDENCE" or act.person == self.access.name]
        return [act for act in acts if not self._is_sealed_answer(act.person, act.choice, act.revision)]

    def _is_sealed_answer(self, person: str, choice: str, revision: int) -> bool:
        theirs = person != self.access.name and choice in ANSWERS and revision == self.case.revision
        return theirs and self.answers_hidden

    @cached_property
    def effect_rows(self) -> list[Effect]:
        """Those of every decision, oldest first."""
        if not self.case.decision_version or not self.sees_effects:
            return []
        return sorted(self.work.of(self.case, Effect), key=lambda effect: (effect.decision_version, effect.position))

    @cached_property
    def effects(self) -> list[ShownEffect]:
        """What this revision proposes, and what has become of each."""
        case = self.case
        if not self.sees_effects:
            return []
        approvals = [d for d in self.decisions if d.revision == case.revision and d.outcome in APPROVING]
        rows = {e.position: e for e in self.effect_rows if approvals and e.decision_version == approvals[-1].version}
        # What an earlier decision ran stays run, whatever an appeal then makes of the case.
        ran = {effect.identity: effect for effect in self.effect_rows if effect.status == Effect.Status.COMMITTED}
        for position, proposal in enumerate(case.effects if ran else ()):
            if position not in rows and (earlier := ran.pop(identity_of(proposal), None)):
                rows[position] = earlier
        if case.end_reason == "expired" or (not case.closed_at and case.is_expired(self.work.now)):
            unreleased = Effect.Status.EXPIRED
        else:
            ended = case.status == Status.CANCELLED or (case.closed_at and case.outcome not in APPROVING)
            unreleased = Effect.Status.BLOCKED if ended else Effect.Status.PROPOSED
        return [
            ShownEffect(
                position, proposal, rows[position].status if position in rows else unreleased, rows.get(position)
            )
            for position, proposal in enumerate(case.effects)
        ]

    @cached_property
    def dependencies(self) -> list[Dependency]:
        return self.work.of(self.case, Dependency) if self.case.dependency_count and self.view >= View.SENDER else []

    def events(self, most: int = 200, before: int | None = None) -> list[Event]:
        """The latest events, newest first."""
        if not self.in_full:
            return []
        hidden = PANEL_EVENTS if self.panel_hidden else ()
        shown = (
            event
            for event in latest_events(self.case, before, most)
            if event.kind not in hidden
            and not self._is_sealed_answer(event.actor, event.data.get("choice", ""), event.data.get("revision", 0))
        )
        return list(islice(shown, most))

    @property
    def is_callers_turn(self) -> bool:
        """Whether this account can act on the case now, which is what a long poll waits for."""
        case, status = self.case, self.case.status
        if status in (Status.RESOLVED, Status.CANCELLED, Status.QUARANTINED):
            return True
        if self.access.name in case.senders:
            held = any(effect.row and effect.row.is_held for effect in self.effects)
            return status == Status.WAITING_EVIDENCE or (
                status == Status.EFFECT_PENDING and bool(case.effects) and not held
            )
        return status in (Status.WAITING_HUMAN, Status.EFFECT_PENDING)
