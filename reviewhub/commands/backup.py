from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviewhub.backups.taking import take_backup
from reviewhub.commands.base import HubCommand
from reviewhub.core.changes import COMMAND_LINE
from reviewhub.core.errors import Invalid


class Command(HubCommand):
    help = "Write everything, with the secret key, to one file. The server may go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="an earlier backup of this name is replaced")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            rows = take_backup(COMMAND_LINE, file)
        except OSError as error:
            raise Invalid(f"Cannot write {file}: {error.strerror}.") from None
        self.stdout.write(f"Wrote {rows:,} rows to {file}. It holds the secret key and every case, so keep it private.")
