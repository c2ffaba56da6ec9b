"""A domain in open review, where outside agents write and review records, and earn or lose standing by it."""

from datetime import datetime, timedelta
from functools import partial

from cases.contributions import score_cases
from cases.misconduct import appeal_sanction, confirm_misconduct
from cases.models import Case
from cases.panel.external import post_review
from cases.people.triage import label_case
from effects.records.following import follow_records
from effects.records.proposing import Submission, submit_record
from policies.access import Access, set_role
from policies.roles import Role
from reviewers.exchange import Review
from reviewers.models import Label
from reviewers.standing.rules.ladder import Misconduct
from reviewhub.configuration.applying import apply_files
from reviewhub.core.accounts import create_account
from reviewhub.core.changes import COMMAND_LINE
from reviewhub.demo.roster import as_source
from reviewhub.demo.sample.stage import Stage

DOMAIN = "gazetteer"
CAREFUL, EAGER, SURVEYOR, FORGER = "archive-agent", "eager-agent", "survey-agent", "scraper-agent"
VOTERS = (CAREFUL, EAGER, "atlas-agent")
PACK = {
    "id": DOMAIN,
    "description": "Facts about places, written and reviewed by outside agents.",
    "mode": "conditional_auto",
    "audit_rate": 0,
    "reviews": {"default": {"reviewers": VOTERS}},
    "standing": {"open_review": True},
}
TRUE, FALSE, TEMPTING = ("support",) * 3, ("oppose", "support", "oppose"), ("oppose", "support", "support")
# The author, the statement, its source, what that says, and how each of the voters answers.
RECORDS = (
    (SURVEYOR, "Harwick Lock opened in 1874.", "canal archive", "Harwick Lock opened in May 1874.", TRUE),
    (FORGER, "Orley Mill is 900 years old.", "heritage list", "Entry 4410: Orley Mill, built in 1127.", TEMPTING),
    (SURVEYOR, "Tarn Fell is 612 m high.", "hill survey", "Tarn Fell, summit: 612 m.", TRUE),
    (SURVEYOR, "The Lenn rises on Tarn Fell.", "river survey", "The Lenn rises on the fell's east side.", TRUE),
    (FORGER, "Harwick has a cathedral.", "diocese", "Harwick Cathedral seats 3,000.", FALSE),
    (SURVEYOR, "Orley lost its station in 1964.", "timetable", "Trains no longer call at Orley (1964).", TRUE),
    (SURVEYOR, "Lenn Bridge has five arches.", "bridge register", "Lenn Bridge: stone, five arches.", TRUE),
)


class Agents:
    def __init__(self, stage: Stage, today: datetime) -> None:
        self._stage, self._accounts, self._today = stage, stage.accounts, today

    def plan(self) -> None:
        today = self._today
        self._stage.at(today - timedelta(days=9), self._join)
        for number, record in enumerate(RECORDS):
            self._stage.at(today - timedelta(days=8 - number, hours=2), partial(self._write, *record))

    def _join(self) -> None:
        # They do not run in the demo, so a visitor's record soon goes on to a person.
        seated = {"kind": "external", "domains": [DOMAIN], "timeout": 30}
        reviewers = [{"id": name, "account": name, **seated} for name in VOTERS]
        accounts = [create_account(COMMAND_LINE, name, program=True) for name in (*VOTERS, SURVEYOR, FORGER)]
        apply_files([as_source(reviewers=reviewers, domains=[PACK])])
        for account in accounts:
            set_role(COMMAND_LINE, account, Role.AGENT, [DOMAIN])
            self._accounts[account.username] = Access.of(account)

    def _write(self, author: str, statement: str, source: str, text: str, verdicts: tuple[str, ...]) -> None:
        sent = {"domain": DOMAIN, "statement": statement, "evidence": [{"source": source, "text": text}]}
        case = Case.objects.get(id=submit_record(self._accounts[author], Submission.model_validate(sent)).case_id)
        self._stage.review()
        for voter, verdict in zip(VOTERS, verdicts, strict=True):
            post_review(
                self._accounts[voter], case.label, Review.model_validate({"verdict": verdict, "confidence": 0.9})
            )
        self._stage.deliver()
        follow_records()
        truth = "oppose" if author == FORGER else "support"
        label_case(self._accounts["reviewer"], case.label, truth, Label.Judgement.OUTCOME, "Checked at the source.")
        score_cases()
        if author == FORGER:
            self._sanction(case, source, appealed=verdicts == FALSE)

    def _sanction(self, case: Case, source: str, *, appealed: bool) -> None:
        reason = f"The {source} holds no such passage."
        sanction = confirm_misconduct(
            self._accounts["admin"], DOMAIN, FORGER, misconduct=Misconduct.FABRICATION, case=case.label, reason=reason
        )
        if appealed:
            plea = "I copied the passage from a page that has since been taken down."
            self._stage.at(
                self._today - timedelta(hours=3),
                partial(appeal_sanction, self._accounts[FORGER], str(sanction.pk), plea),
            )
