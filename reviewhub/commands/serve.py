from argparse import ArgumentParser
from typing import Any

from reviewhub.commands.base import HubCommand


class Command(HubCommand):
    help = "Serve the pages and the API. With no Redis, also run the workers and timers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="(default: %(default)s)")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        from reviewhub.runtime.server import serve

        serve(host, port)
