"""Fetches a model and keeps its built graph in the user's cache folder."""

import hashlib
import shutil
from pathlib import Path

import httpx2
from filelock import FileLock
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError, OfflineModeIsEnabled
from platformdirs import user_cache_path

from reviewers.exchange import CallFailed, Failure

GRAPH_VERSION = 1
GRAPH_FILE = "graph.onnx"
FILES = ("config.json", "tokenizer.json", "model.safetensors")


def prepare(name: str) -> Path:
    """A folder with the graph, the tokenizer and the configuration of a hub model or of a model in a folder."""
    config, tokenizer, weights = sources = [_fetch(name, file) for file in FILES]
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in sources]
    key = hashlib.sha256(repr((GRAPH_VERSION, stamps)).encode()).hexdigest()[:24]
    folder = user_cache_path("reviewhub") / "models" / key
    if folder.exists():
        return folder
    # Importing onnx stalls every thread for half a second, so only a build does it.
    from reviewers.adapters.local import deberta

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            draft = folder.with_suffix(".draft")
            # A build that was killed leaves its draft to the next one.
            draft.mkdir(exist_ok=True)
            try:
                deberta.build(config, weights, draft / GRAPH_FILE)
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
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            return Path(cached)
        # With no network a download retries for half a minute, while this fails at once.
        get_hf_file_metadata(hf_hub_url(name, file))
        return Path(hf_hub_download(name, file))
    except HFValidationError:
        raise CallFailed(Failure.NOT_READY, f"{name} is neither a folder nor the name of a hub model") from None
    except HfHubHTTPError as error:
        status = error.response.status_code
        raise CallFailed(Failure.NOT_READY, f"the hub answered {status} for {file} of {name}") from None
    except (httpx2.TransportError, LocalEntryNotFoundError, OfflineModeIsEnabled):
        raise CallFailed(Failure.NOT_READY, f"{name} is not on this machine, and the hub cannot be reached") from None
