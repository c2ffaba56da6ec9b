"""A reviewer's queries, run only against the domain's own search endpoints."""

from collections.abc import Sequence
from typing import Any

import orjson
from pydantic import ValidationError

from cases.models import Call
from cases.panel.briefs import redact
from cases.panel.calling import new_call, room_for
from cases.panel.opinions import Opinion
from cases.panel.sitting import Sitting
from policies.pack import SearchEndpoint
from policies.signal import EvidenceItem
from policies.vocabulary import Sensitivity
from reviewers.exchange import CallFailed, Failure
from reviewhub.core import documents, outbound
from reviewhub.core.errors import Problem
from reviewhub.core.secrets import MissingSecret, read_secret

QUEUE = ":search"
SLOTS = 32
RESULTS_KEPT = 5


def endpoints_of(sitting: Sitting) -> list[SearchEndpoint]:
    return sitting.work.policy_today(sitting.case.domain_id).pack.search


def look_up(sitting: Sitting, round_number: int, opinions: Sequence[Opinion]) -> bool:
    """Write a call for each query that the budget allows, and say whether there is any."""
    asked = {query.strip(): opinion.saw for opinion in opinions for query in opinion.review.queries if query.strip()}
    if not asked or not endpoints_of(sitting):
        return False
    done = {(call.version, call.body.get("query")) for call in sitting.calls() if call.seat < 0}
    wanted = [
        (endpoint, text, saw)
        for query, saw in asked.items()
        for text in [redact(query, sitting.dossier.redactions)]
        for endpoint in endpoints_of(sitting)
        # A query can quote whatever its author saw.
        if saw.rank <= Sensitivity(endpoint.clearance).rank and (endpoint.id, text) not in done
    ]
    room = room_for(sitting)
    for number, (endpoint, text, saw) in enumerate(wanted[: room.queries], 1):
        columns = {"queue": QUEUE, "role": Call.LOOK_UP, "version": endpoint.id, "saw": saw.value}
        timeout = min(endpoint.timeout, room.seconds)
        sitting.work.add(new_call(sitting, round_number, -number, body={"query": text}, timeout=timeout, **columns))
    return bool(wanted and room.queries)


async def search(endpoint: SearchEndpoint, case_id: str, query: str) -> list[dict[str, Any]]:
    try:
        headers = {"Authorization": f"Bearer {read_secret(endpoint.secret_env)}"} if endpoint.secret_env else {}
        reply = await outbound.post(endpoint.url, orjson.dumps({"case_id": case_id, "query": query}), headers)
    except MissingSecret as missing:
        raise CallFailed(Failure.NOT_READY, str(missing)) from None
    except outbound.Unreachable as error:
        raise CallFailed(Failure.UNREACHABLE, error.detail) from None
    if reply.status != 200:
        raise CallFailed(Failure.SERVER_ERROR, f"the search endpoint answered {reply.status}")
    try:
        results = documents.load(reply.body)["results"][:RESULTS_KEPT]
        known = [{key: item[key] for key in EvidenceItem.model_fields if key in item} for item in results]
        return [EvidenceItem.model_validate(item).model_dump(mode="json", exclude_defaults=True) for item in known]
    except (Problem, ValidationError, KeyError, TypeError):
        raise CallFailed(Failure.INVALID, "the search endpoint's reply is not a list of evidence") from None
