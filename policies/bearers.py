"""Whose a token is, and what it may do. Every API request asks, so this is one statement."""

from django.db import connection, models
from django.utils import timezone

from policies.access import GRANTS, Access
from reviewhub.core.accounts import token_digest
from reviewhub.core.models import User
from reviewhub.core.statements import Prepared

FLAGS = [field.attname for field in User._meta.concrete_fields if isinstance(field, models.BooleanField)]
BEARER = Prepared(f"""
WITH bearer AS (
    SELECT account.id, username, {", ".join(FLAGS)} FROM core_token JOIN core_user account ON account.id = user_id
    WHERE digest = %(digest)s AND is_active AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > %(now)s)
)
SELECT * FROM bearer LEFT JOIN ({GRANTS % {"user": "(SELECT id FROM bearer)"}}) grants ON TRUE
""")


def access_for_token(secret: str) -> Access | None:
    """The account's other columns, such as its email, are read if they are used."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with connection.cursor() as cursor:
        cursor.execute(BEARER, {"digest": token_digest(secret), "now": now})
        found = cursor.fetchall()
    if not found:
        return None
    account_id, name, *flags = found[0][:-2]
    account = User.from_db("default", ("id", "username", *FLAGS), (account_id, name, *map(bool, flags)))
    return Access.holding(account, [row[-2:] for row in found])
