"""What an auditor can read, in the order of the tabs."""

from datetime import datetime
from itertools import count
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.text import capfirst

from cases.models import Call, Case, Decision, HumanDecision, Signal, TrailStep
from cases.models.trail import holding
from cases.trail import seals_in
from cases.visibility import panel_is_hidden, readable, restrict
from cases.vocabulary import Decider
from effects.models import Attempt
from policies.access import Access
from policies.models import PolicyDecision
from policies.roles import Ability
from reviewhub.casefile import ANSWERS, PANEL_EVENTS
from reviewhub.core.models import Change, User
from reviewhub.logs import visible_changes, visible_policy_decisions
from reviewhub.web.audit.replaying import verification_of
from reviewhub.web.audit.site import AuditSite, Log, as_auditor, one_of
from reviewhub.web.operate.forms import domains_where, named
from reviewhub.web.pages import PageRequest
from reviewhub.web.paging import Stretch
from reviewhub.web.words import words

site = AuditSite(name="admin")

SEAL = ("content_digest", "erased")
UNCLOSED = Q(case__closed_at=None)


def in_domain(column: str) -> type[admin.SimpleListFilter]:
    class InDomain(admin.SimpleListFilter):
        title, parameter_name = "domain", "domain"

        def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
            return named(domains_where(request.access, Ability.AUDIT))

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            return queryset.filter(**{column: self.value()}) if self.value() else queryset

    return InDomain


def of_audited_cases(access: Access) -> Q:
    return readable(as_auditor(access), "case__")


def panel_is_unseen(access: Access) -> Q:
    """An auditor who may also answer an open case, as a person or in a seat, must be able to do so blind."""
    may_answer = Q(case__drawn=True) & access.within(Ability.DECIDE, "case__domain_id")
    return UNCLOSED & (may_answer | access.within(Ability.SIT, "case__domain_id"))


# The people of a human panel answer blind to each other.
IN_A_HUMAN_PANEL = UNCLOSED & Q(case__terms_document__icontains='"human_panel":true')


def answered_by(name: str) -> QuerySet[HumanDecision, Any]:
    return HumanDecision.objects.filter(person=name).values("case_id")


@admin.register(Case, site=site)
class Cases(Log):
    title, singular, about = "Cases", "case", "Each case as it stands, with its replay and the check of its trail."
    columns = ("title", "id", "status", "outcome", "domain_id", "opened_at")
    details = (
        *("statement", "subject", "source", "domain_id", "case_type", "status", "outcome", "decided_by", "agreement"),
        *("priority", "risk", "revision", "policy_revision_id", "senders", "effects", "opened_at", "closed_at"),
        *("erased_at", "trail_length", "trail_head"),
    )
    headings = {"title": "Question", "id": "Case", "opened_at": "Opened", "closed_at": "Closed"}
    badges = {name: name for name in ("status", "outcome", "priority", "risk", "agreement")}
    worded = {"case_type": ""}
    case_column, time_column = "id", "opened_at"
    list_filter = (
        in_domain("domain_id"),
        one_of("status", "status", "status"),
        one_of("outcome", "outcome", "outcome"),
    )
    change_form_template = "admin/case.html"

    def visible(self, access: Access) -> QuerySet[Case]:
        return restrict(as_auditor(access))

    def by_person_within(self, name: str, stretch: Stretch) -> Q:
        within = stretch.ids_in("case_id")
        sent = Signal.objects.filter(within, account__in=User.objects.filter(username=name)).values("case_id")
        return Q(id__in=answered_by(name).filter(within).union(sent))

    def details_for(self, request: PageRequest, row: Case) -> tuple[str, ...]:
        hidden = panel_is_hidden(request.access, row)
        return tuple(name for name in self.details if not (hidden and name == "agreement"))

    def more_context(self, request: PageRequest, row: Case) -> dict[str, Any]:
        logs = [log for log in site.logs if log is not self]
        return {"logs": logs, "at": None, "verification": verification_of(request, row)}


