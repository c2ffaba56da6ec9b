"""Pages with several forms: each button names what it does, and only its own form is bound."""

from collections.abc import Callable, Mapping
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render

from reviewhub.core.errors import Conflict, Invalid
from reviewhub.web.pages import PageRequest

LARGEST_ID = 2**31 - 1


def data_for(request: PageRequest, *acts: str) -> QueryDict | None:
    return request.POST if request.POST.get("do") in acts else None


def number_in(data: QueryDict, key: str, default: int | None = None) -> int:
    text = data.get(key, str(default))
    if not (text.isascii() and text.isdigit() and len(text) <= 10 and int(text) <= LARGEST_ID):
        raise Invalid(f"{key} must be a whole number.")
    return int(text)


def done(request: PageRequest, message: str, to: str = "", *arguments: object) -> HttpResponse:
    messages.success(request, message)
    return redirect(to or request.path, *arguments)


def press(request: PageRequest, buttons: Mapping[str, tuple[Callable[[], object], str]]) -> HttpResponse | None:
    """Runs the action of a button that has no fields. A conflict is told on the page that it came from."""
    if (button := buttons.get(request.POST.get("do", ""))) is None:
        return None
    try:
        button[0]()
    except Conflict as conflict:
        messages.error(request, conflict.detail)
        return redirect(request.path)
    return done(request, button[1])


def show(request: PageRequest, template: str, **context: Any) -> HttpResponse:
    refused = any(isinstance(value, BaseForm) and value.errors for value in context.values())
    return render(request, f"govern/{template}.html", context, status=400 if refused else 200)


def address_of(request: PageRequest, path: str = "") -> str:
    """As others reach this server, which behind a proxy need not be as this request did."""
    return f"{settings.BASE_URL or request.build_absolute_uri('/').rstrip('/')}{path}"
