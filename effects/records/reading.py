"""Records as one account may see them, now or at an earlier moment."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Literal

from django.db.models import ExpressionWrapper, OuterRef, Q, QuerySet, Subquery
from django.db.models.fields import BooleanField
from pydantic import BeforeValidator, Field

from cases.models import Case, Decision
from cases.visibility import View, view_of
from cases.vocabulary import ENDED
from effects.records.following import catch_up
from effects.records.lifecycle import HELD_TRUE, State, Status, id_of_record, state_of
from effects.records.models import Record, RecordCase, RecordVersion
from effects.records.visibility import may_read_held, quarantined, within_reach
from policies.access import Access
from policies.records import plain
from policies.roles import Ability
from reviewhub.core import rows
from reviewhub.core.errors import NotFound
from reviewhub.core.shapes import Moment, Name, Shape

MOST_WORDS = 10
MOST_OPEN = 20


def _end_of_day(value: Any) -> Any:
    try:
        return datetime.combine(date.fromisoformat(value), time.max, UTC)
    except (TypeError, ValueError):
        return value


AsOf = Annotated[Moment, BeforeValidator(_end_of_day)]


class When(Shape):
    as_of: AsOf | None = Field(None, description="A time, or a date, which stands for the end of that day in UTC.")


class Search(When):
    domain: Name = ""
    status: Status | Literal["held", "all", "quarantined"] = Field(
        "held", description="`held` is asserted or disputed. Only `quarantined` lists quarantined records."
    )
    subject: Name = ""
    q: Name = Field("", description="Words that must all occur, or a record's id.")

    @property
    def words(self) -> list[str]:
        return [] if id_of_record(self.q) else plain(self.q).split()[:MOST_WORDS]


def read_for(access: Access, search: Search) -> QuerySet[Record] | None:
    """The records whose text a search must read, which it does a stretch at a time. None if an index serves it."""
    wider = {"q": "", "as_of": None} | ({"status": "all"} if search.as_of else {})
    return search_records(access, search.model_copy(update=wider)) if search.words else None


def search_records(access: Access, search: Search) -> QuerySet[Record]:
    found = within_reach(access, by_wording=bool(search.q or search.subject))
    if search.status == "quarantined":
        found = found.filter(quarantined() & may_read_held(access))
    else:
        found = found.exclude(quarantined())
    found = found.filter(**{name: value for name in ("domain", "subject") if (value := getattr(search, name))})
    if number := id_of_record(search.q):
        found = found.filter(id=number)
    found = found.filter(*(Q(text__contains=word) for word in search.words))
    statuses = {"held": HELD_TRUE, "all": (), "quarantined": ()}.get(search.status, (search.status,))
    if not search.as_of and search.status == "held":
        return found.filter(held_in=search.domain) if search.domain else found.filter(held_in__isnull=False)
    if not search.as_of:
        return found.filter(status__in=statuses) if statuses else found
    # Ids follow the clock but for transactions that overlap, which the newest few of that time cover.
    then = Record.objects.filter(created_at__lte=search.as_of)
    found = found.filter(id__lte=max(then.order_by("-created_at").values_list("id", flat=True)[:1000], default=0))
    latest = RecordVersion.objects.filter(record_id=OuterRef("id"), at__lte=search.as_of).order_by("-number")
    return found.alias(then=Subquery(latest.values("status")[:1])).filter(then__in=statuses or list(Status))


@dataclass(frozen=True)
class Seen:
    record: Record
    state: State
    versions: list[RecordVersion]  # Up to the moment asked for, and emptied of what the account may not read.
    is_quarantined: bool = False
    status_only: bool = False


def _without_content(version: RecordVersion) -> RecordVersion:
    emptied = copy(version)
    emptied.wording, emptied.reason, emptied.qualifications = {}, "", []
    return emptied


def see_all(access: Access, records: Sequence[Record], as_of: datetime | None = None) -> list[Seen]:
    """In two queries, however many. `records` come from `search_records`."""
    versions = rows.fetch(RecordVersion, "record_id", [record.id for record in records])
    held = Case.objects.filter(id__in={version.case_id for version in versions}, quarantine__isnull=False)
    hidden = {case.id for case in held if view_of(access, case) != View.FULL}
    published = {(version.record_id, version.case_id) for version in versions if version.status == Status.ASSERTED}
    by_record = defaultdict(list)
    for version in sorted(versions, key=lambda version: version.number):
        # A wording that was never asserted is for its author and for the domain's people.
        is_open = version.asked_by == access.name or (version.record_id, version.case_id) in published
        private = version.wording and not is_open and not access.can(Ability.READ, version.domain_id)
        if as_of is None or version.at <= as_of:
            by_record[version.record_id].append(
                _without_content(version) if private or version.case_id in hidden else version
            )
    return [Seen(record, state_of(by_record[record.id]), by_record[record.id]) for record in records]


def find_record(access: Access, label: str, as_of: datetime | None = None) -> Seen:
    """Its `state.version` is 0 if it did not exist yet."""
    flags = {"held": quarantined(), "readable": may_read_held(access)}
    found = within_reach(access).filter(id=id_of_record(label) or 0)
    found = found.annotate(**{name: ExpressionWrapper(test, BooleanField()) for name, test in flags.items()})
    record: Any = found.first()
    if record and (record.case_id or record.due_at):
        catch_up(record.id, record.case_id)
        record = found.first()
    if record is None or (record.held and not record.readable and record.author != access.name):
        raise NotFound(f"There is no record {label[:40]} that you may see.")
    if record.held and not record.readable:
        return Seen(record, State(case_id=record.origin_id), [], is_quarantined=True, status_only=True)
    (seen,) = see_all(access, [record], as_of)
    return Seen(record, seen.state, seen.versions, is_quarantined=record.held)


@dataclass(frozen=True)
class Entry:
    """A version, with why it was made."""

    version: RecordVersion
    decision: Decision | None
    may_open_case: bool

    @property
    def reason(self) -> str:
        """The decider's, which is for those who see the case."""
        return self.decision.reason if self.decision and self.may_open_case else ""


def history_of(access: Access, seen: Seen) -> list[Entry]:
    case_ids = {version.case_id for version in seen.versions}
    opens = {case.id: view_of(access, case) >= View.SENDER for case in rows.fetch(Case, "id", case_ids)}
    decisions = {(row.case_id, row.version): row for row in rows.fetch(Decision, "case_id", case_ids)}
    return [
        Entry(version, decisions.get((version.case_id, version.decision_version or 0)), opens[version.case_id])
        for version in seen.versions
    ]


def open_cases_about(access: Access, record: Record) -> list[Case]:
    linked = RecordCase.objects.filter(record=record).values("case_id")
    undecided = Case.objects.filter(id__in=linked).exclude(status__in=ENDED).order_by("id")[:MOST_OPEN]
    return [case for case in undecided if view_of(access, case) >= View.SENDER]