@admin.register(PolicyDecision, site=site)
class PolicyDecisions(Log):
    title, singular = "Policy decisions", "policy decision"
    about = "What policy made of each signal and edit, with its input and the revision in force."
    columns = ("at", "case_id", "action", "revision_id", "account", "id")
    details = (
        *("id", "at", "case_id", "domain_id", "revision_id", "account", "action", "result", "situation"),
        *("input_digest", *SEAL),
    )
    headings = {"at": "When", "id": "Decision id", "case_id": "Case", "revision_id": "Policy", "situation": "Input"}
    badges = {"action": "rule_action"}
    list_filter = (in_domain("domain_id"), one_of("action", "action", "rule_action"))
    list_select_related = ("account",)

    def visible(self, access: Access) -> QuerySet[PolicyDecision]:
        return visible_policy_decisions(as_auditor(access))

    def by_person(self, name: str) -> Q:
        return Q(account__in=list(User.objects.filter(username=name)))  # A join would read the whole log.

    def named(self, text: str) -> Q:
        return Q(id=text.lower()) if PolicyDecision.objects.filter(id=text.lower()).exists() else super().named(text)

    def ids_between(self, since: datetime | None, until: datetime | None) -> Q:
        ends = {"id__gte": since, "id__lt": until}
        return Q(**{test: PolicyDecision.start_of_id(moment) for test, moment in ends.items() if moment})


@admin.register(Decision, site=site)
class ReviewDecisions(Log):
    title, singular = "Review decisions", "review decision"
    about = "Every version of every decision, whether a rule, the panel or people made it."
    columns = ("at", "case_id", "outcome", "decided_by", "version", "reason")
    details = (
        *("at", "case_id", "version", "revision", "outcome", "decided_by", "people", "authorities", "agreement"),
        *("confidence", "reason", "reason_codes", "qualifications", "open_questions", "policy_revision_id", "effects"),
        *("approval", *SEAL),
    )
    headings = {"at": "When"}
    badges = {"outcome": "outcome", "agreement": "agreement"}
    list_filter = (
        in_domain("case__domain_id"),
        one_of("outcome", "outcome", "outcome"),
        one_of("decider", "decider", [(decider.value, decider.value) for decider in Decider]),
    )

    def visible(self, access: Access) -> QuerySet[Decision]:
        return Decision.objects.filter(of_audited_cases(access))

    def by_person(self, name: str) -> Q:
        """Several people's names share one column."""
        among = Q(decided_by__startswith=f"{name}, ") | Q(decided_by__endswith=f", {name}")
        return Q(decided_by=name) | among | Q(decided_by__contains=f", {name}, ")

    def details_for(self, request: PageRequest, row: Decision) -> tuple[str, ...]:
        hidden = panel_is_hidden(request.access, row.case)
        return tuple(name for name in self.details if not (hidden and name in ("agreement", "confidence")))


@admin.register(Attempt, site=site)
class EffectAttempts(Log):
    title, singular = "Effect attempts", "effect attempt"
    about = "Each delivery, use of a grant, retry and reconciliation."
    columns = ("started_at", "case_id", "result", "kind", "effect", "actor")
    details = (
        *("started_at", "finished_at", "case_id", "effect", "effect_id", "kind", "number", "actor", "result"),
        *("http_status", "detail", *SEAL),
    )
    headings = {"started_at": "When", "finished_at": "Finished", "effect_id": "Key", "http_status": "HTTP status"}
    badges, worded = {"result": "attempt_result"}, {"kind": "attempt"}
    time_column = "started_at"
    list_filter = (
        in_domain("case__domain_id"),
        one_of("kind", "kind", "attempt"),
        one_of("result", "result", "attempt_result"),
    )

    def visible(self, access: Access) -> QuerySet[Attempt]:
        return Attempt.objects.filter(of_audited_cases(access)).prefetch_related("effect")


@admin.register(HumanDecision, site=site)
class Answers(Log):
    title, singular, about = "People's acts", "act", "What each person answered or did on a case, and why."
    columns = ("at", "case_id", "person", "choice", "reason")
    details = (
        "at",
        "case_id",
        "revision",
        "person",
        "as_authority",
        "choice",
        "reason_code",
        "reason",
        "detail",
        *SEAL,
    )
    headings = {"at": "When", "choice": "Act"}
    badges, worded = {"choice": "act"}, {"reason_code": "reason"}
    list_filter = (in_domain("case__domain_id"), one_of("choice", "act", "act"))

    def visible(self, access: Access) -> QuerySet[HumanDecision]:
        sealed = IN_A_HUMAN_PANEL & Q(choice__in=ANSWERS) & ~Q(person=access.name)
        return HumanDecision.objects.filter(of_audited_cases(access)).exclude(sealed)

    def by_person(self, name: str) -> Q:
        return Q(person=name)


