"""Domains, and the revisions of their policy."""

from functools import lru_cache

from django.db import transaction

from policies.models import Domain, PolicyRevision, Setting
from policies.pack import Pack
from policies.policy import Policy
from policies.vocabulary import DEFAULT_DOMAIN
from reviewhub.core import rows
from reviewhub.core.changes import SYSTEM, log_change
from reviewhub.core.digests import digest
from reviewhub.core.races import retried

GLOBAL = "global"


@lru_cache(maxsize=512)
def policy_at(revision_id: str) -> Policy:
    """A revision never changes, so each process loads it once."""
    try:
        (revision,) = rows.fetch(PolicyRevision, "id", [revision_id])
    except ValueError:
        return Policy.load(revision_id, None)
    return Policy.load(revision_id, revision.document if digest(revision.document) == revision.digest else None)


def activate(policy: Policy, *, author: str, approver: str, note: str = "") -> PolicyRevision | None:
    """Put a policy in force, unless it already is. The caller holds the configuration lock."""
    name, document = policy.pack.id, policy.document()
    last = PolicyRevision.objects.filter(domain_id=name).order_by("-number").only("number", "digest").first()
    if last and last.digest == digest(document) and not policy_at(last.id).fault:
        return None
    number = last.number + 1 if last else 1
    Domain.objects.update_or_create(id=name, defaults={"revision_id": f"{name}@{number}"})
    revision = PolicyRevision.objects.create(
        id=f"{name}@{number}",
        domain_id=name,
        number=number,
        document=document,
        digest=digest(document),
        author=author,
        approver=approver,
        note=note,
    )
    log_change(approver, "policy.activated", revision.id, domain=name, author=author, note=note)
    return revision


@retried
def ensure_default_domain() -> None:
    if not Domain.objects.filter(id=DEFAULT_DOMAIN).exists():
        with transaction.atomic():
            Setting.objects.get_or_create(id=GLOBAL)
            activate(Policy("", Pack(id=DEFAULT_DOMAIN)), author=SYSTEM, approver=SYSTEM)
