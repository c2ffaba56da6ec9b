"""Keeps the roll-ups up to date by following the events, so that no write to a case does anything for them.

A case that has a new event is counted afresh and only the difference is added, so counting it twice does no harm.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db import transaction
from django.db.models import Count, Sum

from cases.models import Call, Case, Decision, TrailStep
from cases.models.case import SET_ASIDE
from cases.models.trail import events_in
from cases.vocabulary import ACTIVE, PARKED, Decider, Status
from reviewhub.core import rows
from reviewhub.core.races import retried
from reviewhub.metrics import worth
from reviewhub.metrics.attention import OPEN_STORM
from reviewhub.metrics.following import Place, end_of
from reviewhub.metrics.measures import State, amounts_of, totals_of
from reviewhub.metrics.models import Bookmark, CaseFigures, Tally
from reviewhub.metrics.periods import EVER, PERIODS

EVERY_SECONDS = 5
AT_ONCE = 2000
MOST_DOLLARS = 1e9  # So that no price, however absurd, overflows its column.
FINEST = min(period.step for period in PERIODS.values())
COPIED = ("domain_id", "priority", "agreement", "stop_reason", "outcome", "opened_at", "closed_at")
READ = ("id", "status", "due_at", "escalations", "decision_version", "quarantine_id", *COPIED)

# By domain and the start of the finest step, or None for what is open now.
Differences = dict[tuple[str, int | None], Counter[str]]


def _state_of(case: dict[str, Any], decider: str | None) -> State:
    if case["quarantine_id"]:
        return State.HIDDEN
    if not case["closed_at"]:
        if case["status"] == Status.WAITING_HUMAN:
            return State.WITH_PEOPLE
        return State.PARKED if case["status"] in PARKED else State.WITH_PANEL
    if case["status"] == Status.CANCELLED:
        return State.CANCELLED
    return State.DECIDED_BY_PEOPLE if decider == Decider.PEOPLE else State.DECIDED_ALONE


def _read_cases(case_ids: Collection[int], missed: dict[int, datetime]) -> dict[int, dict[str, Any]]:
    found = Case.objects.filter(id__in=case_ids, replica_of=None).annotate(watched=SET_ASIDE | OPEN_STORM)
    cases = list(found.values(*READ, *worth.READ, "watched"))
    decisions = Decision.objects.filter(case_id__in=case_ids).values_list("case_id", "version", "decider", "outcome")
    deciders, outcomes = {}, defaultdict(set)
    for case_id, version, decider, outcome in decisions:
        deciders[case_id, version] = decider
        outcomes[case_id].add(outcome)
    worths = worth.worth_of(cases, outcomes)
    made = Call.objects.filter(case_id__in=case_ids, state__in=(Call.State.ANSWERED, Call.State.FAILED))
    spent = {row[0]: row[1:] for row in made.values_list("case_id").annotate(Count("id"), Sum("cost"))}
    columns = {}
    for case in cases:
        opened_at, closed_at, due_at = case["opened_at"], case["closed_at"], case["due_at"]
        calls, cost = spent.get(case["id"], (0, 0.0))
        # With the timers down, a case can be closed late and never be escalated.
        closed_late = due_at if due_at and closed_at and due_at < closed_at else None
        columns[case["id"]] = {name: case[name] for name in COPIED} | {
            "state": _state_of(case, deciders.get((case["id"], case["decision_version"]))),
            "escalated": case["escalations"] > 0,
            "calls": calls,
            "microdollars": round(min(cost, MOST_DOLLARS) * 1e6),
            "missed_at": missed.get(case["id"], closed_late),
            "open_since": None if closed_at else opened_at,
            "due_at": due_at if case["status"] in ACTIVE else None,
            "watched_since": opened_at if case["watched"] else None,
            **worths.get(case["id"], {}),
        }
    return columns


def _note(differences: Differences, figures: CaseFigures, sign: int) -> None:
    for moment, amounts in groupby(amounts_of(figures), itemgetter(0)):
        sums = differences[figures.domain_id, None if moment is None else int(moment.timestamp()) // FINEST * FINEST]
        for _, name, amount in amounts:
            sums[name] += sign * amount


def _add_to_tallies(differences: Differences, gains: dict[str, Counter[str]]) -> None:
    changes: dict[tuple[str, int, int], Counter[str]] = defaultdict(Counter)
    changes.update({(domain, EVER, 0): gained for domain, gained in gains.items()})
    for (domain, start), amounts in differences.items():
        places = [(0, 0)] if start is None else [(p.step, start // p.step * p.step) for p in PERIODS.values()]
        for place in places:
            changes[domain, *place].update(amounts)
    keys = {"/".join(map(str, place)): place for place in changes}
    stored = {tally.id: tally for tally in rows.fetch(Tally, "id", keys)}
    new = [Tally(id=key, domain_id=at[0], step=at[1], start=at[2]) for key, at in keys.items() if key not in stored]
    for tally in (*stored.values(), *new):
        sums = changes[keys[tally.id]]
        sums.update(tally.sums)
        tally.sums = {name: amount for name, amount in sums.items() if amount}
    rows.update(list(stored.values()))
    rows.insert(new)


def _missed_at(steps: list[tuple[Any, ...]]) -> dict[int, datetime]:
    """When each case first missed its SLA."""
    escalations = [step_id for step_id, _, kinds, _ in steps if "review_case.escalated" in kinds]
    latest_first = events_in(TrailStep.objects.filter(id__in=escalations).order_by("-id"))
    return {event.case_id: event.at for event in latest_first if event.data.get("missed_sla")}


def _count(steps: list[tuple[Any, ...]]) -> None:
    """`steps` are (id, case, kinds, number)."""
    missed = _missed_at(steps)
    reached = {case_id: number + len(kinds) - 1 for _, case_id, kinds, number in steps}
    case_ids = set(reached)
    if len(steps) >= AT_ONCE:
        # When behind, a case that has moved on since is counted once, at its last event.
        lengths = Case.objects.filter(id__in=case_ids).values_list("id", "trail_length")
        case_ids = {case_id for case_id, length in lengths if length <= reached[case_id] or case_id in missed}
    stored = {figures.case_id: figures for figures in rows.fetch(CaseFigures, "case_id", case_ids)}
    missed |= {case_id: figures.missed_at for case_id, figures in stored.items() if figures.missed_at}
    differences: Differences = defaultdict(Counter)
    gains: dict[str, Counter[str]] = defaultdict(Counter)
    new = []
    for case_id, columns in _read_cases(case_ids, missed).items():
        before: Counter[str] | None = Counter()
        if figures := stored.get(case_id):
            before = None if figures.state == State.HIDDEN else totals_of(figures)
            _note(differences, figures, -1)
            figures.__dict__.update(columns)
        else:
            new.append(figures := CaseFigures(case_id=case_id, **columns))
        _note(differences, figures, +1)
        if before is not None:  # Coming out of quarantine is no gain.
            gains[figures.domain_id].update(totals_of(figures) - before)
    rows.update(list(stored.values()))
    rows.insert(new)
    _add_to_tallies(differences, gains)


def uncounted_since() -> datetime | None:
    """When the oldest event that the figures lack happened."""
    read = Bookmark.objects.values_list("step_id", flat=True).first() or 0
    return TrailStep.objects.filter(id__gt=read).order_by("id").values_list("at", flat=True).first()


@retried
def count_new_events() -> bool:
    known, _ = Bookmark.objects.get_or_create(id=1)
    if not Place.load(known.step_id, known.gaps).is_behind(end_of(TrailStep)):
        return False
    with transaction.atomic():
        bookmark = Bookmark.objects.select_for_update(skip_locked=True).first()
        if bookmark is None:  # Another worker is counting.
            return False
        place = Place.load(bookmark.step_id, bookmark.gaps)
        if steps := place.read_on(TrailStep, AT_ONCE, "case_id", "kinds", "number"):
            _count(steps)
        bookmark.step_id, bookmark.gaps = place.after, place.document()["gaps"]
        bookmark.save()
    return len(steps) >= AT_ONCE
