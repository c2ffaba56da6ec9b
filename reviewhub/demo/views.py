"""The demo's own pages: signing in by link, switching accounts, the scenarios, and what the receiver got."""

from datetime import datetime
from secrets import compare_digest
from typing import Any

import orjson
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from reviewhub.core.errors import Invalid
from reviewhub.core.models import User
from reviewhub.demo import receiver, workspace
from reviewhub.demo.roster import FIRST_PERSON, PEOPLE
from reviewhub.demo.scenarios import SCENARIOS
from reviewhub.web.pages import ANYONE_SIGNED_IN, POST, PageRequest, page

BACKEND = "reviewhub.web.signing_in.sessions.Accounts"
MOST_SHOWN = 200


def frame(request: HttpRequest) -> dict[str, Any]:
    """A context processor."""
    return {"demo_people": list(PEOPLE), "demo_reviewing": workspace.run.reviewing}


def _become(request: HttpRequest, name: str) -> bool:
    account = User.objects.filter(username=name, is_active=True).first() if name in PEOPLE else None
    if account:
        login(request, account, BACKEND)
    return account is not None


@require_safe
@never_cache
def enter(request: HttpRequest, secret: str = "") -> HttpResponse:
    is_right = compare_digest(secret.encode(), workspace.run.link_secret.encode())
    # An admin may have deactivated the first account.
    if is_right and any(_become(request, name) for name in (FIRST_PERSON, *PEOPLE)):
        return redirect("home")
    return render(request, "demo/signed_out.html", {"is_stale": bool(secret)}, status=403 if secret else 200)


@page(who=ANYONE_SIGNED_IN, methods=POST)
def switch(request: PageRequest) -> HttpResponse:
    if not _become(request, request.POST.get("account", "")):
        raise Invalid("That is not an active sample account.")
    then = request.POST.get("next", "")
    return redirect(then if then.startswith("/") and url_has_allowed_host_and_scheme(then, None) else "home")


@page(who=ANYONE_SIGNED_IN)
def scenarios(request: PageRequest) -> HttpResponse:
    cases = workspace.scenario_cases()
    listed = [(scenario, cases[str(number)]) for number, scenario in enumerate(SCENARIOS, 1)]
    return render(request, "demo/scenarios.html", {"scenarios": listed})


@page(who=ANYONE_SIGNED_IN)
def received(request: PageRequest) -> HttpResponse:
    effects = [
        effect | {"at": datetime.fromisoformat(effect["at"]), "params": orjson.dumps(effect["params"]).decode()}
        for effect in reversed(receiver.received()[-MOST_SHOWN:])
    ]
    return render(request, "demo/received.html", {"effects": effects})
