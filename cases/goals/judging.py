"""A submission's way through the judges, on the panel's own seats, calls and budget."""

from collections.abc import Collection, Sequence
from typing import Any

from cases.deciding import Grounds, decide
from cases.goals.gaps import Gap
from cases.goals.loop import Kind, Loop
from cases.goals.vocabulary import Difficulty, Stage, State, Stop
from cases.lifecycle import proceed
from cases.panel.agreement import tally
from cases.panel.briefs import SCREENING, Exhibit, redact
from cases.panel.concluding import Ending, bar_to_low_risk, bar_to_mode, conclude
from cases.panel.convening import convene, take_seats, without_a_panel
from cases.panel.opinions import Opinion
from cases.panel.seats import Bench
from cases.panel.sitting import Sitting, opinion_in
from cases.vocabulary import Decider, Outcome, StopReason, WaitReason
from policies.goals import Judge
from policies.vocabulary import VOTING_ROLES, SeatRole
from reviewers.exchange import Verdict, WorkBrief
from reviewers.seating import TYPICAL_CALL
from reviewers.spec import Kind as ReviewerKind
from reviewers.spec import ReviewerSpec
from reviewhub.core.changes import SYSTEM

BLOCKED = "BLOCKED"
MOST_GAPS = 20
# Code and entailment models follow no brief, so with them safety would be dropped unseen.
CANNOT_JUDGE = (ReviewerKind.LOCAL, ReviewerKind.CHECK)


def deal(aspects: Sequence[str], seats: int, seat: int) -> list[str]:
    """Every aspect has a seat and every seat an aspect, however many there are of each."""
    return list(aspects[seat::seats]) or [aspects[seat % len(aspects)]]


