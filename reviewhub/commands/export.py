import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cases.models import Case
from policies.access import EVERYWHERE, Access
from policies.roles import Role
from reviewhub.commands.base import HubCommand
from reviewhub.core.accounts import find_account
from reviewhub.core.changes import COMMAND_LINE
from reviewhub.core.errors import Invalid
from reviewhub.core.models import User
from reviewhub.core.shapes import read_shape
from reviewhub.exporting.exporter import ExportOptions, export_cases
from reviewhub.exporting.formats import FORMATS
from reviewhub.exporting.tables import TABLES


def _save(pieces: Iterable[bytes], path: Path) -> None:
    """Whole or not at all, so that an export that breaks off cannot pass for a complete one."""
    if path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
        with path.open("wb") as stream:
            stream.writelines(pieces)
        return
    with TemporaryDirectory(dir=path.resolve().parent, prefix=".reviewhub-") as folder:
        part = Path(folder, "part")
        with part.open("wb") as stream:
            stream.writelines(pieces)
        part.replace(path.resolve())


class Command(HubCommand):
    help = "Write cases, decisions or recorded panels as CSV or JSON Lines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=list(TABLES), help="panels is what `evaluate` reads")
        parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard output")
        parser.add_argument("--format", choices=list(FORMATS), help="default: by the file's name, or else csv")
        parser.add_argument("--domain")
        parser.add_argument("--since", metavar="DAY", help="cases opened on this day or later, such as 2027-01-02")
        parser.add_argument("--until", metavar="DAY", help="cases opened on this day or earlier")
        parser.add_argument("--as", dest="account", metavar="ACCOUNT", help="default: all but what is quarantined")

    def handle(self, *args: Any, kind: str, file: str, account: str | None, **options: Any) -> None:
        options["format"] = options["format"] or ("jsonl" if file.lower().endswith((".jsonl", ".ndjson")) else "csv")
        wanted = read_shape(ExportOptions, {name: options[name] for name in ExportOptions.model_fields})
        if account:
            pieces = export_cases(Access.of(find_account(account)), kind, wanted)
        else:
            anyone = Access(User(username=COMMAND_LINE), frozenset({(Role.AUDITOR, EVERYWHERE)}))
            pieces = export_cases(anyone, kind, wanted, Case.objects.filter(quarantine=None))
        try:
            if file == "-":
                sys.stdout.buffer.writelines(pieces)
                sys.stdout.flush()
            else:
                _save(pieces, Path(file))
        except BrokenPipeError:  # As after `| head`.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except OSError as error:
            raise Invalid(f"{file}: {error.strerror}.") from None
