"""CEL expressions, checked when they are loaded."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, Any

import cel
from pydantic import AfterValidator, BeforeValidator

from policies.functions import FUNCTIONS, SUPPLIED
from policies.signal import EffectRequest, SignalBody

TYPE_NAMES = {"string", "int", "uint", "double", "bool", "bytes", "list", "map", "null_type"}
FIELDS = {
    "signal": {*SignalBody.model_fields, "flagged"},
    "effect": set(EffectRequest.model_fields),
    "context": {"account", "source", "quarantined", "case"},
    "system": {"now", "state", "stopped"},
}
QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
MACROS = ("all", "exists", "exists_one", "existsOne", "map", "filter")


@lru_cache(maxsize=4096)
def program(source: str) -> cel.Program:
    return cel.compile(source)


def fields_read(sources: Iterable[str]) -> frozenset[str] | None:
    """The signal's fields that these expressions can read, or None if one uses it other than as `signal.field`."""
    uses = [use for source in sources for use in re.findall(r"\bsignal\b(?:\.(\w+)\b(?!\s*\())?", source)]
    return frozenset(uses) if all(uses) else None


def functions_called(sources: Iterable[str]) -> frozenset[str]:
    return frozenset(name for source in sources for name in program(source).functions() if name in SUPPLIED)


def scope(variables: dict[str, Any], functions: Iterable[str] = SUPPLIED) -> cel.Context:
    return cel.Context(variables, {name: SUPPLIED[name] for name in functions})


def _checked(*names: str) -> AfterValidator:
    """The library finds an unknown function or variable only when that branch runs, so both are looked for on load."""

    def check(source: str) -> str:
        try:
            compiled = program(source)
        except ValueError as error:
            raise ValueError(str(error).splitlines()[0]) from None
        for function in compiled.functions():
            if function.isidentifier() and function not in FUNCTIONS:
                raise ValueError(f"unknown function {function}()")
        packed = "".join(source.split())
        for variable in compiled.variables():
            bound = any(f".{macro}({variable}," in packed for macro in MACROS)
            if variable not in names and variable not in TYPE_NAMES and not bound:
                raise ValueError(f"unknown name {variable}; an expression here can use {', '.join(names)}")
        for variable, name in re.findall(r"(?<![.\w])(\w+)\.(\w+)\b(?!\s*\()", QUOTED.sub("", source)):
            if variable in names and name not in FIELDS[variable]:
                attribute = f"; an attribute is signal.attributes.{name}" if variable == "signal" else ""
                raise ValueError(f"{variable} has no field {name}{attribute}")
        return source

    return AfterValidator(check)


def _as_source(value: Any) -> Any:
    """YAML reads an unquoted `true` or `5` before CEL can."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


Expression = Annotated[str, BeforeValidator(_as_source), _checked("signal", "context", "system")]
EffectExpression = Annotated[str, BeforeValidator(_as_source), _checked("effect", "signal")]
