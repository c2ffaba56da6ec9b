"""Declares pages. Each states who may open it, and a refusal becomes words that the person can act on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from datetime import UTC, tzinfo
from functools import wraps
from typing import Any
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from django.contrib.auth.views import redirect_to_login
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed
from django.shortcuts import render
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django_htmx.http import reswap, retarget
from django_htmx.middleware import HtmxDetails

from policies.access import Access
from policies.roles import Ability
from reviewhub.core.errors import Forbidden, Invalid, NotFound, Problem, Unauthenticated
from reviewhub.core.models import User

ANYONE_SIGNED_IN: tuple[Ability, ...] = tuple(Ability)
GET, POST, GET_OR_POST = ("GET", "HEAD"), ("POST",), ("GET", "HEAD", "POST")
ZONE_COOKIE = "reviewhub_zone"

View = Callable[..., HttpResponseBase]


class PageRequest(HttpRequest):
    user: User
    access: Access
    htmx: HtmxDetails


def _zone_of(request: HttpRequest) -> tzinfo:
    """The script keeps the browser's zone in a cookie."""
    try:
        return ZoneInfo(unquote(request.COOKIES.get(ZONE_COOKIE, "UTC")))
    except (KeyError, ValueError, OSError):
        return UTC


def show_problem(request: PageRequest, problem: Problem) -> HttpResponse:
    if not request.htmx:
        return render(request, "problem.html", {"problem": problem}, status=problem.status)
    response = render(request, "parts/problem.html", {"problem": problem}, status=problem.status)
    return reswap(retarget(response, "#notices"), "innerHTML")


def _admit(request: PageRequest, who: tuple[Ability, ...], arguments: dict[str, Any]) -> None:
    request.access = access = Access.of(copy(request.user))  # The account itself: its lazy proxy slows each read.
    if who != ANYONE_SIGNED_IN and not any(access.can_anywhere(ability) for ability in who):
        raise Forbidden(f"{access.name} may not {who[0].wording}. An admin can grant a role that may.")
    sent = [value for data in (request.GET, request.POST) for _, values in data.lists() for value in values]
    if any("\x00" in str(value) for value in (*arguments.values(), *sent)):
        raise Invalid("Text may not hold the NUL character.")


def page(*, who: tuple[Ability, ...], methods: tuple[str, ...] = GET) -> Callable[[View], View]:
    """The account needs one of `who` in some domain. The view, or the action that it calls, checks which domain."""

    def declare(view: View) -> View:
        @wraps(view)
        def respond(request: PageRequest, **arguments: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                if request.htmx:
                    return show_problem(request, Unauthenticated("You are signed out. Sign in again in another tab."))
                return redirect_to_login(request.get_full_path() if request.method in GET else "/")
            if request.method not in methods:
                return HttpResponseNotAllowed(methods)
            with timezone.override(_zone_of(request)):
                try:
                    _admit(request, who, arguments)
                    response = view(request, **arguments)
                except Problem as problem:
                    response = show_problem(request, problem)
            add_never_cache_headers(response)
            return response

        respond.who = who  # type: ignore[attr-defined]
        return respond

    return declare


@contextmanager
def errors_into(form: BaseForm) -> Iterator[None]:
    """Shows an action's refusal on the valid form that asked for it, beside its field, so nothing typed is lost."""
    try:
        yield
    except NotFound:
        raise
    except Problem as problem:
        field = problem.facts.get("field")
        if field in form.fields:
            form.add_error(field, problem.detail.removeprefix(f"{field}: "))
        else:
            form.add_error(None, problem.detail)
