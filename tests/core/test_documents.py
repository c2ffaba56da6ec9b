import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewhub.core import documents
from reviewhub.core.errors import Invalid

texts = st.text(st.characters(codec="utf-8", exclude_characters="\x00"))
scalars = (
    st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats(allow_nan=False, allow_infinity=False)
)
values = st.recursive(scalars | texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=10)


@given(values)
def test_json_within_the_limits_is_read_exactly(value):
    assert json.dumps(documents.load(json.dumps(value))) == json.dumps(value)


@pytest.mark.parametrize(
    "text",
    ["1e400", "1e-400", "0.1234567890123456789", "18446744073709551616", "9" * 5000, "NaN", '"\\u0000"', '"\\ud800"'],
    ids=lambda text: text[:24],
)
def test_a_value_that_cannot_be_stored_exactly_is_refused_with_its_field(text):
    with pytest.raises(Invalid) as refused:
        documents.load(f'{{"a": [0, {text}]}}')
    assert refused.value.facts["field"] == "a[1]"


def test_a_key_that_appears_twice_is_refused():
    with pytest.raises(Invalid, match="amount: this key appears twice"):
        documents.load('{"amount": 1, "amount": 1000}')


def test_sameness_ignores_key_order_and_a_trailing_zero_but_nothing_else():
    assert documents.same({"a": 48, "b": [1.0]}, {"b": [1], "a": 48.0})
    for one, other in [(1, True), (48, "48"), (None, {}), ([1, 2], [2, 1]), (2**53 + 1, float(2**53))]:
        assert not documents.same(one, other)
