"""A reviewer's queries, run only against the domain's own search endpoints."""

from typing import Any

import orjson
from django.db.models import QuerySet
from pydantic import ValidationError

from cases.models import Call
from cases.panel.briefs import redact
from cases.panel.calling import new_call, room_for
from cases.panel.retries import wait_before_retry
from cases.panel.sitting import Sitting
from policies.pack import SearchEndpoint
from policies.signal import EvidenceItem
from policies.vocabulary import Sensitivity
from reviewers.adapters import wire
from reviewers.exchange import CallFailed, Failure
from reviewhub.core import documents
from reviewhub.core.digests import digest
from reviewhub.core.errors import Problem

QUEUE = "search:"  # Then the digest of the endpoint's address.
SLOTS = 32
RESULTS_KEPT = 5


def queues_of(calls: QuerySet[Call]) -> list[str]:
    # A range of hexadecimal digits uses the index under any collation, which a prefix does not.
    look_ups = calls.filter(queue__range=(f"{QUEUE}0", f"{QUEUE}g"), seat__lt=0)
    return list(look_ups.values_list("queue", flat=True).distinct())


def _cleared_endpoints(sitting: Sitting, saw: Sensitivity) -> list[SearchEndpoint]:
    """A query can quote whatever its author saw."""
    endpoints = sitting.work.policy_today(sitting.case.domain_id).pack.search
    return [endpoint for endpoint in endpoints if saw.rank <= Sensitivity(endpoint.clearance).rank]


def endpoint_for(sitting: Sitting, call: Call) -> SearchEndpoint | None:
    """None if policy has since removed it, or lowered its clearance."""
    return next((item for item in _cleared_endpoints(sitting, Sensitivity(call.saw)) if item.id == call.version), None)


def _wait_before(sitting: Sitting, number: int, endpoint: SearchEndpoint, query: str) -> float | None:
    """None if it has been answered, or has failed in this round. Only one that was never made, or lost, is repeated."""
    same = [c for c in sitting.calls() if c.seat < 0 and (c.version, c.body["query"]) == (endpoint.id, query)]
    failed = [call for call in same if call.round == number and call.state == Call.State.FAILED]
    if any(call.state == Call.State.ANSWERED for call in same) or any(c.failure != Failure.LOST for c in failed):
        return None
    return wait_before_retry(failed)


def look_up(sitting: Sitting, number: int) -> bool:
    """Write a call for each query of this round that is still to run and fits the budget. Says whether there is any."""
    wanted: dict[tuple[str, str], tuple[SearchEndpoint, Sensitivity, float]] = {}
    for opinion in sitting.said_in(number):
        for query in filter(None, map(str.strip, opinion.review.queries)):
            text = redact(query, sitting.redactions)
            for endpoint in _cleared_endpoints(sitting, opinion.saw):
                if (wait := _wait_before(sitting, number, endpoint, text)) is not None:
                    wanted.setdefault((text, endpoint.id), (endpoint, opinion.saw, wait))
    if not wanted:
        return False
    room, seat = room_for(sitting), min(0, *(call.seat for call in sitting.calls(number)))
    for (text, _), (endpoint, saw, wait) in list(wanted.items())[: room.queries]:
        seat -= 1
        columns = {
            "queue": QUEUE + digest(endpoint.url),
            "role": Call.LOOK_UP,
            "version": endpoint.id,
            "saw": saw.value,
        }
        timeout = min(endpoint.timeout, room.seconds)
        sitting.work.add(new_call(sitting, number, seat, wait, body={"query": text}, timeout=timeout, **columns))
    return room.queries > 0


async def search(endpoint: SearchEndpoint, case_id: str, query: str) -> list[dict[str, Any]]:
    headers = {"Authorization": f"Bearer {wire.secret(endpoint.secret_env)}"} if endpoint.secret_env else {}
    body = wire.body_of(await wire.post(endpoint.url, orjson.dumps({"case_id": case_id, "query": query}), headers))
    try:
        results = documents.load(body)["results"][:RESULTS_KEPT]
        known = [{key: item[key] for key in EvidenceItem.model_fields if key in item} for item in results]
        return [EvidenceItem.model_validate(item).model_dump(mode="json", exclude_defaults=True) for item in known]
    except (Problem, ValidationError, KeyError, TypeError):
        raise CallFailed(Failure.INVALID, "the search endpoint's reply is not a list of evidence") from None
