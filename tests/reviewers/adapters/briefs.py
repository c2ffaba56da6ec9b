"""Briefs, and one call to a reviewer."""

import asyncio

import pytest

from reviewers.adapters import adapter_for
from reviewers.exchange import Brief, CallFailed
from reviewers.spec import ReviewerSpec

STATEMENT = "The parcel for order 88213 was lost."
LOST = {"id": "e1", "source": "courier", "text": "We lost the parcel for order 88213.", "primary": True}


def brief(**changes):
    usual = {"case_id": "c1", "revision": 1, "round": 1, "role": "primary", "statement": STATEMENT, "evidence": [LOST]}
    return Brief(**usual | changes)


def items(*evidence):
    return [{"id": f"e{number}", **item} for number, item in enumerate(evidence, 1)]


def reviewer(kind, **keys):
    return ReviewerSpec(id="reviewer", kind=kind, **keys)


def ask(spec, **changes):
    return asyncio.run(adapter_for(spec).ask(brief(**changes)))


def failure_of(spec, **changes):
    with pytest.raises(CallFailed) as raised:
        ask(spec, **changes)
    return raised.value


async def cancel_when(call, condition):
    task = asyncio.ensure_future(call)
    while not condition():
        assert not task.done(), task.result()
        await asyncio.sleep(0.01)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
