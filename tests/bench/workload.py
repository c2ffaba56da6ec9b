"""One workload for every benchmark: twenty rules, three reviewers, and a refund that a person must approve."""

DOMAIN = "payments"
REVIEWERS = ("first", "second", "third")
REVIEW = {
    "verdict": "support",
    "confidence": 0.9,
    "arguments": [{"position": "support", "claim": "This fits the history of the account."}],
}
CONDITIONS = (
    "signal.attributes.amount > {n}00000",
    'signal.attributes.country == "X{n}" && !signal.attributes.verified',
    'signal.source.startsWith("retired-{n}")',
    "signal.effects.exists(e, has(e.params.amount) && e.params.amount > {n}00000)",
    '"blocked-{n}" in signal.attributes.tags',
)


def configuration(reviewer_url="http://127.0.0.1:9", **pack):
    gates = [
        {"id": f"gate-{n}", "when": CONDITIONS[n % len(CONDITIONS)].format(n=n), "action": "HUMAN_GATE"}
        for n in range(1, 20)
    ]
    amount = {"type": "object", "required": ["amount"], "properties": {"amount": {"type": "number", "minimum": 1}}}
    refund = {"risk": "R3", "via": "ledger", "hazards": ["financial"], "params": amount}
    return {
        "reviewers": [
            {"id": name, "kind": "http", "url": f"{reviewer_url}/{name}", "family": name} for name in REVIEWERS
        ],
        "destinations": [{"id": "ledger", "url": "http://127.0.0.1:9/effects", "secret_env": "REVIEWHUB_KEY_LEDGER"}],
        "domains": [
            {
                "id": DOMAIN,
                "daily": {"calls": 10**9},
                "actions": {"refund": refund},
                "reviews": {"standard": {"strategy": "panel", "seats": ["primary"] * 3}},
                "rules": [
                    {"id": "all", "when": 'signal.type != ""', "action": "OPEN_CASE", "review": "standard"},
                    *gates,
                ],
                **pack,
            }
        ],
    }


def request(number, **changes):
    amount = 20.5 + number % 400
    account = {"country": "PT", "verified": True, "tags": ["returning", "web"], "orders": 4, "currency": "EUR"}
    return {
        "id": f"request-{number}",
        "domain": DOMAIN,
        "type": "request",
        "source": "support-agent",
        "subject": f"order:{number}",
        "statement": f"Order {number} never arrived and qualifies for a refund.",
        "attributes": {"amount": amount, "email": f"customer-{number}@example.com", "channel": "chat", **account},
        "effects": [{"action": "refund", "target": f"order:{number}", "params": {"amount": amount}}],
        **changes,
    }
