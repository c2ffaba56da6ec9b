"""From an empty installation to a first decided case. Each step is ticked by what is stored, never by a click."""

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse

from cases.intake.receiving import receive_signal
from cases.models import Case
from cases.visibility import restrict
from cases.vocabulary import Status
from policies.access import EVERYWHERE, Access
from policies.models import Domain
from policies.roles import Ability, Role
from policies.vocabulary import DEFAULT_DOMAIN
from reviewers.models import Reviewer
from reviewhub.core.accounts import create_account
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict
from reviewhub.core.models import Token, User
from reviewhub.people.grants import grant_role
from reviewhub.web.govern.submitting import address_of, done, show
from reviewhub.web.pages import POST, PageRequest, page

ADMINS = (Ability.ADMINISTER,)
SAMPLE_SENDER = "sample-sender"
SAMPLE = {
    "statement": "Order 88213 never reached its customer, and qualifies for a refund.",
    "evidence": [
        {"source": "courier", "text": "The parcel for order 88213 was lost at the sorting centre.", "primary": True},
        {"source": "refund terms", "text": "An order that is lost in transit is refunded in full.", "primary": True},
    ],
}


def _decided() -> QuerySet[Case]:
    return Case.objects.filter(status__in=(Status.DECIDED, Status.EFFECT_PENDING, Status.RESOLVED))


def is_first_run(access: Access) -> bool:
    return access.can(Ability.ADMINISTER) and not _decided().exists()


def send_sample_case(access: Access, domain: str) -> None:
    """Nobody approves what they submitted, so it comes from a program's account that has no role and no token."""
    access.require(Ability.ADMINISTER)
    with transaction.atomic():
        sender = User.objects.filter(username=SAMPLE_SENDER).first()
        sender = sender or create_account(access.name, SAMPLE_SENDER, program=True)
        if not sender.is_program:
            raise Conflict(f"A person's account is named {SAMPLE_SENDER}, and nothing is sent in a person's name.")
        for_this_once = Access(sender, frozenset({(Role.SUBMITTER, domain)}))
        receive_signal(for_this_once, SAMPLE | {"domain": domain}, must_open=True)
        log_change(access.name, "sample.sent", domain, domain=domain)


@page(who=ADMINS)
def checklist(request: PageRequest) -> HttpResponse:
    access = request.access
    access.require(Ability.ADMINISTER)
    own_domain = Domain.objects.exclude(keeper=Domain.Keeper.NOBODY).first()
    others = User.objects.filter(is_active=True, is_program=False).exclude(pk=access.user.pk)
    reached = {
        "reviewer": Reviewer.objects.exists(),
        "policy": own_domain is not None,
        "colleague": others.exists() or Token.objects.filter(revoked_at=None).exists(),
        "case": Case.objects.exists(),
        "decision": _decided().exists(),
    }
    waiting = restrict(access).filter(closed_at=None).order_by("id").first() if not reached["decision"] else None
    return show(
        request,
        "setup",
        reached=reached,
        count=sum(reached.values()),
        next=next((step for step, is_done in reached.items() if not is_done), ""),
        domain=own_domain.id if own_domain else DEFAULT_DOMAIN,
        waiting=waiting,
        is_own=waiting is not None and access.name in waiting.senders,
        may_decide=access.can(Ability.DECIDE, waiting.domain_id if waiting else EVERYWHERE),
        api=address_of(request, "/api/v1"),
    )


@page(who=ADMINS, methods=POST)
def send_sample(request: PageRequest) -> HttpResponse:
    send_sample_case(request.access, request.POST.get("domain", DEFAULT_DOMAIN))
    return done(request, "The sample case is sent.", "setup")


@page(who=ADMINS, methods=POST)
def become_reviewer(request: PageRequest) -> HttpResponse:
    grant_role(request.access, request.user, Role.REVIEWER, EVERYWHERE)
    return done(request, "You are now a reviewer in all domains.", "setup")
