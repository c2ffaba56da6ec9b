"""The `reviewhub` program: the modules of reviewhub.commands, then Django's own commands."""

import logging
import os
import pkgutil
import sys
from importlib import import_module
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, ManagementUtility, get_commands

from reviewhub import commands
from reviewhub.core.errors import Problem
from reviewhub.runtime.environment import isolate_demo


def own_commands() -> dict[str, str]:
    """Module names by command. A command named for a Python keyword lives in a module such as `import_`."""
    names = [module.name for module in pkgutil.iter_modules(commands.__path__) if module.name != "base"]
    return {name.rstrip("_"): f"{commands.__name__}.{name}" for name in names}


def load_command(name: str) -> BaseCommand:
    command: BaseCommand = import_module(own_commands()[name]).Command()
    return command


class Program(ManagementUtility):
    def fetch_command(self, subcommand: str) -> BaseCommand:
        if subcommand in own_commands():
            return load_command(subcommand)
        if subcommand not in get_commands():
            sys.exit(f"There is no command {subcommand!r}.\n\n{self.main_help_text()}")
        return super().fetch_command(subcommand)

    def main_help_text(self, commands_only: bool = False) -> str:
        if commands_only:
            return "\n".join([*own_commands(), *sorted(get_commands())])
        summaries = {name: load_command(name).help.partition("\n")[0] for name in own_commands()}
        lines = "\n".join(f"  {name:<10}{summary}" for name, summary in summaries.items())
        return (
            f"Usage: reviewhub COMMAND [--help]\n\n{lines}\n\n"
            "Django's commands work too; `reviewhub help --commands` lists them."
        )


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments in (["--version"], ["version"]):
        print(version("reviewhub"))
        return
    if arguments[:1] == ["demo"]:
        isolate_demo()
    os.environ["DJANGO_SETTINGS_MODULE"] = "reviewhub.settings"
    try:
        django.setup()
        logging.captureWarnings(True)
        Program(["reviewhub", *arguments]).execute()
    except (Problem, ImproperlyConfigured) as refusal:
        sys.exit(str(refusal))
    except KeyboardInterrupt:
        sys.exit(130)
