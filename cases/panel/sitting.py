"""A case's panel, read from its rows.

`Case.panel` holds what the rows do not:

revision     the revision that was reviewed, and `as_of`, when its review began
seats        [role, reviewer version] for each seat
round        the round in session, and `closed`, the last one whose answers have been shared
sitting      how often the panel has been convened, which an outage or an escalation may repeat
settled      the revision for which the panel has nothing more to do
marks        each seat's last verdict, and `blind`, [role, version, verdict] for round 1; both only once it has stopped
contested    it was debated or met critical dissent, so the panel never decides it alone
outage       it stopped for want of a working reviewer, and resumes when one is back
why          a code for what kept the panel from deciding, and `limit`, the budget that ended it
disagreement the disagreement set, if there is one
"""

from collections.abc import Sequence
from functools import cached_property

from cases.evidence import evidence_of
from cases.models import Call, Case, Evidence, Signal
from cases.panel.briefs import Dossier, Exhibit, brief_for, visible
from cases.panel.budget import Spent
from cases.panel.opinions import Opinion, in_order
from cases.work import Work
from policies.vocabulary import SeatRole, Sensitivity
from reviewers.exchange import Brief, Review, ShownEvidence
from reviewers.registry import reviewer_of, spec_at


def opinion_in(call: Call) -> Opinion:
    review = Review.model_validate({"verdict": call.verdict, "confidence": call.confidence, **call.body})
    return Opinion(call.round, call.seat, SeatRole(call.role), reviewer_of(call.version), review, Sensitivity(call.saw))


def opinions_in(calls: Sequence[Call], revision: int) -> list[Opinion]:
    return in_order(opinion_in(call) for call in calls if call.revision == revision and call.is_review)


def exhibits_of(evidence: Sequence[Evidence], revision: int) -> list[Exhibit]:
    return [
        Exhibit(
            ShownEvidence(id=item.label, added_in_round=found_in, **item.as_sent()),
            Sensitivity(item.sensitivity),
            found_in + 1,
        )
        for item in evidence
        if item.revision <= revision
        for found_in in [item.round if item.revision == revision else 0]
    ]


def spent_on(calls: Sequence[Call]) -> Spent:
    return Spent.on(call for call in calls if call.state != Call.State.DROPPED)


def load_sittings(work: Work, cases: Sequence[Case], *, briefs: bool = False) -> None:
    for case in cases:
        if "sitting" not in case.panel:
            work.expect_none(case, Call)
    work.load_of(cases, Call)
    work.load_of([case for case in cases if case.evidence_count], Evidence)
    if briefs:
        work.load(Signal, "id", [case.signal_id for case in cases if case.signal_id])


class Sitting:
    def __init__(self, work: Work, case: Case) -> None:
        self.work, self.case = work, case

    @property
    def roles(self) -> list[SeatRole]:
        return [SeatRole(role) for role, _ in self.case.panel["seats"]]

    @property
    def all_calls(self) -> list[Call]:
        return self.work.of(self.case, Call)

    def calls(self, round_number: int | None = None) -> list[Call]:
        calls = [call for call in self.all_calls if call.revision == self.case.revision]
        return calls if round_number is None else [call for call in calls if call.round == round_number]

    @cached_property
    def opinions(self) -> list[Opinion]:
        return opinions_in(self.all_calls, self.case.revision)

    @cached_property
    def exhibits(self) -> list[Exhibit]:
        return exhibits_of(evidence_of(self.work, self.case), self.case.revision)

    def forget(self) -> None:
        """After reviews or evidence were added."""
        for name in ("opinions", "exhibits", "dossier"):
            self.__dict__.pop(name, None)

    @cached_property
    def dossier(self) -> Dossier:
        case = self.case
        signals = self.work.all(Signal, "id", case.signal_id) if case.signal_id else []
        return Dossier(
            case_id=case.label,
            revision=case.revision,
            case_type=case.case_type,
            subject=case.subject,
            statement=case.statement,
            effects=case.effects,
            signal=signals[0].body if signals else {},
            as_of=case.panel["as_of"],
            terms=case.terms,
            policy=case.policy,
            redactions=list(dict.fromkeys(case.policy.redactions + self.work.policy_today(case.domain_id).redactions)),
            roles=self.roles,
            exhibits=self.exhibits,
            opinions=self.opinions,
        )

    def brief(self, role: str, version: str, round_number: int) -> Brief:
        return brief_for(self.dossier, SeatRole(role), round_number, spec_at(version).cleared_for)

    def shown_to(self, version: str, round_number: int) -> list[Exhibit]:
        return visible(self.exhibits, round_number, spec_at(version).cleared_for)

    def most_restricted(self, version: str, round_number: int) -> Sensitivity:
        cleared = spec_at(version).cleared_for
        earlier = [o.saw for o in self.opinions if o.round < round_number and o.saw.rank <= cleared.rank]
        shown = (item.sensitivity for item in self.shown_to(version, round_number))
        return Sensitivity.highest(Sensitivity.PUBLIC, *shown, *earlier)
