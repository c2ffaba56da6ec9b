from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import orjson

from cases.models import Case
from cases.vocabulary import label_of
from effects import history
from reviewhub.commands.base import HubCommand
from reviewhub.core.errors import Invalid, Problem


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
                document = history.checkpoint()
                options["file"].write_bytes(orjson.dumps(document))
                self.stdout.write(f"Wrote the heads of {len(document['heads']):,} trails. Keep the file elsewhere.")
        except OSError as error:
            raise Invalid(f"{error.filename}: {error.strerror}.") from None
        except orjson.JSONDecodeError:
            raise Invalid("This is not a checkpoint.") from None

    def verify(self, checkpoint: Path | None) -> None:
        case_ids = list(Case.objects.order_by("id").values_list("id", flat=True))
        faults = list(history.verify_against(orjson.loads(checkpoint.read_bytes()))) if checkpoint else []
        faults += history.verify(case_ids)
        if faults:
            raise Problem("\n".join(f"{label_of(case_id)}: {fault}" for case_id, fault in faults))
        self.stdout.write(f"The trails of all {len(case_ids):,} cases are intact.")
