"""The console's filters, and the forms that ask why before something is changed."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from policies.access import Access
from policies.models import Domain
from policies.roles import Ability
from reviewhub.core.errors import Invalid
from reviewhub.metrics.periods import PERIODS
from reviewhub.metrics.reading import Scope
from reviewhub.web.pages import PageRequest, errors_into

LONGEST_REASON = 10_000
USUAL_PERIOD = "24h"


def domains_where(access: Access, *abilities: Ability) -> list[Domain]:
    return [domain for domain in Domain.objects.all() if any(access.can(one, domain.id) for one in abilities)]


def named(domains: list[Domain]) -> list[tuple[str, str]]:
    return [(domain.id, domain.id) for domain in domains]


def cleaned(filters: forms.Form) -> dict[str, Any]:
    """Filters come in the address, where there is no field to show an error beside."""
    if not filters.is_valid():
        name, errors = next(iter(filters.errors.items()))
        raise Invalid(f"The filter {name} is not valid. {errors[0]}")
    return filters.cleaned_data


class Filters(forms.Form):
    domain = forms.ChoiceField(required=False, widget=forms.Select({"aria-label": "Domain"}))

    def __init__(self, request: PageRequest) -> None:
        # The usual period is the empty choice, so that its filter does not look switched on.
        period = request.GET.get("period", "").removeprefix(USUAL_PERIOD)
        super().__init__(request.GET.dict() | {"period": period}, auto_id="filter-%s")
        overseen = domains_where(request.access, Ability.MONITOR)
        self.fields["domain"].choices = [("", "All domains"), *named(overseen)]  # type: ignore[attr-defined]
        self.scope = Scope(request.access, cleaned(self)["domain"])
        self.domains = [domain for domain in overseen if self.scope.domain in ("", domain.id)]


class PeriodFilters(Filters):
    period = forms.ChoiceField(
        choices=[("" if name == USUAL_PERIOD else name, period.title) for name, period in PERIODS.items()],
        required=False,
        widget=forms.Select({"aria-label": "Period"}),
    )

    def __init__(self, request: PageRequest) -> None:
        super().__init__(request)
        self.chosen_period = PERIODS[self.cleaned_data["period"] or USUAL_PERIOD]


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=LONGEST_REASON, widget=forms.Textarea({"rows": 3}))

    def __init__(self, request: PageRequest, **options: Any) -> None:
        super().__init__(request.POST if request.method == "POST" else None, **options)
        self.fields["reason"] = self.fields.pop("reason")  # It comes last, whatever else is asked.

    def offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        self.fields[name].choices = choices  # type: ignore[attr-defined]


def submitted(request: PageRequest, form: forms.Form, act: Callable[..., str]) -> bool:
    """`act` takes the form's fields and says what it did. A refusal is left on the form."""
    if form.is_valid():
        with errors_into(form):
            messages.success(request, act(**form.cleaned_data))
            return True
    return False


def ask_then(
    request: PageRequest, form: forms.Form, act: Callable[..., str], *, back: str, **wording: Any
) -> HttpResponse:
    """A page with one form. `wording` is its title, its explanation, its button and whether that is `grave`."""
    if submitted(request, form, act):
        return redirect(back)
    return render(request, "operate/ask.html", {"form": form, "back": back, **wording})
