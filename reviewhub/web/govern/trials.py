"""What a draft policy would do, worked out without storing anything."""

from typing import Any

from django.utils import timezone

from policies.access import Access
from policies.comparing import Handling
from policies.fixtures import run_fixtures, simulate
from policies.policy import Policy
from policies.ruling import Situation
from policies.signal import SignalBody, require_within_size
from reviewhub.configuration.backtest import backtest
from reviewhub.configuration.reading import as_yaml
from reviewhub.core import documents
from reviewhub.core.shapes import read_shape
from reviewhub.web.govern.diffs import hunks


def pack_text(policy: Policy) -> str:
    return as_yaml(policy.document()["pack"])


def assess(access: Access, in_force: Policy, draft: Policy, days: int) -> dict[str, Any]:
    """Its changes, its fixtures and its backtest."""
    fixtures = run_fixtures(draft, timezone.now())
    return {
        "changes": hunks(pack_text(in_force), pack_text(draft)),
        "fixtures": fixtures,
        "failing": [result for result in fixtures if result.failures],
        "backtest": backtest(access, in_force, draft, days),
        "days": days,
    }


def try_signal(policy: Policy, text: str) -> dict[str, Any]:
    """The context of govern/parts/ruling.html."""
    document, now = documents.load(text), timezone.now()
    require_within_size(document, "A signal")
    signal = read_shape(SignalBody, document).model_copy(update={"domain": policy.pack.id})
    return {"ruling": simulate(policy, signal, now), "handling": Handling.of(policy, signal, Situation(now))}
