"""Each operation is written once, as a generator that yields requests and is sent their replies.

A transport carries the steps out, blocking or awaiting. `@operation` picks the one that its client has.
"""

from collections.abc import Callable, Coroutine, Generator, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Self, TypeAlias, TypeVar, overload
from urllib.parse import quote

if TYPE_CHECKING:
    from reviewhub_client.transport import Awaiting, Blocking

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T", "Blocking", "Awaiting")


@dataclass(frozen=True)
class Request:
    """Yielding one gives the reply's JSON, or raises `Problem` or `Unavailable`."""

    method: str
    path: str
    body: Any = None
    query: Mapping[str, Any] = field(default_factory=dict)  # Those that are None are left out.
    repeatable: bool = False  # Sending it twice does no more than sending it once. A GET always is.


@dataclass(frozen=True)
class Pause:
    seconds: float


Steps: TypeAlias = Generator[Request | Pause, Any, R]


def path(*parts: str) -> str:
    """An id stays one part of the address, whatever it holds."""
    return "/".join(quote(part, safe="").replace(".", "%2E") for part in parts)


class Namespace(Generic[T]):
    def __init__(self, transport: T) -> None:
        self._transport: T = transport


class operation(Generic[P, R]):
    """Makes a namespace's generator a plain method on `ReviewHub`, and a coroutine on `AsyncReviewHub`."""

    def __init__(self, steps: Callable[Concatenate[Any, P], Steps[R]]) -> None:
        self.steps = steps

    @overload
    def __get__(self, namespace: None, owner: Any) -> Self: ...
    @overload
    def __get__(self, namespace: "Namespace[Blocking]", owner: Any) -> Callable[P, R]: ...
    @overload
    def __get__(self, namespace: "Namespace[Awaiting]", owner: Any) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, namespace: Any, owner: Any) -> Any:
        if namespace is None:
            return self
        steps = self.steps.__get__(namespace)

        @wraps(steps)
        def method(*args: Any, **kwargs: Any) -> Any:
            return namespace._transport.run(steps(*args, **kwargs))

        return method
