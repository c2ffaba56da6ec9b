"""JSON Schemas for an action's parameters."""

from typing import Annotated, Any

from pydantic import AfterValidator

from reviewhub.core.shapes import dotted


def _references(schema: Any) -> list[str]:
    if isinstance(schema, list):
        return [reference for member in schema for reference in _references(member)]
    if not isinstance(schema, dict):
        return []
    own = [schema[key] for key in ("$ref", "$dynamicRef") if isinstance(schema.get(key), str)]
    return own + _references(list(schema.values()))


def _check_schema(schema: dict[str, Any]) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"not a JSON Schema: {error.message}") from None
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    for reference in _references(schema):
        try:
            resolver.lookup(reference)
        except Unresolvable:
            raise ValueError(f"a schema may refer only to its own parts, and {reference} is not one") from None
    return schema


ParamsSchema = Annotated[dict[str, Any], AfterValidator(_check_schema)]


class ParamsCheck:
    def __init__(self, schema: dict[str, Any]) -> None:
        from jsonschema import Draft202012Validator
        from referencing import Registry

        self._validator = Draft202012Validator(
            schema, registry=Registry(), format_checker=Draft202012Validator.FORMAT_CHECKER
        )

    def fault_in(self, params: dict[str, Any]) -> tuple[str, str] | None:
        """The field at fault and the cause."""
        try:
            error = next(self._validator.iter_errors(params), None)
        except (ArithmeticError, RecursionError) as failure:
            return "params", f"they cannot be checked against the action's schema ({type(failure).__name__})"
        return (dotted(("params", *error.absolute_path)), error.message[:300]) if error else None
