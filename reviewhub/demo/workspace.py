"""The demo's data folder, and what this run of it knows."""

import logging
import secrets
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import orjson
from django.conf import settings
from django.core.files import locks
from django.db import connection

from reviewers.adapters import warm_up
from reviewers.exchange import CallFailed
from reviewers.registry import roster as registered
from reviewers.spec import Kind, ReviewerSpec
from reviewhub.core.errors import Conflict, Invalid
from reviewhub.demo import roster
from reviewhub.runtime.private_files import create_private_file

log = logging.getLogger(__name__)

LOCK = "demo.lock"
SECONDS_BETWEEN_DOWNLOADS = 61


@dataclass
class Run:
    link_secret: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    reviewing: str = ""  # Who reviews new cases, in words.


run = Run()


def _finished_sample() -> Path:
    """Written last, so a build that was interrupted is started again."""
    folder: Path = settings.DATA_FOLDER
    return folder / "scenarios.json"


def scenario_cases() -> dict[str, str]:
    cases: dict[str, str] = orjson.loads(_finished_sample().read_bytes())
    return cases


@contextmanager
def own_folder(*, reset: bool) -> Iterator[None]:
    folder: Path = settings.DATA_FOLDER
    try:
        if not (folder / LOCK).exists() and any(folder.glob("*")):
            raise Invalid(f"{folder} holds files that the demo did not make. Move them, or set REVIEWHUB_DATA.")
        lock = create_private_file(folder / LOCK).open("w")
    except OSError as error:
        raise Invalid(f"Cannot write {error.filename}: {error.strerror}. Check REVIEWHUB_DATA.") from None
    with lock:
        if not locks.lock(lock, locks.LOCK_EX | locks.LOCK_NB):
            raise Conflict(f"A demo is already running in {folder}. Stop it, or set REVIEWHUB_DATA for this one.")
        if reset or not _finished_sample().exists():
            _finished_sample().unlink(missing_ok=True)
            for path in set(folder.iterdir()) - {folder / LOCK}:
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        yield


def furnish(address: str, live: ReviewerSpec) -> None:
    if not _finished_sample().exists():
        from reviewhub.demo.sample.building import build_sample

        print("Making three weeks of sample history. This happens once.", flush=True)
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA synchronous=OFF")
        cases = build_sample(address)
        connection.close()
        _finished_sample().write_bytes(orjson.dumps(cases, option=orjson.OPT_NON_STR_KEYS))
    # An earlier run may have had the other kind of reviewer.
    earlier = [c.spec for c in registered() if c.spec.id in roster.LIVE_IDS and c.spec.id != live.id]
    roster.seat(address, [live, *(spec.model_copy(update={"enabled": False}) for spec in earlier)])
    connection.close()


def start_reviewer(live: ReviewerSpec) -> None:
    if live.kind == Kind.LOCAL:
        run.reviewing = "The local model is loading, after a download if it is the first time. New cases wait for it."
        threading.Thread(target=_load_model, args=[live], name="demo-model", daemon=True).start()
    else:
        run.reviewing = f"New cases are reviewed by {live.model}."


def _load_model(live: ReviewerSpec) -> None:
    told = False
    while True:
        try:
            warm_up(live)
        except CallFailed as failed:
            run.reviewing = f"New cases go straight to a person, because {failed.detail}."
            if not told:
                log.warning("%s", run.reviewing)
            told = True
            time.sleep(SECONDS_BETWEEN_DOWNLOADS)
        else:
            run.reviewing = "New cases are reviewed by a real model on this machine."
            return
