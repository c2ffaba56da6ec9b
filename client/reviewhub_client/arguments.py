"""A function's arguments as JSON and back, by their annotations. One that would not come back equal is refused."""

import inspect
import json
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from reviewhub_client.asking import same
from reviewhub_client.errors import NotJson
from reviewhub_client.grants import Unusable


class Parameter:
    def __init__(self, function: Callable[..., Any], declared: inspect.Parameter) -> None:
        self.function, self.declared = function, declared

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        """Built at the first call, when the names that an annotation uses exist."""
        declared, hint = self.declared, Any
        if declared.annotation is not declared.empty:
            alone = SimpleNamespace(__annotations__={"hint": declared.annotation})
            names = getattr(inspect.unwrap(self.function), "__globals__", {})
            try:
                hint = get_type_hints(alone, names, include_extras=True)["hint"]
            except NameError:  # Imported only for type checkers.
                hint = Any
        whole = {declared.VAR_POSITIONAL: tuple[hint, ...], declared.VAR_KEYWORD: dict[str, hint]}  # type: ignore[valid-type]
        try:
            return TypeAdapter(whole.get(declared.kind, hint))  # type: ignore[call-overload]
        except PydanticUserError:
            return TypeAdapter(Any)

    def load(self, sent: Any) -> Any:
        return self._adapter.validate_json(json.dumps(sent, allow_nan=False), strict=True)

    def dump(self, value: Any) -> Any:
        try:
            if not isinstance(value, Collection) and hasattr(value, "__next__"):
                raise ValueError("reading it would use it up")
            sent = self._adapter.dump_python(value, mode="json", by_alias=True, round_trip=True, warnings=False)
            if isinstance(value, set | frozenset):
                sent = sorted(sent, key=json.dumps)  # The order of a set differs from one process to the next.
            if self.load(sent) == value:
                return sent
        except (TypeError, ValueError):
            pass
        name = self.declared.name
        raise NotJson(
            f"The argument {name} of {self.function.__name__}, a {type(value).__name__}, does not come back the same "
            f"from JSON. Give it an annotation that fits, or keep it from reviewers with leave_out=[{name!r}]."
        )


class Arguments:
    def __init__(self, function: Callable[..., Any], leave_out: Collection[str]) -> None:
        self.signature = inspect.signature(function)
        names = list(self.signature.parameters)
        if unknown := [name for name in leave_out if name not in names]:
            raise TypeError(f"leave_out: {function.__name__} has no parameter named {unknown[0]}.")
        self.left_out = {*leave_out, *(name for name in names[:1] if name in ("self", "cls"))}
        self._sent = {
            name: Parameter(function, declared)
            for name, declared in self.signature.parameters.items()
            if name not in self.left_out
        }

    def by_name(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return bound.arguments

    def dump(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Defaults are sent too, so that a reviewer sees all of the call; but not a marker such as `object()`."""
        params = {}
        for name, parameter in self._sent.items():
            try:
                params[name] = parameter.dump(given[name])
            except NotJson:
                if given[name] is not parameter.declared.default:
                    raise
        return params

    def load(self, params: Mapping[str, Any], given: Mapping[str, Any]) -> inspect.BoundArguments:
        """The caller's own object is passed on where it is, even now, what was approved."""
        values = {name: value for name, value in given.items() if name in self.left_out}
        for name, sent in params.items():
            if name not in self._sent:
                raise Unusable(f"there is no argument named {name}.")
            try:
                values[name] = given[name] if self._is_unchanged(name, sent, given) else self._sent[name].load(sent)
            except ValidationError as error:
                raise Unusable(f"{name}: {error.errors()[0]['msg']}.") from None
        if missing := self.missing_from(values, self._sent):
            raise Unusable(f"the argument {missing} is missing.")
        bound = inspect.BoundArguments(self.signature, values)
        bound.apply_defaults()
        return bound

    def missing_from(self, values: Mapping[str, Any], among: Collection[str]) -> str | None:
        for name, declared in self.signature.parameters.items():
            gathers = declared.kind in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD)
            if name in among and name not in values and declared.default is declared.empty and not gathers:
                return name
        return None

    def _is_unchanged(self, name: str, sent: Any, given: Mapping[str, Any]) -> bool:
        try:
            return name in given and same(self._sent[name].dump(given[name]), sent)
        except NotJson:
            return False
