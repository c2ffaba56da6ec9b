import sys
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import nullcontext
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from policies.access import Access
from policies.vocabulary import DEFAULT_DOMAIN
from reviewhub.commands.base import HubCommand
from reviewhub.core.accounts import find_account
from reviewhub.core.errors import Invalid
from reviewhub.core.printing import printable
from reviewhub.importing.columns import MARKS, ORDERS
from reviewhub.importing.importer import Tally, import_file, importer_access
from reviewhub.importing.reading import BadRow, Options


def _renaming(text: str) -> tuple[str, str]:
    old, _, new = text.rpartition("=")
    if not old or not new:
        raise ArgumentTypeError("write it as COLUMN=FIELD, such as claim=statement")
    return old, new


class Command(HubCommand):
    help = "Send each row of a CSV, JSON Lines or JSON file as a signal. A second run adds nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="or - for standard input")
        parser.add_argument("--domain", default=DEFAULT_DOMAIN, help="(default: %(default)s)")
        parser.add_argument("--as", dest="account", metavar="ACCOUNT", help="the sender; default: a built-in account")
        parser.add_argument(
            "--past", action="store_true", help="rows are past decisions: measure the panel on them, and run nothing"
        )
        parser.add_argument("--rename", action="append", default=[], type=_renaming, metavar="COLUMN=FIELD")
        parser.add_argument("--dates", choices=ORDERS, help="how to read 01/02/2027")
        parser.add_argument("--decimal", choices=list(MARKS), help="how to read 1,234 and 1.234")
        parser.add_argument("--encoding", default="utf-8", help="if it has no byte-order mark (default: %(default)s)")

    def handle(self, *args: Any, file: str, domain: str, account: str | None, **options: Any) -> None:
        access = Access.of(find_account(account)) if account else importer_access(domain)
        spelling = options["encoding"], options["dates"], options["decimal"]
        reading = Options(*spelling, dict(options["rename"]), past=options["past"])
        try:
            tally = self._import(access, file, domain, reading)
        except OSError as error:
            raise Invalid(f"{error.filename or file}: {error.strerror}.") from None
        except Invalid as problem:
            raise Invalid(f"{file}: {printable(problem.detail)} Nothing was imported.") from None
        for note in tally.notes:
            self.stderr.write(f"Note: {printable(note)}", style_func=str)
        self.stdout.write(
            f"Imported {tally.added:,} of {tally.total:,} rows into {domain}: "
            f"{tally.repeated:,} already there, {tally.bad:,} refused."
        )
        if tally.bad:
            raise Invalid("Correct the refused rows and import the file again. The others will not be repeated.")

    def _import(self, access: Access, file: str, domain: str, reading: Options) -> Tally:
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with (
            nullcontext(sys.stdin.buffer) if file == "-" else open(file, "rb") as content,
            Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
        ):
            task = bar.add_task("Importing", total=None)

            def report(row: BadRow) -> None:
                console.out(f"{file}: line {row.line}: {printable(row.cause)}", highlight=False)

            def advance(tally: Tally) -> None:
                bar.update(task, total=tally.total, completed=tally.done)

            return import_file(access, content, file, domain, reading, on_bad_row=report, on_progress=advance)
