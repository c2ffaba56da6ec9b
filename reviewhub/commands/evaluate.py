import csv
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import BaseCommand
from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from reviewhub.commands.base import HubCommand
from reviewhub.core.errors import Invalid, Problem
from reviewhub.core.printing import printable

if TYPE_CHECKING:
    from reviewhub.evaluation.judging import Certified, Recording, Result

DECISIONS = {1.0: "support", -1.0: "oppose", 0.0: "human"}


def _limit(text: str) -> float:
    try:
        limit = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        limit = 0
    if not 0 < limit < 1:
        raise ArgumentTypeError("give a share above 0 and below 1, such as 0.05 or 5%")
    return limit


class Command(BaseCommand):
    help = "Find how many recorded cases a panel could decide alone within a limit on errors. Needs no server."
    requires_system_checks = ()
    suppressed_base_arguments = HubCommand.suppressed_base_arguments

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--history", required=True, type=Path, help="labelled reviews to learn from and certify on")
        parser.add_argument("--cases", required=True, type=Path, help="reviews of the cases to decide")
        parser.add_argument("--max-error", required=True, type=_limit, help="such as 0.05 or 5%%")
        parser.add_argument("--decisions", type=Path, help="where to write item,decision,asked")
        parser.add_argument("--encoding", default="utf-8", help="of a file with no byte-order mark")

    def handle(self, *args: Any, max_error: float, decisions: Path | None, **options: Any) -> None:
        # Imported here, so that listing the commands does not load numpy.
        from reviewhub.evaluation.judging import Result, baselines, certify

        if decisions and decisions.resolve() in (options["history"].resolve(), options["cases"].resolve()):
            raise Invalid("--decisions would overwrite a file that is being read.")
        errors = Console(stderr=True)
        with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
            history, cases = (self._read(options[name], options["encoding"], progress) for name in ("history", "cases"))
            if not history.labelled().items:
                raise Invalid(f"{options['history']}: no item has a truth, so there is nothing to learn from.")
            if strangers := sorted({v.name for v in cases.voters} - {v.name for v in history.voters}):
                errors.out(printable(f"Note: not in the history, so never asked: {', '.join(strangers)}"))
            progress.add_task("Certifying", total=None)
            certified, cases = certify(history, max_error), cases.seen_by(history.voters)
        run = certified.decide(cases)
        asked = certified.asked(cases, run)
        if decisions:
            self._write(decisions, cases.items, [DECISIONS[side] for side in run.decision], asked)
        calls = sum(map(len, asked)) / len(asked)
        own = Result.of(f"ReviewHub, certified at {max_error * 100:.4g}%", run.decision, calls, cases.truth)
        self._report(certified, history, max_error, len(asked), [own, *baselines(history, cases)])

    def _read(self, path: Path, encoding: str, progress: Progress) -> "Recording":
        from reviewhub.evaluation.recordings import read_recording

        try:
            with progress.open(path, "rb", description=f"Reading {printable(path.name)}") as file:
                return read_recording(file, encoding)
        except OSError as error:
            raise Invalid(f"{path}: {error.strerror}.") from None
        except Problem as problem:
            raise Invalid(f"{path}: {printable(problem.detail)}") from None

    def _write(self, path: Path, items: list[str], decisions: list[str], asked: list[list[str]]) -> None:
        try:
            with path.open("w", newline="", encoding="utf-8") as file:
                writer = csv.writer(file)
                writer.writerow(["item", "decision", "asked"])
                writer.writerows(zip(items, decisions, map("|".join, asked), strict=True))
        except OSError as error:
            raise Invalid(f"{path}: {error.strerror}.") from None

    def _report(
        self, certified: "Certified", history: "Recording", limit: float, cases: int, results: list["Result"]
    ) -> None:
        console = Console(highlight=False, markup=False)
        console.print(
            f"Fitted on {certified.fitted_on:,} labelled items, and tested on {certified.tested_on:,} others."
        )
        if certified.test:
            decided = int(certified.test.decided.sum())
            order = ", ".join(history.voters[column].name for column in certified.ladder.scorer.order)
            console.print(
                f"Certified: at most {limit:.1%} of its decisions are wrong, at 90% confidence, if new cases are like "
                f"these. In the test it decided {decided:,} and got {certified.test_errors:,} wrong."
            )
            console.print(printable(f"It asks in this order, and stops when it can: {order}."))
        else:
            console.print(f"No rule could be certified at {limit:.1%}, so every case goes to a person.")
        table = Table(f"On {cases:,} cases", box=box.SIMPLE_HEAD)
        for heading in ("Decided alone", "Error", "Calls a case"):
            table.add_column(heading, justify="right", no_wrap=True)
        for result in results:
            error = "-" if result.error is None else f"{result.error:.1%}"
            table.add_row(Text(printable(result.method)), f"{result.share:.1%}", error, f"{result.calls:.2f}")
        console.print(table)
