"""People and programs."""

from django import forms
from django.db.models import Count, Q
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone

from policies.roles import PROGRAM_ROLES, Ability, Role
from reviewhub.core.errors import NotFound
from reviewhub.core.models import Change, User
from reviewhub.people.accounts import (
    add_account,
    change_email,
    end_credentials,
    reset_authenticator,
    set_active,
    set_bulk_sender,
)
from reviewhub.people.grants import grant_role
from reviewhub.people.holders import (
    find_holder,
    find_visible_account,
    grants_of_accounts,
    visible_accounts,
    visible_grants,
    visible_groups,
    with_ways_in,
)
from reviewhub.people.passwords import link_lifetime, make_password_link
from reviewhub.people.safeguards import may_manage
from reviewhub.web.govern.fields import code_input, explained_terms
from reviewhub.web.govern.granting import RoleForm, Roles, held_as
from reviewhub.web.govern.submitting import address_of, data_for, done, press, show
from reviewhub.web.govern.tokens import Tokens
from reviewhub.web.govern.wording import CHANGES, TERMS
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page
from reviewhub.web.paging import page_of

ADMINS = (Ability.ADMINISTER,)
ROLES_OF_KIND: dict[str, list[str]] = {
    "person": [role for role in TERMS["role"] if role not in PROGRAM_ROLES],
    "program": [Role.SUBMITTER, Role.AGENT],
}


class AccountForm(RoleForm):
    name = forms.CharField(max_length=150, widget=code_input(), help_text="Letters, digits and @ . + - _")
    field_order = ["name"]

    def offer(self, roles: list[str]) -> None:
        choices = explained_terms("role", roles)
        self.fields["role"] = forms.TypedChoiceField(
            coerce=Role, choices=choices, initial=choices[0][0], widget=forms.RadioSelect
        )


class GrantForm(RoleForm):
    to = forms.CharField(label="Account or group", max_length=150, widget=code_input(), help_text="Its exact name.")
    field_order = ["to"]


class EmailForm(forms.Form):
    email = forms.EmailField(label="Email for notifications", required=False)


@page(who=ADMINS)
def index(request: PageRequest) -> HttpResponse:
    access, query = request.access, request.GET.get("q", "").strip()
    programs = request.GET.get("kind") == "programs"
    lasting = Q(tokens__expires_at=None) | Q(tokens__expires_at__gt=timezone.now())
    accounts = visible_accounts(access).filter(is_program=programs, username__icontains=query)
    accounts = accounts.annotate(live_tokens=Count("tokens", filter=lasting & Q(tokens__revoked_at=None)))
    listed = page_of(request, with_ways_in(accounts), ("username",))
    grants = grants_of_accounts([account.pk for account in listed.rows])
    rows = [(account, visible_grants(access, grants[account.pk])) for account in listed.rows]
    return show(request, "people", page=listed, rows=rows, query=query, tab="programs" if programs else "people")


@page(who=ADMINS, methods=GET_OR_POST)
def add(request: PageRequest, kind: str) -> HttpResponse:
    if kind not in ROLES_OF_KIND:
        raise NotFound("An account is a person's or a program's.")
    form = AccountForm(request.POST or None, request.access)
    form.offer(ROLES_OF_KIND[kind])
    if form.is_valid():
        with errors_into(form):
            account = add_account(request.access, program=kind == "program", **form.cleaned_data)
            return done(request, f"{account} is {held_as(form)}.", "account", account.pk)
    return show(request, "account_form", form=form, kind=kind)


@page(who=ADMINS, methods=GET_OR_POST)
def grant(request: PageRequest) -> HttpResponse:
    """By name, as an admin of some domains does not see those who have no role in them yet."""
    form = GrantForm(request.POST or None, request.access)
    if form.is_valid():
        with errors_into(form):
            holder = find_holder(form.cleaned_data["to"])
            grant_role(request.access, holder, form.cleaned_data["role"], form.cleaned_data["place"])
            to = "account" if isinstance(holder, User) else "group"
            return done(request, f"{holder} is now {held_as(form)}.", to, holder.pk)
    return show(request, "grant", form=form)


def _press(request: PageRequest, account: User) -> HttpResponse | None:
    access = request.access
    buttons = {
        "deactivate": (lambda: set_active(access, account, False), f"{account} is deactivated."),
        "reactivate": (lambda: set_active(access, account, True), f"{account} is active again."),
        "bulk": (lambda: set_bulk_sender(access, account, True), f"{account} is a bulk sender."),
        "not_bulk": (lambda: set_bulk_sender(access, account, False), f"{account} is no longer a bulk sender."),
        "reset": (lambda: reset_authenticator(access, account), f"{account} has no authenticator app now."),
        "end": (lambda: end_credentials(access, account), f"{account} has no working password or token now."),
    }
    return press(request, buttons)


@page(who=ADMINS, methods=GET_OR_POST)
def detail(request: PageRequest, number: int) -> HttpResponse:
    access, link = request.access, ""
    account = find_visible_account(access, number)
    roles, tokens = Roles(request, account), Tokens(request, account)
    if response := roles.change() or tokens.change() or _press(request, account):
        return response
    email_form = EmailForm(data_for(request, "email"), initial={"email": account.email})
    if email_form.is_valid():
        with errors_into(email_form):
            change_email(access, account, email_form.cleaned_data["email"])
            return done(request, "The address is saved.")
    if data_for(request, "link"):
        link = address_of(request, reverse("welcome", args=[number, make_password_link(access, account)]))
    manages, is_own = may_manage(access, account), account.pk == access.user.pk
    history = Change.objects.filter(subject=account.username, kind__in=[*CHANGES, "account.changed"])
    history = history.filter(access.within(Ability.ADMINISTER, "domain") | Q(domain=""))
    return show(
        request,
        "account",
        account=account,
        manages=manages,
        is_own=is_own,
        may_issue=account.is_active and (is_own or account.is_program),
        email_form=email_form,
        link=link,
        link_lifetime=link_lifetime(),
        groups=visible_groups(access).filter(user=account).order_by("name"),
        history=history.order_by("-id")[:15] if manages else (),
        **roles.card(grants_of_accounts([number])[number]),
        **(tokens.card() if manages or is_own else {}),
    )
