"""The base of every shape that comes from outside, and the field types that they share."""

from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from reviewhub.core.errors import Invalid, TooLarge


class Shape(BaseModel):
    # An unknown key is usually a misspelt one, and dropping it would drop what the writer meant.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _refuse_nul(text: str) -> str:
    if "\x00" in text:
        raise ValueError("text may not hold the NUL character")
    return text


def _read_moment(value: Any) -> Any:
    if isinstance(value, str):
        try:
            return datetime.fromisoformat(value.strip().upper())
        except ValueError:
            pass
    elif not isinstance(value, int | float):
        return value
    raise ValueError(f"{value!r} is not an ISO 8601 time such as 2027-01-02T09:12:00Z")


def _in_utc(moment: datetime) -> datetime:
    if not 1 < moment.year < 9999:
        raise ValueError("the year is out of range")
    return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)


Text = Annotated[str, AfterValidator(_refuse_nul)]
Name = Annotated[str, StringConstraints(max_length=500), AfterValidator(_refuse_nul)]
Slug = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=64)]
Code = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_.-]*$", max_length=64)]
Moment = Annotated[datetime, BeforeValidator(_read_moment), AfterValidator(_in_utc)]

S = TypeVar("S", bound=BaseModel)


def dotted(path: tuple[str | int, ...]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def cause_of(error: ErrorDetails) -> str:
    if error["type"] == "extra_forbidden":
        return "unknown key"
    if error["type"] == "model_type":
        return "must be an object"
    return error["msg"].removeprefix("Value error, ")


def read_shape(shape: type[S], data: Any) -> S:
    try:
        return shape.model_validate(data)
    except ValidationError as failure:
        errors = failure.errors()
    causes = [": ".join(filter(None, (dotted(error["loc"]), cause_of(error)))) for error in errors[:5]]
    refusal = TooLarge if errors[0]["type"] == "too_long" else Invalid
    raise refusal("; ".join(causes), field=dotted(errors[0]["loc"]))
