import socket
from datetime import timedelta
from typing import Any

from django.db import Error
from django.utils import timezone

from reviewhub.commands.base import HubCommand
from reviewhub.core.errors import Problem
from reviewhub.core.models import Heartbeat


class Command(HubCommand):
    help = "Exit with 1 unless a worker on this machine has looked for work in the last minute."
    prepares_installation = False

    def handle(self, *args: Any, **options: Any) -> None:
        here = Heartbeat.objects.filter(id__startswith=f"{socket.gethostname()}:")
        try:
            is_working = here.filter(at__gt=timezone.now() - timedelta(minutes=1)).exists()
        except Error as error:
            raise Problem(f"No worker can be found, as the database cannot be read: {error}") from None
        if not is_working:
            raise Problem("No worker on this machine has looked for work in the last minute.")
        self.stdout.write("A worker is running here.")
