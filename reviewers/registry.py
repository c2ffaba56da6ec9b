"""Registered reviewers and their immutable versions."""

from collections.abc import Awaitable, Callable, Mapping
from functools import lru_cache

from django.db.models import Q, QuerySet
from django.utils import timezone

from policies.access import EVERYWHERE, Access
from policies.roles import Ability
from reviewers import adapters
from reviewers.breaker import Health, Mark
from reviewers.exchange import Answer, Brief
from reviewers.models import Reviewer, ReviewerVersion
from reviewers.seating import Candidate
from reviewers.spec import ReviewerSpec
from reviewhub.core import rows
from reviewhub.core.changes import log_change
from reviewhub.core.digests import digest

Ask = Callable[[str, ReviewerSpec, Brief], Awaitable[Answer]]


def reviewer_of(version: str) -> str:
    return version.rpartition("@")[0]


@lru_cache(maxsize=8192)
def spec_at(version: str) -> ReviewerSpec:
    (stored,) = rows.fetch(ReviewerVersion, "id", [version])
    return ReviewerSpec.stored(stored.document, stored.prompts)


_adapters: dict[str, tuple[ReviewerSpec, adapters.Adapter]] = {}


async def ask_reviewer(version: str, spec: ReviewerSpec, brief: Brief) -> Answer:
    """Runs on the loop of all calls, where the database is out of reach. An adapter keeps its connections."""
    if version not in _adapters or _adapters[version][0] != spec:
        _adapters[version] = spec, adapters.adapter_for(spec)
    return await _adapters[version][1].ask(brief)


def roster() -> list[Candidate]:
    held = Reviewer.objects.values_list("version_id", "health", "record", "recent_calls")
    return [
        Candidate(version, spec_at(version), Health(health), record, calls.count(Mark.TIMED_OUT))
        for version, health, record, calls in held
    ]


def register(spec: ReviewerSpec, author: str, kept: Mapping[str, str] | None = None) -> ReviewerVersion | None:
    """Make a new version, unless the current one is the same. Call it inside a transaction.

    It gets this release's prompts, except those that are `kept`.
    """
    document = spec.model_dump(mode="json", exclude_unset=True)
    prompts = {name: (kept or {}).get(name, text) for name, text in adapters.prompt_texts(spec).items()}
    fingerprint = digest([document, prompts])
    last = ReviewerVersion.objects.filter(reviewer_id=spec.id).order_by("-number").only("number", "digest").first()
    if last and last.digest == fingerprint:
        return None
    number = last.number + 1 if last else 1
    # The change may be the cure, so panels that an outage held up are tried again, and a tripped breaker is probed.
    now = timezone.now()
    changes = {"version_id": f"{spec.id}@{number}", "back_since": now if spec.enabled else None}
    Reviewer.objects.update_or_create(id=spec.id, defaults=changes)
    tripped = Q(probe_at__isnull=False) | Q(health__in=(Health.OPEN, Health.PROBE), opened_by_hand=False)
    Reviewer.objects.filter(tripped, id=spec.id).update(probe_at=now)
    version = ReviewerVersion.objects.create(
        id=f"{spec.id}@{number}",
        reviewer_id=spec.id,
        number=number,
        document=document,
        prompts=prompts,
        digest=fingerprint,
        author=author,
    )
    log_change(author, "reviewer.registered", version.id)
    return version


def visible_reviewers(access: Access) -> QuerySet[Reviewer]:
    """Those that can sit in a domain whose operations this account may see."""
    places = access.places(Ability.MONITOR)
    if not places:
        access.require(Ability.MONITOR)
    serving = [c.spec.id for c in roster() if EVERYWHERE in places or not places.isdisjoint(c.spec.domains or places)]
    return Reviewer.objects.filter(id__in=serving)
