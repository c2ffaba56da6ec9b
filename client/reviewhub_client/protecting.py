"""`requires_approval`: a function that runs only under a grant."""

import inspect
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from functools import partial, wraps
from typing import Any

from reviewhub_client.arguments import Arguments
from reviewhub_client.asking import Call, Options, PerCall, ask, for_call
from reviewhub_client.cases import get_case
from reviewhub_client.errors import Rejected
from reviewhub_client.grants import Grant, deadline_after, failure_of, report, require_target, until_granted
from reviewhub_client.shapes import Case, Effect
from reviewhub_client.steps import Steps
from reviewhub_client.transport import Server

Granting = Steps[Grant[inspect.BoundArguments]]


class Protected:
    def __init__(
        self,
        server: Server,
        function: Callable[..., Any],
        *,
        action: str | None,
        key: PerCall[str] | None,
        editable: bool,
        leave_out: Collection[str],
        describe_result: Callable[[Any], str] | None,
        options: Options,
    ) -> None:
        if isinstance(function, classmethod | staticmethod):
            raise TypeError(f"Put @{type(function).__name__} above requires_approval, not below it.")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{function.__name__} is a generator, which would run after its result was reported.")
        self.server, self.function, self.action = server, function, action or function.__name__
        self.key, self.editable, self.describe_result, self.options = key, editable, describe_result, options
        self.arguments = Arguments(function, leave_out)
        self.is_async = inspect.iscoroutinefunction(function)

    def wrapper(self) -> Callable[..., Any]:
        """A real function with the same signature, so that it can be a method, or a framework's tool."""

        def blocking(*args: Any, **kwargs: Any) -> Any:
            return self._run(self._request(args, kwargs))

        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            return await self._run_awaiting(self._request(args, kwargs))

        wrapper = wraps(self.function)(awaiting if self.is_async else blocking)
        wrapper.__dict__["_reviewhub_protected"] = self
        return wrapper

    def resume(self, case_id: str, instance: tuple[Any, ...], left_out: dict[str, Any]) -> Any:
        given = dict(zip(self.arguments.signature.parameters, instance, strict=False)) | left_out
        if extra := sorted(given.keys() - self.arguments.left_out):
            raise TypeError(f"{extra[0]} is taken from the case. Pass only the arguments that were left out.")
        if missing := self.arguments.missing_from(given, self.arguments.left_out):
            raise TypeError(f"Pass {missing}, which the case does not hold.")
        return (self._run_awaiting if self.is_async else self._run)(self._take_up(case_id, given))

    def _request(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Granting:
        given = self.arguments.by_name(args, kwargs)
        key = None if self.key is None else [str(for_call(self.key, given))]
        case = yield from ask(Call(self.action, self.arguments.dump(given), key, self.editable), self.options, given)
        return (yield from self._until_granted(case, given))

    def _take_up(self, case_id: str, given: Mapping[str, Any]) -> Granting:
        case = yield from get_case(case_id)
        if case.status != "QUARANTINED" and all(effect.action != self.action for effect in case.effects):
            raise Rejected(self.action, case, "That case holds no such call.")
        return (yield from self._until_granted(case, given))

    def _until_granted(self, case: Case, given: Mapping[str, Any]) -> Granting:
        return until_granted(self.action, case, deadline_after(self.options.get("wait")), partial(self._read, given))

    def _read(self, given: Mapping[str, Any], effect: Effect) -> inspect.BoundArguments:
        bound = self.arguments.load(effect.params, given)
        require_target(effect, self.options, bound.arguments)
        return bound

    def _report(self, grant: Grant[Any], result: Any) -> Steps[None]:
        detail = "Its result could not be described." if self.describe_result else ""
        with suppress(Exception):  # The call has run, so its caller must get the result.
            detail = str(self.describe_result(result)) if self.describe_result else ""
        return report(grant, detail=detail)

    # A call that is interrupted or cancelled may or may not have acted. It is not reported, and becomes `unknown`.
    def _run(self, granting: Granting) -> Any:
        run = self.server.blocking.run
        grant = run(granting)
        try:
            result = self.function(*grant.arguments.args, **grant.arguments.kwargs)
        except Exception as error:
            run(report(grant, failed=True, detail=failure_of(error)))
            raise
        if inspect.iscoroutine(result):  # An async function under a plain decorator has yet to run.
            return self._finish(grant, lambda: result)
        run(self._report(grant, result))
        return result

    async def _run_awaiting(self, granting: Granting) -> Any:
        grant = await self.server.awaiting.run(granting)
        return await self._finish(grant, partial(self.function, *grant.arguments.args, **grant.arguments.kwargs))

    async def _finish(self, grant: Grant[Any], call: Callable[[], Awaitable[Any]]) -> Any:
        run = self.server.awaiting.run
        try:
            result = await call()
        except Exception as error:
            await run(report(grant, failed=True, detail=failure_of(error)))
            raise
        await run(self._report(grant, result))
        return result