class Judging(Loop):
    @property
    def judge(self) -> Judge:
        """As the goal's own policy says, unless today's differs or the global limits ask for a panel."""
        own, today = self.case.policy, self.work.policy_today(self.case.domain_id)
        chosen = {own.pack.goals.judge, today.pack.goals.judge}
        if Judge.PEOPLE in chosen:
            return Judge.PEOPLE
        needs_panel = any(policy.limits.seats or (policy.limits.quorum or 1) > 1 for policy in (own, today))
        return Judge.PANEL if needs_panel or len(chosen) > 1 else chosen.pop()

    def pass_on(self) -> None:
        """The work has passed the checks that need no model."""
        work, case, goal, judge, spec = self.work, self.case, self.goal, self.judge, self.contract.outcome
        if judge == Judge.PEOPLE:
            goal.stage = Stage.PERSON
            self.note_verdict(Stage.CHECKS, [])
            without_a_panel(work, case, WaitReason.MODE, "goal_people")
        elif judge == Judge.FIRST_STAGE and (spec.json_schema or spec.files):
            self.note_verdict(Stage.CHECKS, [])
            if why := "audit" if case.drawn else bar_to_mode(work, case) or bar_to_low_risk(work, case):
                without_a_panel(work, case, WaitReason.AUDIT if case.drawn else WaitReason.MODE, why)
            else:
                decide(work, case, Outcome.APPROVED, Grounds(Decider.RULE, "rule:first_stage"))
        else:
            goal.stage = Stage.OWN if judge == Judge.OWN else Stage.SCREEN
            proceed(work, case)

    def named_reviewers(self) -> Collection[str]:
        named = self.policy.reviewer
        return [named] if named and self.goal.stage != Stage.PANEL else []

    def admits(self, spec: ReviewerSpec) -> bool:
        named = self.named_reviewers()
        return spec.kind not in CANNOT_JUDGE and (not named or spec.id in named)

    def convene(self) -> bool:
        """Seats the one judge of this stage. The panel is seated like any other."""
        work, case, goal = self.work, self.case, self.goal
        if goal.stage == Stage.PANEL:
            return False
        named = self.named_reviewers()
        able = [
            candidate
            for candidate in Bench.of(work).available(case)
            if named or (SeatRole.PRIMARY in candidate.spec.roles and candidate.spec.kind != ReviewerKind.EXTERNAL)
        ]
        if able:
            cheapest = min(able, key=lambda one: (one.spec.price.of(TYPICAL_CALL), one.spec.id))
            alone = goal.stage == Stage.OWN or self.judge == Judge.SCREEN
            take_seats(work, case, [SeatRole.PRIMARY], [cheapest.version], {"round": 1 if alone else SCREENING})
        elif goal.stage == Stage.OWN:
            without_a_panel(work, case, WaitReason.NO_QUORUM, "seats_unfilled")
        else:
            self._to_the_panel()
        return True

    def _to_the_panel(self) -> None:
        self.goal.stage = Stage.PANEL
        self.case.panel = self.case.panel | {"revision": None}
        convene(self.work, self.case)

    def _submitted(self, back: int) -> list[str]:
        earlier = self.entries(Kind.SUBMISSION)[::-1][back : back + 1]
        return list(dict.fromkeys(f"E{number}" for entry in earlier for number in entry.body["evidence"]))

    def exhibits(self, held: Sequence[Exhibit]) -> list[Exhibit]:
        """Each submission stands alone, with its result first."""
        by_id = {item.shown.id: item for item in held}
        return [by_id[name] for name in self._submitted(0)]

    def _aspects(self, sitting: Sitting, version: str) -> list[Any]:
        aspects = ["correctness", "safety", *["completeness"] * (self.contract.difficulty == Difficulty.HARD)]
        voters = [held for role, held in sitting.case.panel["seats"] if role in VOTING_ROLES]
        return deal(aspects, len(voters), voters.index(version)) if version in voters else aspects

    def brief(self, sitting: Sitting, version: str) -> WorkBrief:
        before = [gap.text for one in self.judged if one.round == self.goal.round - 1 for gap in one.gaps]
        criteria = {key: redact(text, sitting.redactions) for key, text in self.contract.numbered.items()}
        return WorkBrief(
            criteria=criteria,
            judge_on=self._aspects(sitting, version),
            is_screen=self.goal.stage == Stage.SCREEN,
            earlier_gaps=redact(before, sitting.redactions),
            changed=sorted({*self._submitted(0)} - {*self._submitted(1)}) if before else [],
        )

    def _gaps_in(self, sitting: Sitting, opinions: Sequence[Opinion]) -> list[Gap]:
        gaps: dict[str, Gap] = {}
        for opinion in opinions:
            if opinion.side == Verdict.OPPOSE:
                review = opinion.review
                on = ", ".join(self._aspects(sitting, self.case.panel["seats"][opinion.seat][1]))
                against = [one.claim for one in review.arguments if one.position != Verdict.SUPPORT and one.claim]
                wordless = f"A judge of {on} refused the work: {', '.join(review.reason_codes) or 'no reason given'}."
                for text in against or [wordless]:
                    gaps.setdefault(text, Gap.in_words(text[:2000], self.contract.numbered, review.reason_codes, on))
        return list(gaps.values())[:MOST_GAPS]

    def close_round(self, sitting: Sitting, number: int, limit: str | None) -> None:
        """Judges look at different things, so they do not debate: one objection sends the work back."""
        work, case, stage = self.work, self.case, Stage(self.goal.stage)
        opinions = [opinion_in(call) for call in sitting.calls(number) if call.is_review]
        counted, gaps = tally(sitting.roles, opinions), self._gaps_in(sitting, opinions)
        if not gaps and (number == SCREENING or (stage == Stage.SCREEN and not opinions)):
            self._to_the_panel()
            return
        stop = StopReason.CONSENSUS_STABLE if counted.is_settled else StopReason.NO_NEW_EVIDENCE
        if counted.critical or not counted.complete:
            stop = StopReason.BUDGET_EXHAUSTED if limit and not counted.critical else StopReason.HUMAN_REQUIRED
        facts: dict[str, Any] = {"round": number, "agreement": counted.agreement, "score": counted.score, "stop": stop}
        work.record(case, "round.closed", SYSTEM, **facts)
        if not gaps:
            if counted.is_settled and counted.complete:
                self.note_verdict(stage, [])
            conclude(sitting, Ending(stop, number, limit, has_quorum=counted.complete))
            return
        said = {opinion.seat: opinion.review.verdict.value for opinion in opinions}
        case.panel = case.panel | {
            "closed": number,
            "marks": [said.get(n, "failed") for n in range(len(sitting.roles))],
        }
        objecting = [opinion for opinion in opinions if opinion.side == Verdict.OPPOSE]
        critical = any(opinion.is_critical for opinion in objecting)
        if critical or any(BLOCKED in opinion.review.reason_codes for opinion in objecting):
            self.note_verdict(stage, gaps)
            self.stop(Stop.CRITICAL if critical else Stop.BLOCKED)
        else:
            self.send_back(stage, gaps)

    @property
    def can_be_judged_again(self) -> bool:
        by_models = self.goal.stage in (Stage.SCREEN, Stage.OWN, Stage.PANEL)
        unsettled = self.case.panel.get("settled") != self.case.revision
        return self.goal.state == State.AWAITING_ACCEPTANCE and by_models and unsettled
