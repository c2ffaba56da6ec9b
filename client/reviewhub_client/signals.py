"""`hub.signals`: what happened or is proposed, for policy to rule on."""

from collections.abc import Iterable
from typing import Unpack
from uuid import uuid4

from reviewhub_client.errors import Problem
from reviewhub_client.shapes import Receipt, Signal
from reviewhub_client.steps import Namespace, Request, Steps, T, operation


def with_id(signal: Signal) -> Signal:
    """The id is what makes a retry harmless."""
    return {**signal, "id": signal.get("id") or uuid4().hex}


class Signals(Namespace[T]):
    @operation
    def send(self, **signal: Unpack[Signal]) -> Steps[Receipt]:
        return Receipt.model_validate((yield Request("POST", "signals", with_id(signal), repeatable=True)))

    @operation
    def send_many(self, signals: Iterable[Signal]) -> Steps[list[Receipt | Problem]]:
        """Up to 1,000. Each gets a receipt or a problem, in order, and a bad one does not lose the others."""
        replies = yield Request("POST", "signals", [with_id(signal) for signal in signals], repeatable=True)
        return [Receipt.model_validate(reply) if "signal_id" in reply else Problem(reply) for reply in replies]
