"""How ReviewHub differs from django-allauth's defaults for passwords and authenticator apps."""

import base64
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from reviewhub.core.models import User

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

SIGNED_IN_AT = "signed_in_at"
FRESH_SECONDS = 300
# Groups are read, and a closed account is noticed, only at a sign-in.
PROVIDER_SESSION = timedelta(hours=12)


class InvitedOnly(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def post_login(self, request: HttpRequest, user: User, **facts: Any) -> Any:
        request.session[SIGNED_IN_AT] = time.time()
        if "sociallogin" in (facts["signal_kwargs"] or {}):
            request.session.set_expiry(PROVIDER_SESSION)
        return super().post_login(request, user, **facts)

    def is_reauthentication_required(self, *, app: str, **facts: Any) -> bool:
        """Before a way of signing in changes, unless the person has just signed in or has nothing to be asked for."""
        if app == "allauth.account":  # Changing a password asks for the old one itself.
            return False
        is_fresh = time.time() - self.request.session.get(SIGNED_IN_AT, 0) < FRESH_SECONDS
        return not is_fresh and bool(self.get_reauthentication_methods(self.request.user))


def _cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(salted_hmac("authenticators", "key", algorithm="sha256").digest()))


class EncryptedAuthenticators(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "That code is wrong or was already used. Try the next one."
    }

    def encrypt(self, text: str) -> str:
        return _cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return _cipher().decrypt(encrypted_text).decode()

    def get_totp_label(self, user: User) -> str:
        return f"{user.username} at {self.request.get_host().rsplit(':', 1)[0]}"

    def build_totp_svg(self, url: str) -> str:
        """On white, as a camera cannot read it on a dark page."""
        import qrcode
        from qrcode.image.svg import SvgPathFillImage

        return str(qrcode.make(url, image_factory=SvgPathFillImage).to_string(encoding="unicode"))