@admin.register(Call, site=site)
class Reviews(Log):
    title, singular, about = "Reviews", "review", "Each call to an AI reviewer, with its answer or its failure."
    columns = ("created_at", "case_id", "verdict", "version", "role", "round", "failure")
    details = (
        *("created_at", "finished_at", "case_id", "revision", "round", "seat", "attempt", "version", "role", "state"),
        *("verdict", "confidence", "failure", "body", "tokens", "cost", "seconds", *SEAL),
    )
    headings = {"created_at": "Asked", "finished_at": "Finished", "version": "Reviewer", "body": "Answer"}
    badges, worded = {"verdict": "verdict"}, {"role": "role", "failure": "failure", "state": ""}
    time_column = "created_at"
    list_filter = (
        in_domain("domain_id"),
        one_of("verdict", "verdict", [(verdict, verdict) for verdict in ("support", "oppose", "qualify", "abstain")]),
        one_of("state", "state", [(str(value), str(value)) for value in Call.State.values]),
    )

    def visible(self, access: Access) -> QuerySet[Call]:
        return Call.objects.filter(of_audited_cases(access)).exclude(panel_is_unseen(access))

    def by_person(self, name: str) -> Q:
        return Q(queue=name) | Q(version=name)

    def more_context(self, request: PageRequest, row: Call) -> dict[str, Any]:
        return {"at": row.finished_at or timezone.now()}


class OfEvent(one_of("kind", "event", "event")):  # type: ignore[misc]
    def queryset(self, request: HttpRequest, queryset: QuerySet[TrailStep]) -> QuerySet[TrailStep]:
        return queryset.filter(holding(self.value())) if self.value() else queryset


@admin.register(TrailStep, site=site)
class Events(Log):
    title, singular = "Events", "step"
    about = "The hash-chained trail of every case. Each step holds what one actor did at one moment."
    columns = ("at", "case_id", "kinds", "actor", "number")
    details = ("at", "case_id", "number", "kinds", "actor", "data", "seals", "link")
    headings = {"at": "When", "kinds": "Events", "number": "From number", "data": "Facts"}
    list_filter = (in_domain("case__domain_id"), OfEvent)

    def visible(self, access: Access) -> QuerySet[TrailStep]:
        sealed = IN_A_HUMAN_PANEL & holding("human_decision.recorded") & ~Q(actor=access.name)
        unseen = panel_is_unseen(access) & holding(*PANEL_EVENTS)
        return TrailStep.objects.filter(of_audited_cases(access)).exclude(sealed | unseen)

    def cell(self, row: Any, name: str, *, in_full: bool = True) -> str:
        if name == "data":
            facts = zip(count(row.number), row.kinds, row.data)  # An altered step, whose `events` fail, still shows.
            return super().cell(TrailStep(data={f"{number} {kind}": data for number, kind, data in facts}), name)
        if name == "seals":
            return " ".join(seals_in(row))
        if name != "kinds":
            return super().cell(row, name, in_full=in_full)
        return " · ".join(
            capfirst(words(kind, "event")) for kind in (row.kinds if in_full else dict.fromkeys(row.kinds))
        )


@admin.register(Change, site=site)
class Changes(Log):
    title, singular = "Changes", "change"
    about = "Changes to policy, reviewers, accounts, breakers and the state of a domain."
    columns = ("at", "kind", "subject", "actor", "domain", "detail")
    details = ("at", "kind", "subject", "actor", "domain", "detail")
    headings = {"at": "When", "kind": "Change"}
    worded = {"kind": "change"}
    list_filter = (in_domain("domain"),)

    def visible(self, access: Access) -> QuerySet[Change]:
        return visible_changes(as_auditor(access))

    def named(self, text: str) -> Q:
        return Q(subject__in={text, text.upper()})

    def ids_between(self, since: datetime | None, until: datetime | None) -> Q:
        return Q()  # Its time has an index.
