from io import StringIO

import pytest
from django.core.management import call_command

from reviewhub.cli import load_command


@pytest.fixture
def command(hub):
    """Runs one of ReviewHub's commands on the hub's database, and returns what it printed."""

    def run(name, *arguments):
        printed = StringIO()
        call_command(load_command(name), *map(str, arguments), stdout=printed)
        return printed.getvalue()

    return run
