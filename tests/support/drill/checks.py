"""The promises that a drill holds a deployment to. Each yields what broke it."""

from collections import Counter

from tests.support.drill.record import CALLS_A_CASE, SEATS


def _ended(record):
    return ((order, case) for order in record.orders for case in record.cases.get(order.number, ()))


def _content(effect):
    return {name: effect[name] for name in ("action", "target", "params")}


def no_signal_is_lost_or_doubled(record):
    for number, case_id in record.acknowledged.items():
        found = [(case["id"], case["signal_count"]) for case in record.cases.get(number, ())]
        if found != [(case_id, 1)]:
            yield f"order {number} was acknowledged as {case_id}, and has these cases and signals: {found}"


def no_decision_is_lost_or_doubled(record):
    for number in record.decided:
        acts = [act["decision"] for case in record.cases.get(number, ()) for act in case["human_decisions"]]
        if acts != [record.orders[number].decision]:
            yield f"order {number} had {record.orders[number].decision} acknowledged, and has {acts}"


def no_effect_has_two_keys(record):
    owners = {}
    for number, deliveries in record.deliveries.items():
        keys = {key for delivery in deliveries for key in (delivery.key, delivery.data["key"])}
        if len(keys) > 1:
            yield f"order {number} came under {sorted(keys)}"
        yield from (f"{key} served two orders" for key in keys if owners.setdefault(key, number) != number)


def only_what_was_approved_runs(record):
    for order in record.orders:
        deliveries = record.deliveries.get(order.number, [])
        for effect in [delivery.data for delivery in deliveries] + record.redemptions.get(order.number, []):
            if _content(effect) != order.approved:
                yield f"order {order.number} ran {effect}, and what was approved is {order.approved}"
        if any(delivery.at < record.deciding_since.get(order.number, float("inf")) for delivery in deliveries):
            yield f"order {order.number} was delivered before anyone decided"


def no_grant_is_redeemed_twice(record):
    return (f"order {number}: {len(wins)} times" for number, wins in record.redemptions.items() if len(wins) > 1)


def no_budget_is_overspent(record):
    calls = Counter(record.calls)
    yield from (f"order {number} made {count} calls" for number, count in calls.items() if count > CALLS_A_CASE)
    spent = sum(calls[order.number] for order in record.orders if order.kind == "capped")
    if spent > record.daily_cap * len(record.days):
        yield f"the capped domain made {spent} calls, and its daily cap is {record.daily_cap}"


def every_case_settles(record):
    yield from (f"order {order.number} has no case" for order in record.orders if not record.cases.get(order.number))
    for order, case in _ended(record):
        statuses = [effect["status"] for effect in case["effects"]]
        ran = order.number in record.ran or bool(record.redemptions.get(order.number))
        if case["status"] != "RESOLVED" or (order.approved and (statuses != ["committed"] or not ran)):
            yield f"{case['id']} is {case['status']}, with effects {statuses}, and it {'ran' if ran else 'never ran'}"


def every_panel_finishes_unaided(record):
    """Reviewers never fail in a drill, so only an outage could leave a person with less than the whole panel."""
    for order, case in _ended(record):
        if order.kind == "plain" and len(case["reviews"]) != SEATS:
            failures = [call["failure"] for call in case["failed_calls"]]
            yield f"{case['id']} has {len(case['reviews'])} reviews, after {failures}"


def the_audit_trail_verifies(record):
    exit_code, output = record.audit
    if exit_code != 0:
        yield output


def nothing_else_goes_wrong(record):
    """No process ends by itself, and the only error that a user sees is 503."""
    return record.surprises


CHECKS = (
    no_signal_is_lost_or_doubled,
    no_decision_is_lost_or_doubled,
    no_effect_has_two_keys,
    only_what_was_approved_runs,
    no_grant_is_redeemed_twice,
    no_budget_is_overspent,
    every_case_settles,
    every_panel_finishes_unaided,
    the_audit_trail_verifies,
    nothing_else_goes_wrong,
)


def broken_promises(record):
    return {check.__name__: found for check in CHECKS if (found := list(check(record)))}
