"""A submission held against its goal's outcome spec, with no model."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import count, islice
from typing import Any

import orjson
from pydantic_core import SchemaError, SchemaValidator, core_schema

from cases.goals.gaps import Gap
from reviewhub.core.digests import digest
from reviewhub.core.documents import by_value
from reviewhub.core.shapes import dotted

MOST_DEFECTS = 20
MOST_STEPS = 200_000
ON = "outcome"


class TooMuchWork(Exception):
    pass


@lru_cache(maxsize=256)
def _matcher(pattern: str) -> SchemaValidator:
    """Any submitter may write a schema, so its patterns run on an engine that cannot backtrack."""
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))


def check_untrusted_schema(schema: Any) -> Any:
    """Returns it without `$schema`, which would put a part of it under another validator than ours."""
    if isinstance(schema, list):
        return [check_untrusted_schema(member) for member in schema]
    if not isinstance(schema, dict):
        return schema
    if "patternProperties" in schema:
        raise ValueError("patternProperties is not supported; use propertyNames with additionalProperties")
    if isinstance(pattern := schema.get("pattern"), str):
        try:
            _matcher(pattern)
        except SchemaError:
            raise ValueError(f"the pattern {pattern[:80]!r} may not look around or refer back") from None
    kept = {key: value for key, value in schema.items() if not (key == "$schema" and isinstance(value, str))}
    return {key: check_untrusted_schema(value) for key, value in kept.items()}


def _errors(schema: dict[str, Any], value: Any) -> list[Any]:
    from jsonschema import Draft202012Validator, ValidationError, validators
    from referencing import Registry

    steps = count()

    def pattern(validator: Any, wanted: str, instance: Any, _schema: Any) -> Iterator[Any]:
        if isinstance(instance, str) and not _matcher(wanted).isinstance_python(instance):
            yield ValidationError(f"{instance!r} does not match {wanted!r}")

    def unique(validator: Any, wanted: bool, instance: Any, _schema: Any) -> Iterator[Any]:
        """The library compares every pair of objects."""
        if wanted and isinstance(instance, list) and len({digest(by_value(one)) for one in instance}) < len(instance):
            yield ValidationError("its items are not unique")

    def counted(keyword: Any) -> Any:
        def check(*arguments: Any) -> Any:
            if next(steps) > MOST_STEPS:
                raise TooMuchWork
            return keyword(*arguments)

        return check

    safer = {"pattern": pattern, "uniqueItems": unique}
    keywords = {name: counted(one) for name, one in {**Draft202012Validator.VALIDATORS, **safer}.items()}
    kind = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
    validator = kind(schema, registry=Registry(), format_checker=Draft202012Validator.FORMAT_CHECKER)
    return list(islice(validator.iter_errors(value), MOST_DEFECTS))


def schema_defects(schema: dict[str, Any], result: str) -> list[Gap]:
    try:
        errors = _errors(schema, orjson.loads(result))
    except orjson.JSONDecodeError as fault:
        return [Gap(f"The result must be JSON and nothing else: {fault}.", (), ("not JSON",), ON)]
    except (TooMuchWork, RecursionError, ArithmeticError, TypeError):
        return [Gap("The result is too large or too deep to check against the schema.", (), ("unchecked",), ON)]
    gaps = []
    for error in errors:
        place, said = dotted(("result", *error.absolute_path)), error.message
        # Two missing fields are two gaps, but another wrong value in one field is the same gap.
        anchor = f"{place} {said if error.validator == 'required' else error.validator}"
        gaps.append(Gap(f"{place}: {said if len(said) < 400 else f'{said[:150]} … {said[-150:]}'}", (), (anchor,), ON))
    return gaps


def file_defects(patterns: Sequence[str], paths: Sequence[str]) -> list[Gap]:
    names = [path.removeprefix("./") for path in paths]
    return [
        Gap(f"No submitted file matches {pattern}", (), (f"files {pattern}",), ON)
        for pattern in patterns
        # A star crosses folders already, so ** adds only that there may be none.
        if not any(fnmatchcase(name, pattern.removeprefix("./").replace("**/", "*")) for name in names)
    ]
