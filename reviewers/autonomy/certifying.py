"""Learn then Test: rules are tested in a fixed order with an exact test, and testing ends at the first failure."""

from collections.abc import Iterable
from math import ceil, exp, lgamma, log, log1p

DOUBT = 0.1  # A certificate is wrong with at most this chance, over all of its looks.
MOST_AUDITS = 20_000
ALARM = log(100)  # The suspicion at which a certificate ends.


def chance_of_so_few(errors: int, decided: int, limit: float) -> float:
    """The binomial chance of at most this many errors, were the true rate at the limit."""
    ways = lgamma(decided + 1)
    return sum(
        exp(ways - lgamma(k + 1) - lgamma(decided - k + 1) + k * log(limit) + (decided - k) * log1p(-limit))
        for k in range(errors + 1)
    )


def last_to_pass(counts: Iterable[tuple[int, int]], limit: float, doubt: float = DOUBT) -> int | None:
    """`counts` holds errors and decided cases for each rule, from the most careful. None if the first fails."""
    passed = None
    for step, (errors, decided) in enumerate(counts):
        if chance_of_so_few(errors, decided, limit) > doubt:
            break
        passed = step
    return passed


def cases_to_pass(limit: float, error: float, share: float, doubt: float) -> int:
    """About how many audits give a rule that decides `share` of them, erring at `error`, an even chance to pass."""
    decided = 1
    while chance_of_so_few(round(decided * error), decided, limit) > doubt and decided < MOST_AUDITS:
        decided += 1 + decided // 20
    return min(ceil(decided / max(share, 0.01)), MOST_AUDITS)


def suspicion_after(suspicion: float, wrong: bool, limit: float) -> float:
    """A CUSUM of one more audited decision, weighing an error rate at the limit against one at twice that or more."""
    worse = max(min(2 * limit, (1 + limit) / 2), min(limit + 0.1, (1 + limit) / 2))
    return max(suspicion + (log(worse / limit) if wrong else log((1 - worse) / (1 - limit))), 0.0)
