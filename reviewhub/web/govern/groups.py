"""Groups, their members and their roles."""

from django import forms
from django.db.models import Count
from django.http import HttpResponse

from policies.roles import Ability
from reviewhub.people.grants import add_member, create_group, remove_member
from reviewhub.people.holders import (
    find_visible_account,
    find_visible_group,
    grants_of_groups,
    visible_grants,
    visible_groups,
)
from reviewhub.web.govern.fields import code_input
from reviewhub.web.govern.granting import Roles
from reviewhub.web.govern.submitting import data_for, done, number_in, press, show
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page
from reviewhub.web.paging import page_of

ADMINS = (Ability.ADMINISTER,)


class GroupForm(forms.Form):
    name = forms.RegexField(
        r"^[\w.@+-]+\Z",
        label="New group",
        max_length=150,
        strip=True,
        widget=code_input("legal"),
        error_messages={"invalid": "Use letters, digits and @ . + - _"},
    )


class MemberForm(forms.Form):
    account = forms.CharField(label="Account to add", max_length=150, widget=code_input())


@page(who=ADMINS, methods=GET_OR_POST)
def index(request: PageRequest) -> HttpResponse:
    access, form = request.access, GroupForm(request.POST or None)
    if form.is_valid():
        with errors_into(form):
            group = create_group(access, form.cleaned_data["name"])
            return done(request, f"The group {group} is ready for members.", "group", group.pk)
    listed = page_of(request, visible_groups(access).annotate(members=Count("user")), ("name",))
    grants = grants_of_groups([group.pk for group in listed.rows])
    rows = [(group, visible_grants(access, grants[group.pk])) for group in listed.rows]
    return show(request, "groups", page=listed, rows=rows, form=form, may_edit=access.can(Ability.ADMINISTER))


@page(who=ADMINS, methods=GET_OR_POST)
def detail(request: PageRequest, number: int) -> HttpResponse:
    access = request.access
    group, form = find_visible_group(access, number), MemberForm(data_for(request, "join"))
    roles = Roles(request, group)
    if form.is_valid():
        with errors_into(form):
            add_member(access, group, form.cleaned_data["account"])
            return done(request, f"{form.cleaned_data['account']} has joined {group}.")
    response = roles.change()
    if data_for(request, "leave"):
        member = find_visible_account(access, number_in(request.POST, "member"))
        response = press(request, {"leave": (lambda: remove_member(access, group, member), f"{member} has left.")})
    return response or show(
        request,
        "group",
        group=group,
        form=form,
        page=page_of(request, group.user_set.all(), ("username",)),
        may_edit=access.can(Ability.ADMINISTER),
        **roles.card(grants_of_groups([number])[number]),
    )
