"""What becomes of a person whom the provider has vouched for."""

import logging
from typing import Any, NoReturn, cast

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from reviewhub.core.errors import Conflict, Forbidden, Problem
from reviewhub.core.models import User
from reviewhub.people.identities import admit, follow_email, follow_groups, groups_for, is_connected, name_for
from reviewhub.runtime.identity_provider import IdentityProvider

log = logging.getLogger(__name__)


def refusal(request: HttpRequest, problem: Problem) -> HttpResponse:
    return render(request, "socialaccount/refused.html", {"problem": problem}, status=problem.status)


def _refuse(request: HttpRequest, problem: Problem) -> NoReturn:
    raise ImmediateHttpResponse(refusal(request, problem))


class ProviderAccounts(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        """allauth would invent a name where one is taken. `pre_social_login` makes the account, or refuses."""
        return False

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        provider = cast(IdentityProvider, settings.IDENTITY_PROVIDER)  # With none, the callback is a 404.
        told = sociallogin.account.extra_data
        claims = told.get("id_token", {}) | told.get("userinfo", {})
        if told.get("id_token", {}).get("sub") != claims["sub"]:  # OpenID Connect requires this, and allauth omits it.
            _refuse(request, Forbidden("The provider sent no ID token for the person whom it named."))
        if sociallogin.state.get("process") != "login":
            if isinstance(request.user, User) and is_connected(request.user):
                _refuse(request, Conflict("This account is already connected. Disconnect it first."))
            return
        try:
            with transaction.atomic():
                if not sociallogin.is_existing:
                    sociallogin.user = sociallogin.account.user = admit(name_for(claims, provider.name_claim))
                    sociallogin.account.save()
                follow_email(sociallogin.user, claims)
                follow_groups(sociallogin.user, groups_for(claims.get(provider.groups_claim), provider.groups))
        except Problem as problem:
            _refuse(request, problem)

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Exception | None = None, **_: Any
    ) -> None:
        if exception:
            log.warning("Single sign-on failed: %s", exception)
            _refuse(request, Forbidden("The provider's answer was not accepted. The server's log has the cause."))
        if "error" in request.GET:
            log.warning("The provider refused a sign-in: %.100r", request.GET["error"])
            _refuse(request, Forbidden("The provider did not let you in, or you cancelled."))
        _refuse(request, Forbidden("This attempt took too long, or began in another browser."))
