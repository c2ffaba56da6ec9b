"""The cases of records, as standing sees them."""

from cases.models import Call, Case, HumanDecision
from cases.work import Work
from reviewers.registry import reviewer_of, spec_at
from reviewers.standing.models import Contribution


def note_contribution(work: Work, case: Case, author: str, *, disputes: Case | None = None) -> None:
    """As the case of a record opens, or that of a dispute over what the case `disputes` decided."""
    if disputes is not None:
        seated = {call.version for call in work.of(disputes, Call) if call.seat >= 0}
        panel = {f"reviewer:{reviewer_of(version)}" for version in seated}
        panel |= {account for version in seated if (account := spec_at(version).account)}
        people = {act.person for act in work.of(disputes, HumanDecision)} & {a["name"] for a in disputes.answers}
        case.barred = sorted({*case.barred, *panel, *people, *disputes.senders})
    Contribution.objects.get_or_create(case_id=case.id, defaults={"domain_id": case.domain_id, "author": author})


def note_outcome(work: Work, case: Case) -> None:
    """Once its case is decided, and again if it is decided anew."""
    Contribution.objects.filter(case_id=case.id).update(uncounted_since=work.now)
