from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from reviewhub.commands.base import HubCommand
from reviewhub.configuration.applying import apply_files
from reviewhub.configuration.reading import Source
from reviewhub.core.errors import Invalid

STARTER_PACKS = Path(__file__).resolve().parents[2] / "policies" / "starters"


def _source(name: str) -> Source:
    path = STARTER_PACKS / f"{name.removeprefix('starter:')}.yaml" if name.startswith("starter:") else Path(name)
    try:
        return Source.read(name, path.read_bytes())
    except OSError as error:
        starters = ", ".join(f"starter:{pack.stem}" for pack in sorted(STARTER_PACKS.glob("*.yaml")))
        hint = f" There are {starters}." if name.startswith("starter:") else ""
        raise Invalid(f"{name}: {error.strerror}.{hint}") from None


class Command(HubCommand):
    help = "Check and load configuration files, all or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE", help="a YAML file, or starter:NAME for a starter pack")
        parser.add_argument("--overwrite", action="store_true", help="replace what an admin took over in the browser")

    def handle(self, *args: Any, files: list[str], overwrite: bool, **options: Any) -> None:
        applied = apply_files([_source(name) for name in files], overwrite=overwrite)
        for warning in applied.warnings:
            self.stderr.write(f"Note: {warning}", style_func=str)
        self.stdout.write("\n".join(f"Loaded {name}" for name in applied.changed) or "Nothing changed.")
