"""Effects: those that need an operator, all of them, and one with its attempts."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from cases.models import Decision
from effects.models import Effect
from effects.operating import reconcile_effect, retry_effect, visible_effects
from policies.roles import Ability
from reviewhub.core.errors import NotFound
from reviewhub.metrics.reading import Scope
from reviewhub.web.operate.forms import Filters, ReasonForm, submitted
from reviewhub.web.pages import GET_OR_POST, PageRequest, page
from reviewhub.web.paging import count_of, page_of
from reviewhub.web.words import options, words

RETRY = "retry"


def effects_in(scope: Scope) -> QuerySet[Effect]:
    return visible_effects(scope.access).filter(scope.within())


def needing_an_operator(scope: Scope) -> QuerySet[Effect]:
    return effects_in(scope).filter(needs_operator_since__isnull=False)


class EffectFilters(Filters):
    status = forms.ChoiceField(
        choices=[("", "Any status"), *options("effect")], required=False, widget=forms.Select({"aria-label": "Status"})
    )
    target = forms.CharField(required=False, max_length=500)


class SettlingForm(ReasonForm):
    finding = forms.ChoiceField(label="What should happen?", widget=forms.RadioSelect)

    def __init__(self, request: PageRequest, effect: Effect) -> None:
        super().__init__(request)
        again = [] if effect.is_grant else [(RETRY, "Deliver it again, under the same key")]
        findings = [*again, ("committed", "Record that it ran"), ("failed", "Record that it did not run")]
        if effect.changes_record:
            findings = [(RETRY, "Try it again"), ("failed", "Close it, and leave the record as it is")]
        self.offer("finding", findings)
        self.fields["reason"].help_text = "Say where you looked and what you found. It goes in the effect log."


@page(who=(Ability.MONITOR,))
def troubled_effects(request: PageRequest) -> HttpResponse:
    filters = Filters(request)
    found = needing_an_operator(filters.scope)
    listed = page_of(request, found, ("needs_operator_since", "pk"))
    return render(request, "operate/effects.html", {"filters": filters, "page": listed, "count": count_of(found)})


@page(who=(Ability.MONITOR,))
def all_effects(request: PageRequest) -> HttpResponse:
    filters = EffectFilters(request)
    chosen = {name: value for name in ("status", "target") if (value := filters.cleaned_data[name])}
    found = effects_in(filters.scope).filter(**chosen)
    context = {"filters": filters, "page": page_of(request, found, ("-created_at", "-pk")), "is_all": True}
    return render(request, "operate/effects.html", context | {"is_filtered": chosen or filters.scope.domain})


@page(who=(Ability.MONITOR,), methods=GET_OR_POST)
def one_effect(request: PageRequest, key: str) -> HttpResponse:
    access = request.access
    if not (effect := effects_in(Scope(access)).select_related("case").filter(key=key).first()):
        raise NotFound("There is no such effect that you may see.")

    def settle(finding: str, reason: str) -> str:
        if finding == RETRY:
            retried = retry_effect(access, key, reason)
            return "It is being delivered again." if retried.is_live and not retried.is_held else retried.reason
        settled = reconcile_effect(access, key, "committed" if finding == "committed" else "failed", reason)
        return f"Recorded as {words(settled.status, 'effect').lower()}."

    form = SettlingForm(request, effect)
    if submitted(request, form, settle):
        return redirect("effect", key)
    decision = Decision.objects.get(case_id=effect.case_id, version=effect.decision_version)
    context: dict[str, Any] = {
        "effect": effect,
        "decision": decision,
        "approved": next(iter(decision.effects[effect.position :]), {}),  # An erased decision has none.
        "attempts": effect.case.effect_attempts.filter(effect=effect).order_by("-id"),
        "form": form,
        "may_settle": access.can(Ability.OPERATE, effect.domain_id),
    }
    return render(request, "operate/effect.html", context)
