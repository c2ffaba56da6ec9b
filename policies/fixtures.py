"""A pack's own examples, run by the same code as real intake."""

from dataclasses import dataclass
from datetime import datetime

from policies.pack import Fixture
from policies.policy import Policy
from policies.ruling import Ruling, Situation, check_effects, rule_on
from policies.signal import SignalBody
from reviewhub.core.errors import Invalid


@dataclass(frozen=True)
class FixtureResult:
    name: str
    failures: list[str]


def simulate(policy: Policy, signal: SignalBody, now: datetime) -> Ruling:
    check_effects(policy, signal.effects)
    return rule_on(policy, signal, Situation(now))


def _failures(policy: Policy, fixture: Fixture, now: datetime) -> list[str]:
    try:
        ruling = simulate(policy, fixture.signal, now)
    except Invalid as problem:
        return [problem.detail]
    terms, expected = ruling.terms, fixture.expect
    got = {"action": ruling.action, "priority": ruling.priority, "case_type": ruling.case_type}
    got |= {"risk": terms.risk, "review": terms.review, "people": terms.people}  # type: ignore[dict-item]
    failures = [
        f"expected {key} {wanted}, got {value}"
        for key, value in got.items()
        if (wanted := getattr(expected, key)) is not None and wanted != value
    ]
    failures += [f"expected the reason {reason}" for reason in expected.reasons if reason not in terms.reasons]
    return failures + (ruling.errors if failures else [])


def run_fixtures(policy: Policy, now: datetime) -> list[FixtureResult]:
    return [FixtureResult(fixture.name, _failures(policy, fixture, now)) for fixture in policy.pack.fixtures]
