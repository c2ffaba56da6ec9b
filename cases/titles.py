"""What to call a case that has no statement."""

import json
from itertools import islice
from typing import Any

PARAMS_NAMED, LONGEST_VALUE = 3, 40


def _short(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_VALUE else f"{text[: LONGEST_VALUE - 1]}…"


def name_effect(effect: dict[str, Any]) -> str:
    """A tool call seldom has a target, and only its arguments tell it from the next one in the queue."""
    action, params = effect["action"], effect["params"]
    if effect["target"] or not params:
        return f"{action} {effect['target']}".strip()
    named = [f"{name}: {_short(value)}" for name, value in islice(params.items(), PARAMS_NAMED)]
    return f"{action} ({', '.join(named + ['…'] * (len(params) > PARAMS_NAMED))})"
