"""Long polls. They hold no thread and no connection, and trust only the database."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from typing import Any
from weakref import WeakKeyDictionary

from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponse

from cases.models import Case
from reviewhub.api.cases import WaitQuery
from reviewhub.api.routing import access_for, read_query
from reviewhub.casefile import CaseFile
from reviewhub.core.errors import Problem
from reviewhub.core.races import OUTAGE

POLL_SECONDS = 0.1
State = tuple[int, bool]  # A trail's length, and whether the gate has yet to look.


def _states(case_ids: list[int]) -> dict[int, State]:
    found = Case.objects.filter(id__in=case_ids).values_list("id", "trail_length", "outbox_at")
    return {case_id: (length, outbox_at is not None) for case_id, length, outbox_at in found}


class Watch:
    """One query serves every caller that waits on this event loop."""

    def __init__(self) -> None:
        self._waiting: dict[asyncio.Future[None], tuple[int, State]] = {}
        self._poller: asyncio.Task[None] | None = None

    async def until_changed(self, case_id: int, state: State) -> None:
        changed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting[changed] = case_id, state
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
                states = await sync_to_async(_states)([case_id for case_id, _ in asked.values()])
                for changed, (case_id, state) in asked.items():
                    if states.get(case_id) != state and not changed.done():
                        changed.set_result(None)


_watches: WeakKeyDictionary[asyncio.AbstractEventLoop, Watch] = WeakKeyDictionary()


def _still_waiting(request: HttpRequest, label: str) -> tuple[int, State] | None:
    file = CaseFile.open(access_for(request), label)
    return None if file.is_callers_turn else (file.case.id, (file.case.trail_length, file.case.outbox_at is not None))


def after_waiting(view: Callable[..., HttpResponse]) -> Callable[..., Any]:
    """The view answers in the end, so a refusal met while waiting is simply met again there."""

    async def wait_then_answer(request: HttpRequest, id: str) -> HttpResponse:
        with suppress(Problem, TimeoutError, *OUTAGE):
            if request.method == "GET" and (seconds := read_query(WaitQuery, request).wait):
                watch = _watches.setdefault(asyncio.get_running_loop(), Watch())
                async with asyncio.timeout(seconds):
                    while seen := await sync_to_async(_still_waiting)(request, id):
                        await watch.until_changed(*seen)
        return await sync_to_async(view)(request, id=id)

    return update_wrapper(wait_then_answer, view, assigned=())
