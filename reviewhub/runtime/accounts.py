"""Sign-in by django-allauth, for accounts that an admin made."""

from allauth.account import urls
from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

# The pages that send email are left out.
PAGES = {
    "account_login",
    "account_logout",
    "account_inactive",
    "account_signup",
    "account_reauthenticate",
    "account_change_password",
    "account_set_password",
}
urlpatterns = [pattern for pattern in urls.urlpatterns if pattern.name in PAGES]


class InvitedOnly(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False
