"""What decided cases say of the agents that wrote or reviewed them, handed to standing as plain values."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from cases.models import Call, Case, Decision
from cases.vocabulary import APPROVING, NOT_ON_THE_MERITS, Decider, Outcome
from cases.work import Work
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import VOTING_ROLES
from reviewers.exchange import Verdict
from reviewers.labels import was_right
from reviewers.models import Label
from reviewers.registry import reviewer_of, spec_at
from reviewers.spec import Kind
from reviewers.standing.models import Contribution, Finding, Unscored
from reviewers.standing.reading import Agent
from reviewers.standing.rules.reputation import PEOPLE, Act, Judgement, judge_vote
from reviewers.standing.rules.weighing import AYES
from reviewers.standing.scoring import Report, open_standings, score_later, store_reports
from reviewhub.core.models import User

EVERY_SECONDS = 5
AT_ONCE = 500

Votes = Sequence[Sequence[str]]  # [role, reviewer version, verdict] for each blind review.


class Word(NamedTuple):
    """What people said of a case's statement."""

    at: datetime
    holds: bool
    votes: Votes | None = None  # None for those of its latest review.


def note_contribution(work: Work, case: Case, author: str, *, disputes: Case | None = None) -> None:
    """As the case of a record opens, or that of a dispute over what the case `disputes` decided."""
    if disputes is not None:
        seated = {call.version for call in work.of(disputes, Call) if call.seat >= 0}
        panel = {f"reviewer:{reviewer_of(version)}" for version in seated}
        panel |= {account for version in seated if (account := spec_at(version).account)}
        people = {answer["name"] for answer in disputes.answers}
        case.barred = sorted({*case.barred, *panel, *people, *disputes.senders})
    facts = {"domain_id": case.domain_id, "author": author, "disputed_id": disputes.id if disputes else None}
    Contribution.objects.bulk_create([Contribution(case.id, **facts, at=work.now)], ignore_conflicts=True)
    if User.objects.filter(username=author, is_program=True).exists():
        open_standings([(case.domain_id, author)])


def note_outcome(work: Work, case: Case) -> None:
    """Once its case is decided, and again if it is labelled or decided anew."""
    score_later([case.id])


def visible_findings(access: Access, agent: Agent) -> QuerySet[Finding]:
    """Those of quarantined cases still count, but are listed only to those who may read such cases."""
    findings = Finding.objects.filter(standing_id=agent.standing.pk or 0)
    if access.can(Ability.READ_HELD, agent.standing.domain_id):
        return findings
    return findings.filter(Exists(Case.objects.filter(id=OuterRef("case_id"), quarantine=None)))


def _last_words(case_ids: Collection[int]) -> dict[int, Word]:
    """By labels and by people's decisions on the merits. What a panel decided is no word on its members."""
    words: dict[int, list[Word]] = defaultdict(list)
    labels = Label.objects.filter(case_id__in=case_ids, truth__in=(Verdict.SUPPORT, Verdict.OPPOSE))
    for label in labels.exclude(judgement=Label.Judgement.COMPLIANT).order_by("id"):
        words[label.case_id].append(Word(label.at, label.truth == Verdict.SUPPORT, label.votes))
    decisions = Decision.objects.filter(case_id__in=case_ids, decider=Decider.PEOPLE)
    for decision in decisions.filter(outcome__in=(*APPROVING, Outcome.REJECTED)):
        approved = decision.outcome in APPROVING
        if approved or NOT_ON_THE_MERITS.isdisjoint(code.upper() for code in decision.reason_codes):
            # Had it judged any reviews, it would have left a label.
            words[decision.case_id].insert(0, Word(decision.at, approved, []))
    return {case_id: sorted(said, key=lambda word: word.at)[-1] for case_id, said in words.items()}


def _judgements(votes: Votes, word: Word, *, weighed: bool) -> dict[str, Judgement]:
    found = {}
    truth = Verdict.SUPPORT if word.holds else Verdict.OPPOSE
    # An agent that held two seats is judged by its vote.
    for role, version, verdict in sorted(votes, key=lambda vote: vote[0] in VOTING_ROLES):
        if role in VOTING_ROLES:
            judged = judge_vote(verdict, word.holds, weighed=weighed)
        else:
            judged = None if (right := was_right(role, Kind.EXTERNAL, verdict, truth)) is None else (Act.VOTE, right)
        if judged and (account := spec_at(version).account):
            found[account] = Judgement(*judged, word.at)
    return found


def _report(case: Case, word: Word | None, written: Contribution | None) -> Report:
    votes = word.votes if word and word.votes is not None else case.blind_votes
    cast = [(spec_at(version).account, verdict in AYES) for role, version, verdict in votes if role in VOTING_ROLES]
    ayes = {account: aye for account, aye in cast if account}
    dissenters = [name for name, aye in ayes.items() if 2 * sum(other == aye for _, other in cast) < len(cast)]
    judgements = _judgements(votes, word, weighed="weighed" in case.panel) if word else {}
    if written and word:
        judgements[written.author] = Judgement(Act.DISPUTE if written.disputed_id else Act.RECORD, word.holds, word.at)
    is_record = written is not None and written.disputed_id is None
    endorsed_by = ayes | ({PEOPLE: word.holds} if word else {}) if is_record else None
    return Report(case.id, case.domain_id, word.holds if word else None, judgements, dissenters, ayes, endorsed_by)


@transaction.atomic
def score_cases() -> bool:
    # Workers take turns here, as two would each rewrite the same agents' scores.
    due = dict(Unscored.objects.select_for_update().order_by("id").values_list("id", "case_id")[:AT_ONCE])
    if not due:
        return False
    disputed = Contribution.objects.filter(case_id__in=due.values()).values_list("disputed_id", flat=True)
    case_ids = {*due.values(), *filter(None, disputed)}
    disputes = {one.case_id: one.disputed_id or 0 for one in Contribution.objects.filter(disputed_id__in=case_ids)}
    words = _last_words({*case_ids, *disputes})
    for dispute, first in disputes.items():
        upheld = words.get(dispute)
        if upheld and upheld.holds and (first not in words or words[first].at < upheld.at):
            words[first] = Word(upheld.at, holds=False)
    written = Contribution.objects.in_bulk(case_ids)
    programs = User.objects.filter(username__in={one.author for one in written.values()}, is_program=True)
    agents = set(programs.values_list("username", flat=True))
    written = {case_id: one for case_id, one in written.items() if one.author in agents}
    # Scores that moved while a case was open would give away its sealed votes.
    cases = Case.objects.filter(id__in=case_ids, closed_at__isnull=False, replica_of=None)
    store_reports([_report(case, words.get(case.id), written.get(case.id)) for case in cases])
    Unscored.objects.filter(id__in=due).delete()
    return len(due) == AT_ONCE
