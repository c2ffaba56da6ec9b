"""What becomes of a signal once policy has ruled on it."""

from typing import Any

from cases import dependencies, once
from cases.changing import absorb
from cases.deciding import Grounds, bar_to_automation, decide
from cases.domain_state import sound_alarms
from cases.evidence import attach, require_room
from cases.holds import covering
from cases.intake.arrival import SAME_SUBJECT, Arrival, Sending
from cases.intake.matching import Matches
from cases.intake.opening import announce, new_case
from cases.intake.storms import Storms
from cases.lifecycle import assign_by_name
from cases.models import Case, Evidence, Quarantine, Signal
from cases.quarantine import hold, impose, impose_on_case
from cases.rulings import log_ruling
from cases.stores import STORES
from cases.vocabulary import Cause, Decider, Outcome, Status
from cases.work import Work
from policies.models import PolicyDecision
from policies.pack import Rule
from policies.records import changes_records
from policies.signal import SignalBody
from policies.terms import FORBIDDEN_ACTION
from policies.vocabulary import QuarantineScope, RuleAction
from reviewhub.core import documents
from reviewhub.core.digests import digest


def quarantines_over(work: Work, domain: str, arrival: Arrival) -> list[Quarantine]:
    signal = arrival.signal
    subjects = (signal.subject, *(effect.target for effect in signal.effects))
    return covering(work, domain, subjects=subjects, sources=(signal.source, *(e.source for e in signal.evidence)))


def _is_ruled_held(arrival: Arrival) -> bool:
    return any(rule.action == RuleAction.QUARANTINE for rule in arrival.ruling.matched)


def _quarantine(work: Work, case: Case, rule: Rule, signal: SignalBody) -> None:
    reason, actor = rule.description or f"Rule {rule.id} matched.", f"rule:{rule.id}"
    if value := {"subject": signal.subject, "source": signal.source}.get(rule.quarantine):
        quarantine = impose(work, case.domain_id, QuarantineScope(rule.quarantine), value, reason, actor)
        hold(work, case, quarantine, held_on_arrival=True)
    elif not case.quarantine_id:
        impose_on_case(work, case, QuarantineScope.CASE, reason, actor)


