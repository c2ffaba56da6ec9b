"""Every page reads its session and its account. Django would compile both queries anew each time."""

from typing import Any

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib.sessions.backends import db
from django.utils import timezone

from reviewhub.core import rows
from reviewhub.core.models import User
from reviewhub.core.statements import Prepared

LIVE_SESSION = Prepared("SELECT * FROM django_session WHERE session_key = %s AND expire_date > %s")


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        for session in self.model.objects.raw(LIVE_SESSION, [self.session_key, timezone.now()]):
            return self.decode(session.session_data)
        return super().load()  # It also forgets the unknown key.


class Accounts(AuthenticationBackend):  # type: ignore[misc]
    def get_user(self, user_id: int) -> User | None:
        return next((user for user in rows.fetch(User, "id", [user_id]) if user.is_active), None)
