"""Signals are stored, each with its policy decision, before any is acknowledged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from cases.intake.arrival import Arrival, Receipt, Sending
from cases.intake.matching import Matches
from cases.intake.placing import Placing, quarantines_over
from cases.intake.storms import Storms
from cases.models import Case
from cases.rulings import describe
from cases.vocabulary import ACTIVE
from cases.work import Work, writing
from policies.access import Access
from policies.models import Domain, PolicyDecision
from policies.past import as_past
from policies.routing import handed_over, turned_away
from policies.ruling import Situation, check_effects, rule_on
from policies.signal import MAX_BATCH
from policies.vocabulary import Priority, RuleAction
from reviewhub.core.errors import Conflict, Invalid, Overloaded, Problem, TooLarge
from reviewhub.core.races import retried, together_or_singly


class NotStored(Problem):
    status = 500
    code = "not_stored"
    title = "The signal was not stored"


def receive_signals(access: Access, items: Sequence[Any], **manner: bool) -> list[Receipt | Problem]:
    """One answer for each item, in order. A bad item does not lose the others. `manner` is as in `Sending`."""
    if len(items) > MAX_BATCH:
        raise TooLarge(f"A batch may hold at most {MAX_BATCH:,} signals.")
    read: list[Arrival | Problem] = []
    for item in items:
        try:
            read.append(Arrival.read(item, access))
        except Problem as problem:
            read.append(problem)
    if arrivals := [entry for entry in read if isinstance(entry, Arrival)]:
        for failed in together_or_singly(partial(_store, Sending(access, **manner)), arrivals):
            failed.answer = None
    fault = NotStored("A fault in ReviewHub kept this signal from being stored. The server's log has the cause.")
    return [entry if isinstance(entry, Problem) else entry.answer or fault for entry in read]


def receive_signal(access: Access, item: Any, *, must_open: bool = False) -> Receipt:
    (answer,) = receive_signals(access, [item], must_open=must_open)
    if isinstance(answer, Problem):
        raise answer
    return answer


@retried
def _store(sending: Sending, arrivals: Sequence[Arrival]) -> None:
    with writing() as work:
        work.load(Domain, "id", {arrival.signal.domain for arrival in arrivals})
        work.load(PolicyDecision, "retry_key", [arrival.retry_key for arrival in arrivals if arrival.retry_key])
        matches = Matches(work)
        storms = Storms(work, matches)
        fresh = []
        for arrival in arrivals:
            arrival.answer = _earlier_answer(work, sending, arrival) or _misdirected(work, arrival)
            if arrival.answer is None:
                fresh.append(arrival)
        Rulings(work, sending, matches, storms).give(fresh)
        fresh = [arrival for arrival in fresh if arrival.answer is None]
        placing = Placing(work, sending, matches, storms, fresh)
        if sending.can_storm:
            holdable = [a for a in fresh if a.ruling.opens_case and not a.ruling.verdict and not a.ruling.terms.people]
            storms.load({(arrival.domain, arrival.signal.source) for arrival in holdable})
        for arrival in fresh:
            try:
                # Asked again, as the same retry key may come twice in one batch.
                arrival.answer = _earlier_answer(work, sending, arrival) or Receipt.of(placing.place(arrival))
            except Problem as problem:
                arrival.answer = problem


def _earlier_answer(work: Work, sending: Sending, arrival: Arrival) -> Receipt | Problem | None:
    if not arrival.retry_key or not (logged := work.all(PolicyDecision, "retry_key", arrival.retry_key)):
        return None
    if sending.any_body or logged[0].body_digest == arrival.body_digest:
        return Receipt.of(logged[0], is_repeat=True)
    detail = f"The id {arrival.signal.id!r} was already used for a signal with another body."
    return Conflict(detail, code="retry_key_reused", field="id", signal_id=logged[0].id)


def _misdirected(work: Work, arrival: Arrival) -> Problem | None:
    if work.all(Domain, "id", arrival.signal.domain):
        return None
    return Invalid(f"There is no domain named {arrival.signal.domain!r}.", code="unknown_domain", field="domain")


class Rulings:
    def __init__(self, work: Work, sending: Sending, matches: Matches, storms: Storms) -> None:
        self.work, self.sending, self.matches, self.storms = work, sending, matches, storms
        self._room: dict[str, int] = {}

    def give(self, arrivals: list[Arrival]) -> None:
        in_context = [a for a in arrivals if self.work.policy_today(a.signal.domain).reads_context]
        self.matches.load(
            [key for a in in_context if (key := a.default_key(a.signal.domain))],
            [(a.signal.domain, a.signal.subject) for a in in_context if a.is_observation and a.signal.subject],
        )
        self.storms.load({(arrival.signal.domain, arrival.signal.source) for arrival in in_context})
        for arrival in arrivals:
            try:
                self._rule(arrival, arrival.signal.domain)
                self._route(arrival)
                self._check(arrival)
            except Problem as problem:
                arrival.answer = problem

    def _rule(self, arrival: Arrival, name: str) -> None:
        signal, domain, policy = arrival.signal, self.work.domain(name), self.work.policy_today(name)
        situation = Situation(
            self.work.now, self.sending.access.name, self.sending.must_open, domain.state, bool(domain.stop_reason)
        )
        if self.sending.all_clear:
            situation = replace(situation, all_clear=True)
        if policy.reads_context:
            observed = arrival.is_observation and signal.subject and self.matches.oldest_on(name, signal.subject)
            case = observed or self.matches.open_with(arrival.default_key(name))
            situation = replace(
                situation,
                recent_cases=self.storms.recent_cases(name, signal.source),
                quarantined=tuple(str(held.scope) for held in quarantines_over(self.work, name, arrival)),
                case=describe(case) if case else None,
            )
        arrival.domain, arrival.situation, arrival.ruling = name, situation, rule_on(policy, signal, situation)
        if self.sending.is_past:
            arrival.ruling = as_past(arrival.ruling)

    def _route(self, arrival: Arrival) -> None:
        origin, first = arrival.domain, arrival.ruling
        target = first.route
        if not target or not first.opens_case or first.forbids or first.errors:
            return
        if quarantines_over(self.work, origin, arrival):
            return
        if self.work.all(Domain, "id", target) and origin in self.work.policy_today(target).pack.accepts_from:
            self._rule(arrival, target)
            arrival.ruling = handed_over(self.work.policy_today(origin), first, arrival.ruling)
        else:
            arrival.ruling = turned_away(first, f"{target} does not accept signals from {origin}")

    def _check(self, arrival: Arrival) -> None:
        policy, signal, ruling = self.work.policy_today(arrival.domain), arrival.signal, arrival.ruling
        check_effects(policy, signal.effects)
        if signal.case_type and not (policy.fault or policy.pack.knows_type(signal.case_type)):
            raise Invalid(f"case_type: this domain has no type {signal.case_type}", field="case_type")
        most = policy.pack.backlog.refuse_above
        if most is None or not ruling.opens_case or ruling.priority == Priority.P0:
            return
        if ruling.action.rank >= RuleAction.QUARANTINE.rank:
            return
        if arrival.domain not in self._room:
            self._room[arrival.domain] = most - backlog_of(arrival.domain, most)
        if self._room[arrival.domain] <= 0:
            raise Overloaded(f"The domain {arrival.domain} has {most:,} undecided cases, which is its limit.")
        self._room[arrival.domain] -= 1


def backlog_of(domain: str, most: int) -> int:
    return Case.objects.filter(domain_id=domain, status__in=ACTIVE).values("id")[:most].count()
