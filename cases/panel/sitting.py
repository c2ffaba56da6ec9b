"""A case's panel, read from its rows.

`Case.panel` holds what the rows do not:

revision     the revision that was reviewed, and `as_of`, when its review began
seats        [role, reviewer version] for each seat
round        the round in session, and `closed`, the last one whose answers have been shared
sitting      how often the panel has been convened, which an outage or an escalation may repeat
settled      the revision for which the panel has nothing more to do
marks        each seat's last verdict, once it has stopped
blind        then also [role, version, verdict] for round 1, or just true if the seats and marks say the same
contested    this or an earlier revision was debated or met critical dissent, so no panel approves or rejects it
outage       it stopped for want of a working reviewer, and resumes when one is back
why          a code for what kept the panel from deciding, and `limit`, the budget that ended it
disagreement the disagreement set, if there is one
weights      what each seat's vote weighs, where an agent sits; and in open review `weighed`, what the votes came to
sampled_out  it waits out a backlog, and is looked at again at this time
"""

import re
from collections.abc import Sequence
from functools import cached_property

from cases.evidence import evidence_of
from cases.models import Call, Case, Evidence, Signal
from cases.panel.agreement import Tally, tally
from cases.panel.briefs import Dossier, Exhibit, brief_for, visible
from cases.panel.budget import Spent
from cases.panel.opinions import Opinion, in_order
from cases.stewards import steward_of
from cases.work import Work
from policies.models import Domain
from policies.pack import DEFAULT_REVIEW, Budget
from policies.vocabulary import SeatRole, Sensitivity
from reviewers.exchange import Brief, Review, ShownEvidence
from reviewers.registry import reviewer_of, spec_at

SIGNALS_TO_LOAD = "signals for briefs"


def opinion_in(call: Call, parsed: Review | None = None) -> Opinion:
    review = parsed or Review.model_validate({"verdict": call.verdict, "confidence": call.confidence, **call.body})
    return Opinion(call.round, call.seat, SeatRole(call.role), reviewer_of(call.version), review, Sensitivity(call.saw))


def opinions_in(calls: Sequence[Call], revision: int) -> list[Opinion]:
    return in_order(opinion_in(call) for call in calls if call.revision == revision and call.is_review and call.round)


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


def budget_of(case: Case) -> Budget:
    return case.policy.budget(case.terms_document.get("review", DEFAULT_REVIEW), case.risk)


def parsed_reviews(work: Work) -> dict[int, Review]:
    """By call: those that arrived in this transaction, and so need not be read back from their rows."""
    parsed: dict[int, Review] = work.shared.setdefault("parsed reviews", {})
    return parsed


def load_sittings(work: Work, cases: Sequence[Case]) -> None:
    for case in cases:
        if "sitting" not in case.panel:
            work.expect_none(case, Call)
        if not case.evidence_count:
            work.expect_none(case, Evidence)
    work.load_of(cases, Call, Evidence)
    work.load(Domain, "id", {case.domain_id for case in cases})
    # Only briefs need the signals, so the first one to be written loads them for the whole batch.
    work.shared[SIGNALS_TO_LOAD] = [case.signal_id for case in cases if case.signal_id]


class Sitting:
    def __init__(self, work: Work, case: Case) -> None:
        self.work, self.case, self.steward = work, case, steward_of(work, case)

    @property
    def roles(self) -> list[SeatRole]:
        return [SeatRole(role) for role, _ in self.case.panel["seats"]]

    def tally(self, round_number: int) -> Tally:
        return tally(self.roles, self.said_in(round_number), self.case.panel.get("weights", ()))

    @property
    def all_calls(self) -> list[Call]:
        return self.work.of(self.case, Call)

    def calls(self, round_number: int | None = None) -> list[Call]:
        calls = [call for call in self.all_calls if call.revision == self.case.revision]
        return calls if round_number is None else [call for call in calls if call.round == round_number]

    @property
    def open_calls(self) -> list[Call]:
        return [call for call in self.calls() if call.is_open]

    @cached_property
    def opinions(self) -> list[Opinion]:
        parsed = parsed_reviews(self.work)
        return in_order(opinion_in(call, parsed.get(call.id)) for call in self.calls() if call.is_review and call.round)

    def said_in(self, round_number: int) -> list[Opinion]:
        return [opinion for opinion in self.opinions if opinion.round == round_number]

    # A warning outlives its revision, or a sender could shake it off by adding evidence in the middle of a round.

    @property
    def risk(self) -> str:
        return max([self.case.risk, *(call.body["risk"] for call in self.all_calls if "risk" in call.body)])

    @property
    def flagged_evidence(self) -> set[str]:
        return {name for call in self.all_calls for name in call.body.get("flagged_evidence", ())}

    @property
    def quarantine_proposed(self) -> bool:
        return any("propose_quarantine" in call.body for call in self.all_calls)

    @property
    def was_critical_before(self) -> bool:
        earlier = (call for call in self.all_calls if call.revision < self.case.revision and "critical" in call.body)
        return any(opinion_in(call).is_critical for call in earlier)

    @cached_property
    def exhibits(self) -> list[Exhibit]:
        held = exhibits_of(evidence_of(self.work, self.case), self.case.revision)
        return self.steward.exhibits(held) if self.steward else held

    def forget_evidence(self) -> None:
        for name in ("exhibits", "dossier"):
            self.__dict__.pop(name, None)

    @property
    def redactions(self) -> list[re.Pattern[str]]:
        return list(dict.fromkeys(self.case.policy.redactions + self.work.policy_today(self.case.domain_id).redactions))

    @cached_property
    def dossier(self) -> Dossier:
        case = self.case
        self.work.load(Signal, "id", self.work.shared.pop(SIGNALS_TO_LOAD, ()))
        signals = self.work.all(Signal, "id", case.signal_id) if case.signal_id else []
        return Dossier(
            case_id=case.label,
            revision=case.revision,
            case_type=case.case_type,
            subject=case.subject,
            statement=case.statement,
            effects=case.effects,
            signal=signals[0].body if signals and not self.steward else {},
            as_of=case.panel["as_of"],
            terms=case.terms,
            policy=case.policy,
            redactions=self.redactions,
            roles=self.roles,
            exhibits=self.exhibits,
            opinions=self.opinions,
        )

    def brief(self, role: str, version: str, round_number: int) -> Brief:
        brief = brief_for(self.dossier, SeatRole(role), round_number, spec_at(version).cleared_for)
        return brief.model_copy(update={"work": self.steward.brief(self, version)}) if self.steward else brief

    def shown_to(self, version: str, round_number: int) -> list[Exhibit]:
        return visible(self.exhibits, round_number, spec_at(version).cleared_for)

    def most_restricted(self, version: str, round_number: int) -> Sensitivity:
        cleared = spec_at(version).cleared_for
        earlier = [o.saw for o in self.opinions if o.round < round_number and o.saw.rank <= cleared.rank]
        shown = (item.sensitivity for item in self.shown_to(version, round_number))
        return Sensitivity.highest(Sensitivity.PUBLIC, *shown, *earlier)
