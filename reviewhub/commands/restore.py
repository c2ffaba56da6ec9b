from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from reviewhub.backups.archive import check_archive
from reviewhub.backups.loading import load_tables, replacing_everything
from reviewhub.backups.resuming import make_safe
from reviewhub.commands.base import HubCommand
from reviewhub.core.changes import COMMAND_LINE
from reviewhub.core.errors import Invalid
from reviewhub.runtime import environment
from reviewhub.runtime.installation import adopt_key, changing_installation


class Command(HubCommand):
    help = "Fill an empty installation from a backup. It starts under an emergency stop."
    prepares_installation = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--moved",
            action="store_true",
            help="the original was stopped before the backup and has not run since, so open cases need no check",
        )

    def handle(self, *args: Any, file: Path, moved: bool, **options: Any) -> None:
        try:
            header = check_archive(file)
        except OSError as error:
            raise Invalid(f"Cannot read {file}: {error.strerror}.") from None
        if environment.variable("SECRET_KEY") not in ("", header.secret_key):
            raise Invalid(
                "REVIEWHUB_SECRET_KEY is not the key of this backup. Unset it, or set it to the secret_key that "
                f"`gzip -dc {file} | head -1` shows."
            )
        settings.SECRET_KEY = header.secret_key
        with changing_installation(), replacing_everything():
            rows = load_tables(file, header)
            unknown = make_safe(COMMAND_LINE, header.taken_at, moved=moved)
            replaced = adopt_key(header.secret_key)
        self.stdout.write(f"Restored {rows:,} rows, as of {header.taken_at:%Y-%m-%d %H:%M:%S} UTC.")
        if replaced:
            self.stdout.write(f"The secret key that was here is kept as {replaced}.")
        self.stdout.write(
            f"Every domain is under an emergency stop. Effects whose result is unknown: {unknown:,}.\n"
            "Check those at their destinations on the Effects page, and then lift the stops from the banner."
        )
        if not moved:
            self.stdout.write("Tokens, roles and passwords are as they were then: revoke again what was revoked since.")
