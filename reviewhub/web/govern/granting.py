"""The card of roles, as an account's page and a group's page both have it."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect

from policies.access import EVERYWHERE, Access
from policies.models import Domain
from policies.roles import Ability, Role
from reviewhub.people.grants import grant_role, withdraw_role
from reviewhub.people.holders import Grant, Holder, visible_accounts, visible_grants, visible_groups
from reviewhub.web.govern.submitting import data_for, done
from reviewhub.web.govern.wording import TERMS
from reviewhub.web.pages import PageRequest, errors_into


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(coerce=Role, choices=[(str(role), name) for role, (name, _) in TERMS["role"].items()])
    place = forms.ChoiceField(label="Where")

    def __init__(self, data: Any, access: Access, **initial: Any) -> None:
        super().__init__(data, initial=initial)
        domains = Domain.objects.filter(access.within(Ability.ADMINISTER, "id")).values_list("id", "id")
        everywhere = [(EVERYWHERE, "All domains")] if access.can(Ability.ADMINISTER) else []
        self.fields["place"].choices = [*everywhere, *domains]  # type: ignore[attr-defined]


class Roles:
    def __init__(self, request: PageRequest, holder: Holder) -> None:
        self._request, self._holder = request, holder
        self.form = RoleForm(data_for(request, "grant", "withdraw"), request.access)

    def change(self) -> HttpResponse | None:
        request, form = self._request, self.form
        if not form.is_valid():
            return None
        granting = request.POST["do"] == "grant"
        with errors_into(form):
            (grant_role if granting else withdraw_role)(request.access, self._holder, **form.cleaned_data)
            response = done(request, f"{self._holder} is {'now' if granting else 'no longer'} {held_as(form)}.")
            return response if granting else self._while_visible(response)
        return None

    def _while_visible(self, response: HttpResponse) -> HttpResponse:
        """With that role gone, this page may be gone for this admin too."""
        access = Access.of(self._request.user)
        if not access.can_anywhere(Ability.ADMINISTER):
            return redirect("home")
        visible = visible_accounts(access) if hasattr(self._holder, "username") else visible_groups(access)
        return response if visible.filter(pk=self._holder.pk).exists() else redirect("people")

    def card(self, grants: list[Grant]) -> dict[str, Any]:
        access = self._request.access
        held = [(grant, access.can(Ability.ADMINISTER, grant.place)) for grant in visible_grants(access, grants)]
        return {"role_form": self.form, "grants": held}


def held_as(form: RoleForm) -> str:
    role, place = form.cleaned_data["role"], form.cleaned_data["place"]
    return f"{'an' if role[0] in 'ao' else 'a'} {role} in {'all domains' if place == EVERYWHERE else place}"
