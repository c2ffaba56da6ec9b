from datetime import UTC, datetime

import pytest

from policies.pack import Pack
from policies.policy import Policy
from policies.ruling import Situation, rule_on
from policies.signal import SignalBody


@pytest.mark.parametrize(
    "condition",
    [
        'signal.subject == "a"',
        'signal["sub" + "ject"] == "a"',
        '[signal].exists(s, s.subject == "a")',
        'signal . subject == "a"',
        'signal.exists(field, field == "subject")',
        "size(signal) > 10",
        "has(signal.subject) && system.now.getFullYear() == 2030 && !context.case.open",
    ],
)
def test_a_rule_sees_a_field_however_it_reaches_it(condition):
    policy = Policy("work@1", Pack(id="work", rules=[{"id": "quiet", "when": condition, "action": "IGNORE"}]))
    ruling = rule_on(policy, SignalBody(type="note", subject="a"), Situation(datetime(2030, 1, 1, tzinfo=UTC)))
    assert (ruling.action, ruling.errors) == ("IGNORE", [])


@pytest.mark.parametrize("condition", ["signal.amount > 5", "has(context.user)", "system.today == 1"])
def test_a_field_that_does_not_exist_is_refused_on_load(condition):
    with pytest.raises(ValueError, match="has no field"):
        Pack(id="work", rules=[{"id": "quiet", "when": condition, "action": "IGNORE"}])