class Placing:
    def __init__(self, work: Work, sending: Sending, matches: Matches, storms: Storms, arrivals: list[Arrival]) -> None:
        self.work, self.sending, self.matches, self.storms = work, sending, matches, storms
        self.actor = sending.access.name
        opening = [arrival for arrival in arrivals if arrival.ruling.opens_case]
        placements = [(arrival, *self._placement(arrival)) for arrival in opening]
        matches.load(
            [key for _, _, key in placements if key],
            [(arrival.domain, arrival.signal.subject) for arrival, by, _ in placements if by == SAME_SUBJECT],
        )
        joined = [case for arrival in opening if arrival.signal.evidence and (case := self._target(arrival))]
        work.load_of([case for case in joined if case.evidence_count], Evidence)
        once.load_keys(work, (effect for a in opening if a.ruling.verdict for effect in a.ruling.effects))
        # A case that a rule decides at once leaves its key free for the next signal.
        fresh = {(not a.ruling.verdict and key) or a for a, _, key in placements if not self._target(a)}
        work.reserve_ids(Case, len(fresh))
        work.reserve_ids(Quarantine, sum(_is_ruled_held(a) for a, _, key in placements if (key or a) in fresh))

    def _is_held(self, arrival: Arrival) -> bool:
        return _is_ruled_held(arrival) or bool(quarantines_over(self.work, arrival.domain, arrival))

    def _placement(self, arrival: Arrival) -> tuple[str, str | None]:
        placed_by, key = arrival.placement()
        return placed_by, digest([key, "held", arrival.signal.source]) if key and self._is_held(arrival) else key

    def _target(self, arrival: Arrival) -> Case | None:
        """The open case that the signal joins, if any."""
        signal, ruling = arrival.signal, arrival.ruling
        placed_by, key = self._placement(arrival)
        if ruling.verdict == "reject" or (ruling.verdict and ruling.effects):
            return None  # A rule's verdict is about this signal alone.
        case = self.matches.open_with(key)
        if self._is_held(arrival):  # Held material never joins a sound case, which it would taint or hide.
            return case if case and case.quarantine_id else None
        if placed_by == SAME_SUBJECT:
            case = self.matches.oldest_on(arrival.domain, signal.subject) or case
        if case and signal.depends_on and case.submitter_id != self.sending.access.user.pk:
            return None  # No sender can make another's request wait.
        return case

    def place(self, arrival: Arrival) -> PolicyDecision:
        """Whatever may refuse the signal runs before anything is changed, so a refusal spoils no other in its batch."""
        work, ruling = self.work, arrival.ruling
        if not ruling.opens_case:
            logged = self._log(arrival, None)
            if ruling.action == RuleAction.LOG_ONLY:
                self._keep(arrival, logged, arrival.sent)
            sound_alarms(work, arrival.domain, ruling, f"the signal {logged.id}")
            return logged

        needed = dependencies.resolve(work, self.sending.access, arrival.signal.depends_on)
        held = quarantines_over(work, arrival.domain, arrival)
        placed_by, key = self._placement(arrival)
        if case := self._target(arrival):
            require_room(work, case, arrival.signal.evidence)
            dependencies.refuse_cycles(case, needed)
            logged = self._join(arrival, case, placed_by, key)
        else:
            case, logged = self._open(arrival, placed_by, None if self.matches.open_with(key) else key)
        dependencies.depend(work, case, needed, self.actor)
        self._carry_out(arrival, case, held)
        logged.disposition, logged.decision_owner = case.disposition, case.decision_owner
        return logged

    def _log(self, arrival: Arrival, case_id: int | None) -> PolicyDecision:
        situation = arrival.situation.document()
        if arrival.ruling.action == RuleAction.IGNORE:
            situation["signal"] = arrival.sent
        return log_ruling(
            self.work,
            self.work.policy_today(arrival.domain),
            arrival.ruling,
            arrival.body_digest,
            situation,
            account_id=self.sending.access.user.pk,
            retry_key=arrival.retry_key,
            case_id=case_id,
        )

    def _keep(self, arrival: Arrival, logged: PolicyDecision, body: dict[str, Any], **placement: Any) -> Signal:
        return self.work.add(
            Signal(
                id=logged.id,
                domain_id=arrival.domain,
                case_id=logged.case_id,
                account_id=logged.account_id,
                source=arrival.signal.source,
                body=body,
                received_at=self.work.now,
                **placement,
            )
        )

    def _receive(
        self, arrival: Arrival, case: Case, logged: PolicyDecision, placed_by: str, key: str | None
    ) -> list[Evidence]:
        """Store the signal in the case, and return the evidence that is new to it."""
        items, body = arrival.signal.evidence, arrival.sent
        held, added = attach(self.work, case, items, self.actor, revision=case.revision + 1)
        if items:
            seen = ({"observed_at": item.observed_at} if item.observed_at else {} for item in items)
            body = body | {"evidence": [{"number": row.number, **at} for row, at in zip(held, seen, strict=True)]}
        signal = self._keep(arrival, logged, body, placed_by=placed_by, merge_key=key or "")
        case.signal_count += 1
        if self.actor not in case.senders:
            case.senders = [*case.senders, self.actor]
        self.work.record(case, "signal.detected", self.actor, [signal, logged], signal=signal.id, action=logged.action)
        return added

    def _open(self, arrival: Arrival, placed_by: str, key: str | None) -> tuple[Case, PolicyDecision]:
        work, signal, ruling = self.work, arrival.signal, arrival.ruling
        case_id = work.next_id(Case)
        logged, previous = self._log(arrival, case_id), self.matches.latest(key)
        case = new_case(
            work,
            case_id,
            arrival.domain,
            ruling.terms,
            sent_to=signal.domain,
            case_type=ruling.case_type,
            subject=signal.subject,
            statement=signal.statement,
            source=signal.source,
            submitter_id=logged.account_id,
            signal_id=logged.id,
            merge_key=key,
            previous_id=previous.id if previous else None,
            priority=ruling.priority,
            effects=ruling.effects,
            expires_at=signal.expires_at,
            flagged=ruling.flagged,
        )
        if changes_records(case.effects):
            case.barred = sorted({name for store in STORES for name in store.authors_affected(case)} - {self.actor})
        work.expect_none(case, Evidence)
        self.matches.note(case)
        added = self._receive(arrival, case, logged, placed_by, key)
        if ruling.terms.rules:
            work.record(case, "condition.matched", self.actor, rules=list(ruling.terms.rules), decision=logged.id)
        announce(work, case, self.actor, added)
        if ruling.assign:
            assign_by_name(work, case, ruling.assign)
        return case, logged

    def _join(self, arrival: Arrival, case: Case, placed_by: str, key: str | None) -> PolicyDecision:
        signal, ruling = arrival.signal, arrival.ruling
        logged = self._log(arrival, case.id)
        added = self._receive(arrival, case, logged, placed_by, key)
        asks_anew = bool(ruling.effects) and not documents.same(ruling.effects, case.effects)
        if asks_anew:
            case.effects, case.statement = ruling.effects, signal.statement or case.statement
            case.signal_id, case.submitter_id, case.expires_at = logged.id, logged.account_id, signal.expires_at
        elif case.expires_at and signal.statement and not case.effects:
            # A shared question stays open for as long as any of its senders needs the answer.
            case.expires_at = signal.expires_at and max(case.expires_at, signal.expires_at)
        absorb(self.work, case, ruling, Cause.SIGNAL, self.actor, added, changed=asks_anew)
        return logged

    def _carry_out(self, arrival: Arrival, case: Case, held: list[Quarantine]) -> None:
        work, ruling = self.work, arrival.ruling
        is_new = case.signal_count == 1 and case._state.adding
        sound_alarms(work, case.domain_id, ruling, case.label)
        if held:
            hold(work, case, held[0], held_on_arrival=True)
        for rule in ruling.matched:
            if rule.action == RuleAction.QUARANTINE:
                _quarantine(work, case, rule, arrival.signal)
        if not is_new or case.status != Status.OPEN:
            return
        grounds = Grounds(Decider.RULE, ruling.decided_by, reason_codes=list(ruling.terms.reasons))
        if ruling.verdict == "reject":
            blocked = FORBIDDEN_ACTION in ruling.terms.reasons
            decide(work, case, Outcome.POLICY_BLOCKED if blocked else Outcome.REJECTED, grounds)
        elif ruling.verdict == "approve" and not bar_to_automation(work, case):
            repaired = ruling.action == RuleAction.AUTO_REPAIR
            decide(work, case, Outcome.AUTO_RESOLVED if repaired else Outcome.APPROVED, grounds)
        elif self.sending.can_storm:
            self.storms.watch(case)
