"""What the panel's tests share: ways for scripted reviewers to answer, and ways to stop a review half way."""

import asyncio
import threading

from cases.models import Call, Case
from cases.vocabulary import id_of
from reviewers.exchange import CallFailed, Failure
from tests.support.hub import SUPPORT
from tests.support.servers import eventually

AUTO = "auto_low_risk"
COURIER = {"source": "courier", "text": "The parcel never arrived.", "primary": True}
CRITICAL = {"verdict": "oppose", "confidence": 0.9, "critical": "PRIMARY_SOURCE_CONTRADICTS", "evidence_used": ["E1"]}
TYPES = ("FACTUAL", "TEMPORAL", "EVIDENTIAL", "SEMANTIC", "POLICY", "RISK", "CAUSAL", "VALUE")


def says(verdict, claim="", kind="FACTUAL", cites=(), confidence=0.9, **more):
    arguments = [{"position": verdict, "claim": claim, "type": kind, "evidence_ids": list(cites)}] if claim else []
    return {"verdict": verdict, "confidence": confidence, "arguments": arguments, **more}


def in_turn(*answers):
    """One answer for each call, repeating the last."""
    left = list(answers)
    return lambda brief: left.pop(0) if len(left) > 1 else left[0]


def never_persuaded(brief):
    """A new kind of objection in each round, with a confidence that keeps the score moving."""
    return says("oppose", "I still doubt it.", TYPES[brief.round % len(TYPES)], confidence=0.5 + brief.round % 2 * 0.4)


def fails(failure=Failure.UNREACHABLE, **more):
    return CallFailed(failure, "scripted", **more)


def reviewed_by(**plan):
    """The keys of a domain that sends every signal to this review."""
    return {
        "reviews": {"standard": plan},
        "rules": [{"id": "all", "when": "true", "action": "OPEN_CASE", "review": "standard"}],
    }


def row_of(case):
    return Case.objects.get(id=id_of(case if isinstance(case, str) else case["id"]))


def calls_of(case):
    return list(Call.objects.filter(case=row_of(case)).order_by("id"))


def briefs_to(hub, name):
    return [brief for asked, brief in hub.briefs if asked == name]


def ending_of(case):
    return case["status"], case["stop_reason"], case["wait_reason"]


class Delayed:
    """An answer that does not come until the test lets it."""

    def __init__(self, answer=SUPPORT):
        self._answer, self._released = answer, threading.Event()

    async def __call__(self, brief):
        while not self._released.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.002)
        return self._answer

    def release(self):
        self._released.set()


def run_until(hub, condition):
    """Work the panel's lane while calls are still out, which `hub.run` would wait for."""

    def reached():
        while hub.panel.tend() | hub.panel.work():
            pass
        return condition()

    eventually(reached, 30, interval=0.005)


def run_until_only(hub, calls_out):
    run_until(hub, lambda: len(hub.panel.airspace.held) == calls_out)


def crash(hub):
    """The worker dies with its calls out, and their leases run out."""
    hub.restart_worker()
    hub.jump(seconds=31)
