"""An account's email address. Notifications go there, and it plays no part in signing in."""

from django.core.exceptions import ValidationError

from reviewhub.core.changes import log_change
from reviewhub.core.errors import Invalid
from reviewhub.core.models import User


def set_email(actor: str, account: User, address: str) -> None:
    try:
        address = User._meta.get_field("email").clean(address.strip(), account)
    except ValidationError:
        raise Invalid(f"{address!r} is not an email address.", field="email") from None
    if address != account.email:
        account.email = address
        account.save(update_fields=["email"])
        log_change(actor, "account.email_set", account.username)
