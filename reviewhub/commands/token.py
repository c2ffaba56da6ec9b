from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.utils import timezone

from reviewhub.commands.base import HubCommand
from reviewhub.core.accounts import find_account, issue_token, revoke_token
from reviewhub.core.changes import COMMAND_LINE
from reviewhub.core.errors import Invalid, NotFound


class Command(HubCommand):
    help = "Print a new API token for an account. It is shown only once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--label", default="", help="what the token is for")
        parser.add_argument("--days", type=float, help="let it expire after this many days")
        parser.add_argument("--revoke", metavar="START", help="revoke the token that starts so, or `all`, instead")

    def handle(self, *args: Any, name: str, label: str, days: float | None, revoke: str | None, **options: Any) -> None:
        account = find_account(name)
        if revoke:
            tokens = [t for t in account.tokens.filter(revoked_at=None) if revoke == "all" or revoke.startswith(t.hint)]
            if not tokens:
                raise NotFound(f"{name} has no such token. Give at least its first 11 characters.")
            for token in tokens:
                revoke_token(COMMAND_LINE, token)
                self.stdout.write(f"Revoked {token}")
            return
        if days is not None and not 0 < days <= 36_500:
            raise Invalid("--days must be above 0 and at most 36500.")
        expires_at = timezone.now() + timedelta(days=days) if days else None
        self.stdout.write(issue_token(COMMAND_LINE, account, label=label, expires_at=expires_at))
