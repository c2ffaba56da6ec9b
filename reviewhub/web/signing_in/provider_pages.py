"""The way to the provider and back."""

import logging
from collections.abc import Callable

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.module_loading import import_string
from django.views.decorators.http import require_GET, require_POST
from requests import RequestException

from reviewhub.core.errors import Overloaded
from reviewhub.web.signing_in.provider_adapter import refusal

log = logging.getLogger(__name__)


def _through_allauth(name: str, request: HttpRequest, provider_id: str) -> HttpResponse:
    if not settings.IDENTITY_PROVIDER:
        raise Http404
    view: Callable[..., HttpResponse] = import_string(f"allauth.socialaccount.providers.openid_connect.views.{name}")
    try:
        return view(request, provider_id)
    except RequestException as error:
        log.warning("Cannot read the configuration of REVIEWHUB_OIDC_ISSUER: %s", error)
        return refusal(request, Overloaded("The provider is not answering. The server's log has the cause."))


@require_POST
def leave(request: HttpRequest, provider_id: str) -> HttpResponse:
    response = _through_allauth("login", request, provider_id)
    if "Location" not in response:
        return response
    # Our policy lets no form lead to another site, even by a redirect. A page that moves on by itself is no form.
    page = render(request, "socialaccount/leaving.html", {"address": response["Location"]})
    page["Refresh"] = f"0; url={response['Location']}"
    return page


@require_GET
def come_back(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _through_allauth("callback", request, provider_id)
