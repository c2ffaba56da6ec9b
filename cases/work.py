"""One transaction over any number of cases, read and written with a fixed number of statements."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from django.db import transaction
from django.utils import timezone

from cases.models import Call, Case, DailyLoad, TrailStep
from cases.models.trail import EVENTS_A_STEP
from cases.trail import LINK_LENGTH, link_of
from cases.vocabulary import Status
from policies.domains import policy_at
from policies.models import Domain
from policies.policy import Policy
from reviewhub.core import rows
from reviewhub.core.rows import Row
from reviewhub.core.seals import Sealed
from reviewhub.core.wake import wake

R = TypeVar("R", bound=Row)

event_log = logging.getLogger("cases.events")


class Work:
    """Rows read through it are written back if they changed. A case's rows change only while the case is locked."""

    def __init__(self) -> None:
        self.now = timezone.now()
        self.cases: dict[int, Case] = {}
        self.shared: dict[str, Any] = {}  # What a step works out once for all of its cases.
        self.after_writing: list[Callable[[], object]] = []
        self._read: dict[type[Row], dict[Any, Any]] = defaultdict(dict)
        self._new: dict[type[Row], list[Any]] = defaultdict(list)
        self._steps: dict[int, tuple[Case, list[TrailStep]]] = {}
        self._ids: dict[type[Row], list[int]] = defaultdict(list)
        self._groups: dict[type[Row], dict[str, dict[Any, list[Any]]]] = defaultdict(dict)

    def lock(self, case_ids: Collection[int]) -> list[Case]:
        self.load(Case, "id", case_ids, lock=True)
        self.now = timezone.now()  # Waiting for a lock must not let a decision predate the one that it waited for.
        found = [case for case_id in dict.fromkeys(case_ids) for case in self.all(Case, "id", case_id)]
        self.cases.update((case.id, case) for case in found)
        return found

    def load(self, model: type[Row], column: str, values: Iterable[Any], *, lock: bool = False) -> None:
        """Read ahead for a whole batch, so that `all` asks the database nothing."""
        groups = self._groups[model].setdefault(column, {})
        missing: dict[Any, list[Any]] = {value: [] for value in values if value not in groups}
        if not missing:
            return
        known = self._read[model]
        for row in rows.fetch(model, column, missing, lock=lock):
            missing[row.__dict__[column]].append(known.setdefault(row.pk, row))
        for row in self._new.get(model, ()):
            if row.__dict__[column] in missing:
                missing[row.__dict__[column]].append(row)
        groups.update(missing)

    def all(self, model: type[R], column: str, value: Any) -> list[R]:
        self.load(model, column, (value,))
        return self._groups[model][column][value]

    def expect_none(self, case: Case, model: type[Row]) -> None:
        """Spare the query for rows that the case cannot have yet."""
        self._groups[model].setdefault("case_id", {}).setdefault(case.id, [])

    def of(self, case: Case, model: type[R]) -> list[R]:
        return self.all(model, "case_id", case.id)

    def load_of(self, cases: Iterable[Case], *models: type[Row]) -> None:
        case_ids = [case.id for case in cases]
        for model in models:
            self.load(model, "case_id", case_ids)

    def reserve_ids(self, model: type[Row], count: int) -> None:
        """Ahead of a batch, so that `next_id` asks the database nothing."""
        self._ids[model][:0] = reversed(rows.allocate_ids(model, count))

    def next_id(self, model: type[Row]) -> int:
        if not self._ids[model]:
            self.reserve_ids(model, 1)
        return self._ids[model].pop()

    def add(self, row: R) -> R:
        self._new[type(row)].append(row)
        for column, groups in self._groups[type(row)].items():
            if (group := groups.get(row.__dict__[column])) is not None:
                group.append(row)
        if isinstance(row, Case):
            self.cases[row.id] = row
        return row

    def remove(self, row: Row) -> None:
        model = type(row)
        for column, groups in self._groups[model].items():
            if row in (group := groups.get(row.__dict__[column], [])):
                group.remove(row)
        if row._state.adding:
            self._new[model].remove(row)
        else:
            model._default_manager.filter(pk=self._read[model].pop(row.pk).pk).delete()

    def domain(self, name: str) -> Domain:
        return self.all(Domain, "id", name)[0]

    def policy_today(self, domain: str) -> Policy:
        return policy_at(self.domain(domain).revision_id)

    def lock_loads(self, domains: Iterable[str]) -> list[DailyLoad]:
        keys = sorted({f"{domain}/{self.now.date()}" for domain in domains})
        self.load(DailyLoad, "id", keys, lock=True)
        return [next(iter(self.all(DailyLoad, "id", key)), None) or self.add(DailyLoad(id=key)) for key in keys]

    def record(self, case: Case, kind: str, actor: str, covers: Sequence[Sealed] = (), **data: Any) -> None:
        """Add to the case's trail. `covers` are rows that must never change after this."""
        case.trail_length += 1
        case.updated_at = self.now
        _, steps = self._steps.setdefault(case.id, (case, []))
        if not steps or (steps[-1].actor, steps[-1].at) != (actor, self.now) or len(steps[-1].kinds) == EVENTS_A_STEP:
            steps.append(self.add(TrailStep(case_id=case.id, number=case.trail_length, actor=actor, at=self.now)))
        step = steps[-1]
        step.kinds.append(kind)
        step.data.append(data)
        for row in covers:
            step.seals += row.seal()
        if event_log.isEnabledFor(logging.INFO):
            transaction.on_commit(partial(event_log.info, kind, extra={"case_id": case.id, "actor": actor}))

    def flush(self) -> None:
        for case, steps in self._steps.values():
            for step in steps:
                case.trail_head = link_of(case.trail_head, step)
                step.link = case.trail_head[:LINK_LENGTH]
        cases = self.cases.values()
        for case in cases:
            case.timer_at = case.next_timer()
        rows.write((list(read.values()) for read in self._read.values()), self._new.values())
        for follow_up in self.after_writing:
            follow_up()
        if any(not call.lease for call in self._new.get(Call, ())) or any(case.status == Status.OPEN for case in cases):
            wake("panel")
        if any(case.outbox_at for case in cases):
            wake("effects")
        if any(case.timer_at and case.timer_at <= self.now for case in cases):
            wake("timers")


@contextmanager
def writing() -> Iterator[Work]:
    with transaction.atomic():
        work = Work()
        yield work
        work.flush()
    # These point back at it, and would leave the whole batch to the garbage collector.
    work.shared.clear()
    work.after_writing.clear()
