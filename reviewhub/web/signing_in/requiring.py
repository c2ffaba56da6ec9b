"""Where an authenticator app is required, an account without one reaches only the pages that add it."""

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from reviewhub.core.models import User
from reviewhub.people.authenticators import has_authenticator, needs_authenticator
from reviewhub.runtime.browser_policy import View

ON_THE_WAY = ("mfa_activate_totp", "account_reauthenticate", "account_logout")


def require_authenticator(get_response: View) -> View:
    if settings.REQUIRE_TOTP == "nobody":
        raise MiddlewareNotUsed

    def respond(request: HttpRequest) -> HttpResponseBase:
        account = request.user
        if not isinstance(account, User) or not needs_authenticator(account) or has_authenticator(account):
            return get_response(request)
        if request.path in map(reverse, ON_THE_WAY):
            return get_response(request)
        if "HX-Request" in request.headers:
            return HttpResponseClientRedirect(reverse("mfa_activate_totp"))
        return redirect("mfa_activate_totp")

    return respond
