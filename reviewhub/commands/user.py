import getpass
import sys
from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from policies.access import set_role
from policies.roles import PROGRAM_ROLES, Role
from reviewhub.commands.base import HubCommand
from reviewhub.core.accounts import create_account, find_account, mark_account, set_password
from reviewhub.core.changes import COMMAND_LINE
from reviewhub.core.errors import Invalid
from reviewhub.core.models import User
from reviewhub.people.authenticators import drop_authenticator
from reviewhub.people.emails import set_email
from reviewhub.people.identities import is_connected


def _ask_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass.getpass("Password: ")
    if password != getpass.getpass("Again: "):
        raise Invalid("The two passwords differ.")
    return password


class Command(HubCommand):
    help = "Create an account if needed, and grant it a role."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", action="append", default=[], type=str.lower, choices=[r.value for r in Role])
        parser.add_argument("--domain", action="append", default=[], help="where the role holds; default: everywhere")
        parser.add_argument("--withdraw", action="store_true", help="take the role away instead")
        parser.add_argument(
            "--password", action="store_true", help="ask for a password, or read it from standard input"
        )
        parser.add_argument("--email", help="where its notifications go")
        parser.add_argument("--reset-totp", action="store_true", help="remove its lost authenticator app")
        parser.add_argument("--bulk-sender", action="store_true", help="many cases from this account are not a storm")
        parser.add_argument("--deactivate", action="store_true", help="end its sign-ins and tokens")
        parser.add_argument("--activate", action="store_true", help="undo --deactivate")

    def handle(self, *args: Any, name: str, role: list[str], domain: list[str], **options: Any) -> None:
        roles = [Role(value) for value in role]
        changes = ("password", "reset_totp", "bulk_sender", "deactivate", "activate")
        if not roles and options["email"] is None and not any(options[flag] for flag in changes):
            raise Invalid(f"Name a role with --role: {', '.join(Role)}.")
        password = _ask_password() if options["password"] else None
        with transaction.atomic():
            if roles and not options["withdraw"] and not User.objects.filter(username=name).exists():
                create_account(COMMAND_LINE, name, program=PROGRAM_ROLES.issuperset(roles))
            account = find_account(name)
            for one in roles:
                set_role(COMMAND_LINE, account, one, domain, held=not options["withdraw"])
            if password is not None:
                set_password(COMMAND_LINE, account, password)
            if options["email"] is not None:
                set_email(COMMAND_LINE, account, options["email"])
            if options["reset_totp"]:
                drop_authenticator(COMMAND_LINE, account)
            if options["bulk_sender"]:
                mark_account(COMMAND_LINE, account, is_bulk_sender=True)
            if options["deactivate"] or options["activate"]:
                mark_account(COMMAND_LINE, account, is_active=options["activate"])
        place = f"in {', '.join(domain)}" if domain else "everywhere"
        held = f"{name} is {'no longer ' * options['withdraw']}{' and '.join(roles)} {place}."
        self.stdout.write(held if roles else f"{name} is updated.")
        if account.is_program and not options["withdraw"] and {Role.REVIEWER, Role.AUTHORITY} & {*roles}:
            self.stdout.write(f"{name} is a program's account, so it can read cases but never decide one.")
        elif not account.is_program and not account.has_usable_password() and not is_connected(account):
            self.stdout.write(f"To let it sign in: reviewhub user {name} --password")
