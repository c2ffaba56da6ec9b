"""Long polls. They hold no thread and no connection, and trust only the database."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import update_wrapper
from typing import Any
from weakref import WeakKeyDictionary

from asgiref.sync import sync_to_async
from django.db import connection
from django.http import HttpRequest, HttpResponse

from cases.models import Case
from cases.vocabulary import Status
from effects.release import release_now
from policies.ruling import awaits_grant
from reviewhub.api.cases import WaitQuery
from reviewhub.api.routing import access_for, read_query
from reviewhub.casefile import CaseFile
from reviewhub.core.errors import Problem
from reviewhub.core.races import OUTAGE

POLL_SECONDS = 0.05
Seen = tuple[int, int]  # A case's id, and its state.
# Only rows that changed come back. SQLite gives up the GIL for each row, and would queue behind a page to regain it.
CHANGED = """
    SELECT CAST(seen.key AS bigint), CAST(seen.value AS bigint) FROM {members}(%s) seen
    LEFT JOIN {cases} stored ON stored.id = CAST(seen.key AS bigint)
    WHERE stored.id IS NULL
       OR 2 * stored.trail_length + CAST(stored.outbox_at IS NOT NULL AS integer) <> CAST(seen.value AS bigint)
"""


def _seen(case: Case) -> Seen:
    """The state is the trail's length, and whether the gate has yet to look."""
    return case.id, 2 * case.trail_length + (case.outbox_at is not None)


def _changed(seen: Iterable[Seen]) -> set[Seen]:
    members = "json_each" if connection.vendor == "sqlite" else "json_each_text"
    pairs = ",".join(f'"{case_id}":{state}' for case_id, state in seen)  # Callers may have seen one case at two states.
    with connection.cursor() as cursor:
        cursor.execute(CHANGED.format(members=members, cases=Case._meta.db_table), [f"{{{pairs}}}"])
        return set(cursor.fetchall())


class Watch:
    """One query serves every caller that waits on this event loop."""

    def __init__(self) -> None:
        self._waiting: dict[asyncio.Future[None], Seen] = {}
        self._poller: asyncio.Task[None] | None = None

    async def until_changed(self, seen: Seen) -> None:
        changed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting[changed] = seen
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        try:
            await changed
        finally:
            del self._waiting[changed]

    async def _poll(self) -> None:
        while self._waiting:
            await asyncio.sleep(POLL_SECONDS)
            asked = dict(self._waiting)
            with suppress(*OUTAGE):
                stale = await sync_to_async(_changed)(asked.values())
                for changed, seen in asked.items() if stale else ():
                    if seen in stale and not changed.done():
                        changed.set_result(None)


_watches: WeakKeyDictionary[asyncio.AbstractEventLoop, Watch] = WeakKeyDictionary()


def _still_waiting(request: HttpRequest, label: str) -> Seen | None:
    file = CaseFile.open(access_for(request), label)
    case = file.case
    if (
        case.status == Status.DECIDED
        and case.outbox_at
        and file.access.name in case.senders
        and awaits_grant(case.effects)
    ):
        # The lane would release it with its next batch, but this caller is ready to act now.
        file = CaseFile(file.access, release_now(case.id))
    return None if file.is_callers_turn else _seen(file.case)


def after_waiting(view: Callable[..., HttpResponse]) -> Callable[..., Any]:
    """The view answers in the end, so a refusal met while waiting is simply met again there."""

    async def wait_then_answer(request: HttpRequest, id: str) -> HttpResponse:
        with suppress(Problem, TimeoutError, *OUTAGE):
            if request.method == "GET" and (seconds := read_query(WaitQuery, request).wait):
                watch = _watches.setdefault(asyncio.get_running_loop(), Watch())
                async with asyncio.timeout(seconds):
                    while seen := await sync_to_async(_still_waiting)(request, id):
                        await watch.until_changed(seen)
        return await sync_to_async(view)(request, id=id)

    return update_wrapper(wait_then_answer, view, assigned=())
