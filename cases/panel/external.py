"""Seats held by `agent` accounts, which fetch their briefs and post their reviews."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import F

from cases.models import Call, Case
from cases.panel.convening import is_obstructed
from cases.panel.lane import settle
from cases.panel.seats import Bench
from cases.panel.sitting import Sitting, load_sittings
from cases.vocabulary import IN_SESSION, id_of
from cases.work import Work, writing
from policies.access import Access
from policies.roles import Ability
from reviewers.exchange import Answer, Brief, Review
from reviewers.registry import roster, spec_at
from reviewers.standing.admitting import admit, refuse_if_shut_out
from reviewhub.core.errors import Conflict, Forbidden, NotFound
from reviewhub.core.races import retried

MOST_SEATS = 50


@dataclass(frozen=True)
class Seat:
    number: int
    deadline: datetime
    brief: Brief


def _require_agent(access: Access) -> None:
    if not access.can_anywhere(Ability.SIT):
        raise Forbidden(f"{access.name} may not {Ability.SIT.wording}.")


def _is_held_by(access: Access, call: Call) -> bool:
    return call.seat >= 0 and spec_at(call.version).account == access.name and access.can(Ability.SIT, call.domain_id)


def _is_live(work: Work, case: Case, call: Call) -> bool:
    in_session = case.status in IN_SESSION and call.revision == case.revision and not case.is_expired(work.now)
    in_time = call.state == Call.State.PENDING and call.due_at is not None and call.due_at > work.now
    today = Bench.of(work).current(case, call.version) if in_session and in_time else None
    return (
        today is not None
        and today.can_answer_for(call.version, spec_at(call.version))
        and not is_obstructed(work, case)
    )


def open_seats(access: Access) -> list[Seat]:
    _require_agent(access)
    work = Work()
    names = [candidate.spec.id for candidate in roster() if candidate.spec.account == access.name]
    waiting = Call.objects.filter(access.within(Ability.SIT), queue__in=names, due_at__gt=work.now)
    waiting = waiting.filter(case__status__in=IN_SESSION, revision=F("case__revision"))
    calls = list(waiting.select_related("case").order_by("rank", "id")[:MOST_SEATS])
    work.cases.update((call.case_id, call.case) for call in calls)
    load_sittings(work, [call.case for call in calls])
    return [
        Seat(call.seat, call.due_at, Sitting(work, call.case).brief(call.role, call.version, call.round))
        for call in calls
        if call.due_at and _is_held_by(access, call) and _is_live(work, call.case, call)
    ]


@retried
def post_review(access: Access, label: str, review: Review, **which: int | None) -> Call:
    """`which` may name the revision, round and seat that it answers, so that a late review fills no later seat."""
    _require_agent(access)
    with writing() as work:
        cases = [case for case in work.lock([id_of(label) or 0]) if not case.quarantine_id]
        load_sittings(work, cases)
        own = [call for case in cases for call in work.of(case, Call) if _is_held_by(access, call)]
        if not own:
            raise NotFound(f"You hold no seat on a case {label[:40]}.")
        refuse_if_shut_out(access, cases[0].domain_id)
        meant = [call for call in own if all(value in (None, getattr(call, key)) for key, value in which.items())]
        live = [call for call in meant if _is_live(work, cases[0], call)]
        if not live:
            sent = (review.verdict, review.confidence)
            if repeat := next((call for call in reversed(meant) if (call.verdict, call.confidence) == sent), None):
                return repeat
            raise Conflict(
                "That seat is closed: it was answered, its deadline passed, or the case moved on.", code="no_seat"
            )
        if len(live) > 1:
            raise Conflict("You hold more than one seat on this case. Say which in `seat`.", code="which_seat")
        if any(call.revision < live[0].revision and not call.is_review for call in meant):
            detail = "The case has changed since you were first seated. Fetch the brief again and send its `revision`."
            raise Conflict(detail, code="stale_revision")
        admit(access, cases[0].domain_id)
        settle(work, [(live[0], Answer(review))])
    return live[0]
