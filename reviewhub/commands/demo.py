import gc
import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from reviewers.spec import USUAL_KEYS, ReviewerSpec
from reviewhub.commands.base import HubCommand
from reviewhub.core.errors import Invalid
from reviewhub.demo import roster, workspace

LOOPBACK = "127.0.0.1"


def _reviewer(model: str | None, base_url: str | None) -> ReviewerSpec:
    live = roster.live_reviewer(model, base_url, has_server_key=bool(os.environ.get(roster.SERVER_KEY)))
    needed = None if base_url or live.api_key_env else USUAL_KEYS.get(live.provider_name)
    if needed and not os.environ.get(needed):
        raise Invalid(f"{model} needs a key. Set {needed}, or leave --model out to use the local model.")
    return live


def _free_port(port: int) -> int:
    from reviewhub.runtime.server import _free_address

    try:
        return _free_address(LOOPBACK, port)[1]
    except Invalid as problem:
        raise Invalid(problem.detail.replace("--host or ", "")) from None


class Command(HubCommand):
    help = "Serve a sample workspace on this machine, from a data folder of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="(default: %(default)s)")
        parser.add_argument("--model", metavar="PROVIDER:NAME", help="review new cases with this LLM")
        parser.add_argument("--base-url", metavar="URL", help=f"its server; any key goes in {roster.SERVER_KEY}")
        parser.add_argument("--reset", action="store_true", help="discard the demo's data and make the sample again")

    def execute(self, *args: Any, **options: Any) -> str | None:
        if not settings.DEMO:
            raise Invalid("Start the demo with `reviewhub demo`, which keeps it away from real data.")
        # Before anything is discarded or built.
        options["live"] = _reviewer(options["model"], options["base_url"])
        options["port"] = _free_port(options["port"])
        with workspace.own_folder(reset=options["reset"]):
            # Migrating and making the sample leave little garbage, and looking for it slows the first start.
            gc.disable()
            return super().execute(*args, **options)

    def handle(self, *args: Any, port: int, live: ReviewerSpec, **options: Any) -> None:
        from reviewhub.demo.receiver import make_secret
        from reviewhub.runtime.server import serve

        def announce(address: str) -> None:
            print(
                f"The ReviewHub demo is serving {address} (Ctrl+C stops it). Its data is in {settings.DATA_FOLDER}\n"
                f"\nSign in: {address}/demo/enter/{workspace.run.link_secret}\n",
                flush=True,
            )
            workspace.start_reviewer(live)

        make_secret()
        workspace.furnish(f"http://{LOOPBACK}:{port}", live)
        gc.enable()
        serve(LOOPBACK, port, announce)
