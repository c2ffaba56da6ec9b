"""Every row that a case's trail vouches for, and the check that none was altered."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import ExpressionWrapper, F, TextField

from cases.goals.models import GoalEntry
from cases.models import Call, Case, Decision, Event, Evidence, HumanDecision, Revision, Signal, TrailStep
from cases.models.trail import events_in
from cases.trail import faults_in, heads_of
from cases.work import Work
from effects.models import Attempt, Effect
from effects.records.keeping import faults_in_records
from effects.records.models import RecordVersion
from policies.models import PolicyDecision
from reviewhub.core import rows
from reviewhub.core.documents import canonical
from reviewhub.core.errors import Invalid
from reviewhub.core.keys import keyed
from reviewhub.core.seals import Sealed

SEALED: tuple[type[Sealed], ...] = (
    *(Signal, PolicyDecision, Evidence, Revision, Call),
    *(HumanDecision, Decision, Effect, Attempt, GoalEntry, RecordVersion),
)
AT_ONCE = 500
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)


def sealed_rows(work: Work, case: Case) -> list[Sealed]:
    """A call or an attempt is sealed when it finishes."""
    return [row for model in SEALED for row in work.of(case, model) if getattr(row, "finished_at", True)]


def _steps_of(work: Work, case_id: int) -> list[TrailStep]:
    return sorted(work.all(TrailStep, "case_id", case_id), key=attrgetter("number"))


def _faults_in_effects(events: Sequence[Event], effects: Sequence[Effect]) -> Iterator[str]:
    told = {
        event.data["key"]: status
        for event in events
        if (status := event.kind.removeprefix("effect.")) in Effect.Status.values
    }
    redeemed = {event.data["key"] for event in events if event.kind == "effect.redeemed"}
    for effect in effects:
        if effect.status != told.get(effect.key, effect.status if effect.is_live else None):
            yield f"the effect {effect.key} is {effect.status}, which its trail does not say"
        if effect.is_grant and bool(effect.redeemed_by) != (effect.key in redeemed):
            yield f"the grant {effect.key} and its trail differ on whether it was redeemed"


def _kinds_as_stored(cases: Sequence[Case]) -> dict[int, str]:
    """Searches match this text, so another spelling of the same JSON would hide an event from them."""
    steps = TrailStep.objects.filter(case__in=[case.id for case in cases])
    return dict(steps.values_list("id", ExpressionWrapper(F("kinds"), TextField())))


def _faults_of(cases: Sequence[Case], *, lock: bool = False) -> Iterator[tuple[Case, str]]:
    work = Work()
    work.load_of(cases, TrailStep, *SEALED)
    spelt = _kinds_as_stored(cases)
    for case in cases:
        steps = _steps_of(work, case.id)
        if any(spelt.get(step.id) != canonical(step.kinds).decode() for step in steps):
            yield case, "the names of its events were rewritten"
        for fault in (
            *faults_in(case, steps, sealed_rows(work, case)),
            *_faults_in_effects(events_in(steps), work.of(case, Effect)),
        ):
            yield case, fault
    yield from faults_in_records(work, cases, lock=lock)


def _faults_in_one(case_id: int) -> list[str]:
    """Read again under the case's lock, as a case that changed while it was first read only looks altered."""
    try:
        with transaction.atomic():
            return [fault for _, fault in _faults_of(Work().lock([case_id]), lock=True)]
    except UNREADABLE:
        return ["one of its rows cannot be read"]


def verify(case_ids: Sequence[int]) -> Iterator[tuple[int, str]]:
    for start in range(0, len(case_ids), AT_ONCE):
        chunk = case_ids[start : start + AT_ONCE]
        try:
            suspect = list(dict.fromkeys(case.id for case, _ in _faults_of(rows.fetch(Case, "id", chunk))))
        except UNREADABLE:
            suspect = list(chunk)
        for case_id in suspect:
            yield from ((case_id, fault) for fault in _faults_in_one(case_id))


def checkpoint() -> dict[str, Any]:
    """Each trail's length and head. Kept elsewhere, it shows a deleted case or tail, which the chain alone cannot."""
    heads = [
        list(row) for row in Case.objects.order_by("id").values_list("id", "trail_length", "trail_head").iterator()
    ]
    return {"format": 1, "heads": heads, "signature": keyed("checkpoint", canonical(heads))}


def verify_against(document: Any) -> Iterator[tuple[int, str]]:
    heads = document.get("heads") if isinstance(document, dict) else None
    if heads is None or document.get("signature") != keyed("checkpoint", canonical(heads)):
        raise Invalid("This is not a checkpoint of this installation, or it was altered.")
    for start in range(0, len(heads), AT_ONCE):
        chunk = heads[start : start + AT_ONCE]
        work = Work()
        work.load(TrailStep, "case_id", [case_id for case_id, _, _ in chunk])
        for case_id, length, head in chunk:
            if head not in heads_of(_steps_of(work, case_id)):
                yield case_id, f"it had {length} events at the checkpoint, and the last of them is gone"
