"""A new case, from a signal or from ReviewHub itself."""

from collections.abc import Sequence
from typing import Any

from cases.lifecycle import adjourn, send_to_person, start_clock, store_revision
from cases.models import Case
from cases.vocabulary import Cause, WaitReason
from cases.work import Work
from policies.terms import Terms
from policies.vocabulary import CaseType, Mode, Priority
from reviewhub.core.changes import SYSTEM
from reviewhub.core.digests import LENGTH
from reviewhub.core.keys import keyed
from reviewhub.core.seals import Sealed


def is_drawn(purpose: str, token: str, rate: float) -> bool:
    """A draw that nobody without the key can foresee."""
    return rate > 0 and int(keyed(purpose, token), 16) < rate * 16**LENGTH


def new_case(work: Work, case_id: int, domain: str, terms: Terms, **columns: Any) -> Case:
    policy = work.policy_today(domain)
    case = Case(
        id=case_id, domain_id=domain, policy_revision_id=policy.id, opened_at=work.now, updated_at=work.now, **columns
    )
    case.terms = terms
    if terms.past:  # It is no audit, and its permission may have ended long ago.
        case.expires_at = None
        return work.add(case)
    case.drawn = bool(case.signal_id) and (
        policy.mode == Mode.SHADOW or is_drawn("audit", case.signal_id, policy.pack.audit_rate)
    )
    return work.add(case)


def announce(work: Work, case: Case, actor: str, covers: Sequence[Sealed] = ()) -> None:
    revision = store_revision(work, case, Cause.OPENED, actor)
    start_clock(work, case)
    facts = {"policy": case.policy_revision_id, "priority": case.priority, "risk": case.risk}
    work.record(case, "review_case.opened", actor, [revision, *covers], **facts)


def open_notice(
    work: Work, domain: str, case_type: CaseType, statement: str, *, key: str, reason: str, source: str = "ReviewHub"
) -> Case:
    """A case about ReviewHub's own state, for a person. The caller makes sure that no open case has the key."""
    case = new_case(
        work,
        work.next_id(Case),
        domain,
        Terms().needing_a_person(reason),
        sent_to=domain,
        case_type=case_type,
        statement=statement,
        source=source,
        merge_key=key,
        priority=Priority.P1,
    )
    announce(work, case, SYSTEM)
    adjourn(case)
    send_to_person(work, case, WaitReason.HARD_GATE)
    return case


def open_notice_once(work: Work, domain: str, case_type: CaseType, statement: str, *, key: str, reason: str) -> None:
    if not Case.objects.filter(merge_key=key, closed_at=None).exists():
        open_notice(work, domain, case_type, statement, key=key, reason=reason)
