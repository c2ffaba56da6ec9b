"""Those of django-allauth's pages that ReviewHub uses. None that sends email is among them."""

from typing import Any

from allauth.account import urls
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache

from reviewhub.runtime.identity_provider import PROVIDER_ID
from reviewhub.web.govern.welcome import welcome
from reviewhub.web.signing_in import security

PASSWORD_PAGES = {
    "account_login",
    "account_logout",
    "account_inactive",
    "account_signup",
    "account_reauthenticate",
    "account_change_password",
}
SINGLE_SIGN_ON = "reviewhub.web.signing_in.provider_pages"


def _on_first_use(route: str, view: str, name: str, **fixed: str) -> URLPattern:
    """These views import libraries that an installation may never need."""

    @never_cache
    def respond(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        response: HttpResponseBase = import_string(view)(request, **arguments)
        return response

    return path(route, respond, fixed, name=name)


urlpatterns = [
    *(pattern for pattern in urls.urlpatterns if pattern.name in PASSWORD_PAGES),
    path("welcome/<int:number>/<str:secret>", welcome, name="welcome"),
    path("security/", security.overview, name="mfa_index"),
    # A password of its own would keep an account open after its provider has closed it, so only a link sets the first.
    path("security/", security.overview, name="account_set_password"),
    path("security/", security.overview, name="socialaccount_connections"),
    _on_first_use("code/", "allauth.mfa.base.views.authenticate", "mfa_authenticate"),
    _on_first_use("code/again/", "allauth.mfa.base.views.reauthenticate", "mfa_reauthenticate"),
    _on_first_use("authenticator/add/", "allauth.mfa.totp.views.activate_totp", "mfa_activate_totp"),
    _on_first_use("authenticator/remove/", "allauth.mfa.totp.views.deactivate_totp", "mfa_deactivate_totp"),
    _on_first_use("recovery/", "allauth.mfa.recovery_codes.views.view_recovery_codes", "mfa_view_recovery_codes"),
    _on_first_use(
        "recovery/new/", "allauth.mfa.recovery_codes.views.generate_recovery_codes", "mfa_generate_recovery_codes"
    ),
    _on_first_use("sso/", f"{SINGLE_SIGN_ON}.leave", "openid_connect_login", provider_id=PROVIDER_ID),
    _on_first_use("sso/callback/", f"{SINGLE_SIGN_ON}.come_back", "openid_connect_callback", provider_id=PROVIDER_ID),
]
