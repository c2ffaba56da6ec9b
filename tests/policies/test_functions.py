"""Each expected value is from CEL's language definition."""

from datetime import UTC, datetime

import pytest

from policies.pack import Pack
from policies.policy import Policy
from policies.ruling import Situation, rule_on
from policies.signal import SignalBody

NEW_YEARS_EVE = datetime(2028, 12, 31, 23, 20, 5, 7000, tzinfo=UTC)  # A Sunday, in a leap year.


def ruled(condition, **attributes):
    policy = Policy("work@1", Pack(id="work", rules=[{"id": "quiet", "when": condition, "action": "IGNORE"}]))
    ruling = rule_on(policy, SignalBody(type="note", attributes=attributes), Situation(NEW_YEARS_EVE))
    return ruling.action, ruling.errors


@pytest.mark.parametrize(
    ("part", "in_utc", "in_delhi"),
    [
        ("getFullYear", 2028, 2029),
        ("getMonth", 11, 0),
        ("getDate", 31, 1),
        ("getDayOfMonth", 30, 0),
        ("getDayOfWeek", 0, 1),
        ("getDayOfYear", 365, 0),
        ("getHours", 23, 4),
        ("getMinutes", 20, 50),
        ("getSeconds", 5, 5),
        ("getMilliseconds", 7, 7),
    ],
)
def test_a_time_is_read_in_the_zone_that_a_rule_names(part, in_utc, in_delhi):
    for zone, expected in {"": in_utc, "'UTC'": in_utc, "'Asia/Kolkata'": in_delhi, "'+05:30'": in_delhi}.items():
        assert ruled(f"system.now.{part}({zone}) == {expected}") == ("IGNORE", [])


@pytest.mark.parametrize(
    "condition",
    [
        "bool('true') && !bool('0')",
        "string(true) == 'true' && string(7) == '7'",
        "matches(signal.type, '^no') && !matches(signal.type, '^te')",
        "'TacoCÆt'.lowerAscii() == 'tacocÆt' && 'æb'.upperAscii() == 'æB' && ' a '.trim() == 'a'",
        "timestamp('2030-01-01T23:00:00+02:00').getHours('UTC') == 21",
    ],
)
def test_the_functions_that_the_library_lacks_work_as_cel_defines_them(condition):
    assert ruled(condition) == ("IGNORE", [])


@pytest.mark.parametrize(
    "call",
    [
        "system.now.getHours(signal.attributes.sent)",
        "signal.attributes.sent.getHours('UTC')",
        "bool(signal.attributes.sent)",
        "string([signal.attributes.sent])",
        "[signal.attributes.sent].lowerAscii()",
        "matches('a', signal.attributes.sent + '(')",
    ],
)
def test_a_call_that_makes_no_sense_closes_the_gate_and_repeats_nothing_that_was_sent(call, caplog):
    action, errors = ruled(f"{call} != null", sent="xyzzy")
    assert (action, len(errors)) == ("HUMAN_GATE", 1)
    assert "xyzzy" not in errors[0] + caplog.text
