"""What every command does first, so that each works on an empty data folder."""

from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from reviewhub.core import wake
from reviewhub.runtime.installation import prepare_installation
from reviewhub.tasks.waking import send_wake_up


class HubCommand(BaseCommand):
    """Raise a Problem from `handle` to print its detail and exit with 1."""

    requires_system_checks = ()
    prepares_installation = True
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        if self.prepares_installation:
            prepare_installation()
            if settings.REDIS_URL:
                wake.connect(send_wake_up)
        return super().execute(*args, **options)
