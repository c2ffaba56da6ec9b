"""10,000 cases on each set-up, through at least 100 kills. CASES, KILLS, SEED and SET_UPS change that."""

import os
import sys
from collections import Counter
from itertools import cycle

from tests.support.drill import EMBEDDED, PRODUCTION, Drill
from tests.support.drill.checks import CHECKS, broken_promises
from tests.support.drill.record import CALLS_A_CASE

CASES, KILLS = int(os.environ.get("CASES", 10_000)), int(os.environ.get("KILLS", 100))
SEED = int(os.environ.get("SEED", 1))
SET_UPS = os.environ.get("SET_UPS", "production embedded").split()


def faults_for(mix):
    faults, victims = [], cycle(mix)
    while len(faults) - faults.count("pause") < KILLS:
        faults.append(next(victims))
    return faults


def describe(record):
    cases = [case for found in record.cases.values() for case in found]
    calls = Counter(record.calls)
    capped = sum(calls[order.number] for order in record.orders if order.kind == "capped")
    figures = {
        "seconds": round(record.seconds),
        "cases": len(cases),
        **dict(sorted(record.counts.items())),
        "calls to reviewers": len(record.calls),
        **Counter(f"calls {call['failure']}" for case in cases for call in case["failed_calls"]),
        f"most calls in a case, of {CALLS_A_CASE}": max(calls.values(), default=0),
        f"calls in the capped domain, of {record.daily_cap}": capped,
        "effects delivered": len(record.ran),
        "deliveries": sum(map(len, record.deliveries.values())),
        "grants redeemed": len(record.redemptions),
    }
    return "\n".join(f"  {name}: {value:,}" for name, value in figures.items())


def run(folder, postgres, redis):
    """A drill kills its database and broker, so it starts its own."""
    failed = []
    for name in SET_UPS:
        production = name == "production"
        faults = faults_for(PRODUCTION if production else EMBEDDED)
        with Drill(folder / name, production=production, cases=CASES, faults=faults, seed=SEED, patience=300) as drill:
            record = drill.run(lambda line: print(line, file=sys.stderr, flush=True))
        print(f"{name}, seed {SEED}\n{describe(record)}")
        broken = broken_promises(record)
        for check in CHECKS:
            found = broken.get(check.__name__, [])
            verdict = f"FAILED {len(found)} times" if found else "ok"
            print(f"  {check.__name__.replace('_', ' ')}: {verdict}", *found[:5], sep="\n    ", flush=True)
        failed += [name] * bool(broken)
    if failed:
        sys.exit(f"Promises were broken on: {', '.join(failed)}.")
