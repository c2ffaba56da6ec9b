"""A case that may act only once another is approved, at the revision named."""

from collections.abc import Collection, Sequence

from django.db import connection
from django.db.models import F, QuerySet

from cases.batches import in_parts
from cases.lifecycle import set_disposition
from cases.models import Case, Dependency
from cases.people.acts import record_act, require_reason, require_sent
from cases.stewards import steward_of
from cases.visibility import View, find_case, lock_case, view_of
from cases.vocabulary import ACTING, APPROVING, ENDED, Disposition, id_of
from cases.work import Work, writing
from policies.access import Access
from policies.roles import Ability
from policies.signal import DependencyRequest
from policies.vocabulary import CaseType
from reviewhub.core import rows
from reviewhub.core.errors import Conflict, Invalid, NotFound
from reviewhub.core.races import retried

Needed = list[tuple[Case, int]]
GRAPH_LOCK = 0x52480001
AT_ONCE = 5000


def _as_stored(work: Work, case_ids: Collection[int]) -> dict[int, Case]:
    """Read once for a batch, and apart from the cases in hand, as these are not locked."""
    read: dict[int, Case] = work.shared.setdefault("depended on", {})
    read.update((other.id, other) for other in rows.fetch(Case, "id", {one for one in case_ids if one not in read}))
    return read


def _find(work: Work, access: Access, label: str) -> Case:
    case_id = id_of(label) or 0
    case = _as_stored(work, [case_id]).get(case_id)
    return case if case and view_of(access, case) != View.NONE else find_case(access, label)


def resolve(work: Work, access: Access, requests: Sequence[DependencyRequest]) -> Needed:
    try:
        found = [(_find(work, access, request.case_id), request.revision) for request in requests]
    except NotFound as missing:
        raise Invalid(f"depends_on: {missing.detail}", code="unknown_dependency", field="depends_on") from None
    for case, revision in found:
        if revision and revision > case.revision:
            raise Invalid(f"depends_on: {case.label} has no revision {revision}.", field="depends_on")
    # Work is revised until it is accepted, so with no revision named, 0 stands for whichever that is.
    return [(case, named or case.revision * (case.case_type != CaseType.WORK_ACCEPTANCE)) for case, named in found]


def refuse_cycles(case: Case, needed: Needed) -> None:
    if not needed:
        return
    if connection.vendor == "postgresql":  # Two changes that are each harmless may close a cycle together.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s::bigint)", [GRAPH_LOCK])
    reached: set[int] = set()
    frontier = {other.id for other, _ in needed}
    while frontier:
        if case.id in frontier:
            raise Conflict(f"{case.label} would depend on itself.", code="dependency_cycle", field="depends_on")
        reached |= frontier
        frontier = {link.on_id for link in rows.fetch(Dependency, "case_id", frontier)} - reached


def depend(work: Work, case: Case, needed: Needed, actor: str) -> None:
    if needed and not case.dependency_count:
        work.expect_none(case, Dependency)
    for other, revision in needed:
        if not any(link.on_id == other.id for link in work.of(case, Dependency)):
            work.add(Dependency(case_id=case.id, on_id=other.id, revision=revision, seen=0))
            case.dependency_count += 1
            work.record(case, "dependency.added", actor, on=other.label, revision=revision)
    if needed:
        judge(work, case)


def judge(work: Work, case: Case) -> bool:
    """Bring the case's disposition up to date, and say whether all that it depends on is approved."""
    links = work.of(case, Dependency) if case.dependency_count else []
    others = _as_stored(work, [link.on_id for link in links])
    waiting, broken = [], []
    for link in links:
        other = others.get(link.on_id) or work.cases[link.on_id]  # It may have been opened a moment ago.
        link.seen = None if case.status in ENDED else other.trail_length
        approved = other.outcome in APPROVING and not other.quarantine_id
        if link.revision and other.revision != link.revision:
            broken.append(f"{other.label} has changed since revision {link.revision}")
        elif (other.closed_at and not approved) or other.disposition == Disposition.DENIED:
            broken.append(f"{other.label} ended without its approval taking effect")
        elif not approved or other.attention:
            waiting.append(other.label)
    # An effect that needs an operator matters more, and an ended case waits for nothing.
    if case.status not in ENDED and case.attention.get("owner") != "operator":
        if broken:
            set_disposition(work, case, Disposition.UNKNOWN_RECONCILE, "; ".join(broken), "authority")
        elif waiting:
            set_disposition(work, case, Disposition.WAITING_DEPENDENCY, ", ".join(waiting))
        elif case.disposition != Disposition.DENIED:
            set_disposition(work, case, Disposition.NEUTRAL)
    return not waiting and not broken


def _follow(work: Work, case: Case) -> None:
    if judge(work, case) and case.status in ACTING:
        case.outbox_at = work.now
    if steward := steward_of(work, case):
        steward.dependencies_moved()


def moved_on() -> QuerySet[Dependency]:
    return Dependency.objects.filter(seen__isnull=False).exclude(seen=F("on__trail_length"))


def _follow_each(work: Work, cases: list[Case]) -> None:
    work.load_of(cases, Dependency)
    _as_stored(work, [link.on_id for case in cases for link in work.of(case, Dependency)])
    for case in cases:
        _follow(work, case)


@retried
def follow_dependencies() -> bool:
    case_ids = list(moved_on().values_list("case_id", flat=True)[:AT_ONCE])
    in_parts(sorted(set(case_ids)), _follow_each)
    return len(case_ids) == AT_ONCE


@retried
def set_dependencies(access: Access, label: str, requests: Sequence[DependencyRequest], reason: str) -> Case:
    """Replace the list. Dropping a dependency can let an effect run, so it takes an authority who is not its sender."""
    with writing() as work:
        case = lock_case(work, access, label, Ability.AUTHORISE)
        require_reason(reason)
        require_sent(case)
        if case.status in ENDED:
            raise Conflict(f"{case.label} has ended.", code="case_ended")
        if access.name in case.senders:
            raise Conflict("You sent this case, so another authority must change what it depends on.", code="own_case")
        needed = resolve(work, access, requests)
        refuse_cycles(case, needed)
        for link in list(work.of(case, Dependency)):
            work.remove(link)
        case.dependency_count = 0
        record_act(work, case, access, "DEPEND", reason, event="dependency.changed")
        depend(work, case, needed, access.name)
        _follow(work, case)
    return case
