import json
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum
from pathlib import Path
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, SecretStr

from reviewhub_client import NotJson
from reviewhub_client.arguments import Arguments
from reviewhub_client.asking import same

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
JSON = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)
Speed = Enum("Speed", {"FAST": "fast"})


@dataclass
class Line:
    price: Decimal


class Order(BaseModel):
    order_id: int = Field(alias="orderId")


def carried(hint, value):
    """The value as another process would get it from the case."""

    def function(value): ...

    if hint:
        function.__annotations__["value"] = hint
    arguments = Arguments(function, ())
    return arguments.load(json.loads(json.dumps(arguments.dump({"value": value}))), {}).arguments["value"]


@given(JSON)
def test_any_json_comes_back_as_it_was(value):
    assert repr(carried(None, value)) == repr(value)


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (Decimal, Decimal("0.10")),
        ("Decimal", Decimal("1234567890.12345678901234567890")),
        (datetime, datetime(2027, 1, 2, tzinfo=UTC)),
        (UUID, UUID(int=7)),
        (Path, Path("a b/c")),
        (Speed, Speed.FAST),
        (tuple[int, str], (1, "a")),
        (set[str], {"b", "a"}),
        (dict[int, str], {1: "a"}),
        (list[Line], [Line(Decimal("1.50"))]),
        (Order, Order(orderId=7)),
        (bytes, b"text"),
        ("OnlyForTypeCheckers", {"a": 1}),
    ],
)
def test_an_annotated_value_comes_back_equal_and_of_its_type(hint, value):
    back = carried(hint, value)
    assert (back, type(back)) == (value, type(value))


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (None, object()),
        (None, Decimal("0.10")),
        (None, (1, 2)),
        (None, {1: "a"}),
        (float, float("nan")),
        (None, [float("inf")]),
        (bytes, b"\xff"),
        (SecretStr, SecretStr("hidden")),
        (int, "7"),
    ],
)
def test_a_value_that_would_come_back_changed_is_refused(hint, value):
    with pytest.raises(NotJson, match="argument value of function"):
        carried(hint, value)


def test_an_iterator_is_refused_without_being_used_up():
    numbers = iter([1, 2])
    with pytest.raises(NotJson):
        carried(None, numbers)
    assert list(numbers) == [1, 2]


def test_an_unedited_argument_is_the_callers_own_object_and_a_marker_default_is_not_sent():
    marker, lines = object(), [1]
    arguments = Arguments(lambda lines, until=marker, **more: None, ())
    given = arguments.by_name((lines,), {"fast": True})
    assert arguments.dump(given) == {"lines": [1], "more": {"fast": True}}
    bound = arguments.load(arguments.dump(given), given)
    assert (bound.args[0] is lines, bound.args[1], bound.kwargs) == (True, marker, {"fast": True})


def test_an_edit_from_one_to_true_is_an_edit():
    assert same({"a": [48]}, {"a": [48.0]})
    assert not same({"a": [1]}, {"a": [True]})
