import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import orjson

from cases.models import Case
from cases.vocabulary import label_of
from effects import history
from reviewhub.commands.base import HubCommand
from reviewhub.core.errors import Invalid, Problem


def _faults_against(checkpoint: Path) -> list[tuple[int, str]]:
    try:
        document = json.loads(checkpoint.read_bytes())  # It takes the byte-order mark that Windows may have added.
    except ValueError:
        raise Invalid(f"{checkpoint} is not a checkpoint.") from None
    return list(history.verify_against(document))


def _listed(faults: list[tuple[int, str]]) -> str:
    return "\n".join(f"{label_of(case_id)}: {fault}" for case_id, fault in faults)


class Command(HubCommand):
    help = "Check that no stored trail was altered, or write a checkpoint to keep elsewhere."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        verify = actions.add_parser("verify", help="exit with 1, naming the case, if a trail was altered")
        verify.add_argument("--checkpoint", type=Path, help="also find cases and events deleted since this one")
        actions.add_parser("checkpoint", help="write the head of every trail").add_argument("file", type=Path)

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        try:
            if action == "verify":
                self.verify(options["checkpoint"])
            else:
                self.write_checkpoint(options["file"])
        except OSError as error:
            raise Invalid(f"{error.filename}: {error.strerror}.") from None

    def write_checkpoint(self, file: Path) -> None:
        # The one that it replaces may be the only sign of a deletion.
        if file.is_file() and file.stat().st_size and (faults := _faults_against(file)):
            raise Problem(f"{_listed(faults)}\n{file} was left as it is.")
        document = history.checkpoint()
        file.write_bytes(orjson.dumps(document))
        self.stdout.write(f"Wrote the heads of {len(document['heads']):,} trails. Keep the file elsewhere.")

    def verify(self, checkpoint: Path | None) -> None:
        case_ids = list(Case.objects.order_by("id").values_list("id", flat=True))
        faults = _faults_against(checkpoint) if checkpoint else []
        faults += history.verify(case_ids)
        if faults:
            raise Problem(_listed(faults))
        self.stdout.write(f"The trails of all {len(case_ids):,} cases are intact.")
