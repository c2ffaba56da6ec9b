"""Fetches a model and keeps its built graph in the user's cache folder."""

import hashlib
import shutil
from pathlib import Path

from filelock import FileLock
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError
from platformdirs import user_cache_path

from reviewers.adapters.local import deberta
from reviewers.exchange import CallFailed, Failure

FILES = ("config.json", "tokenizer.json", "model.safetensors")


def prepare(name: str) -> Path:
    """A folder with the graph, the tokenizer and the configuration of a hub model or of a model in a folder."""
    config, tokenizer, weights = sources = [_fetch(name, file) for file in FILES]
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in sources]
    key = hashlib.sha256(repr((deberta.GRAPH_VERSION, stamps)).encode()).hexdigest()[:24]
    folder = user_cache_path("reviewhub") / "models" / key
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            draft = folder.with_suffix(".draft")
            # A build that was killed leaves its draft to the next one.
            draft.mkdir(exist_ok=True)
            try:
                deberta.build(config, weights, draft)
                shutil.copyfile(config, draft / "config.json")
                shutil.copyfile(tokenizer, draft / "tokenizer.json")
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


def _fetch(name: str, file: str) -> Path:
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / file).is_file():
            raise CallFailed(Failure.NOT_READY, f"the folder {name} has no {file}")
        return folder / file
    try:
        # A copy on this machine is never refreshed: the reviewer's record belongs to these weights.
        cached = try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
    except HFValidationError:
        raise CallFailed(Failure.NOT_READY, f"{name} is neither a folder nor the name of a hub model") from None
    except LocalEntryNotFoundError:
        raise CallFailed(Failure.NOT_READY, f"{name} is not on this machine, and the hub cannot be reached") from None
