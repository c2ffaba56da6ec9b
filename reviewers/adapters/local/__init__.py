"""An entailment model on this CPU as a reviewer. It needs the extra `local`, which only `_load` imports."""

import asyncio
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from policies.vocabulary import SeatRole
from reviewers.adapters.local.weighing import weigh
from reviewers.exchange import Answer, Brief, CallFailed, Failure
from reviewers.spec import ReviewerSpec

if TYPE_CHECKING:
    from reviewers.adapters.local.entailment import EntailmentModel

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
SECONDS_BEFORE_RETRY = 60

_lock = threading.Lock()
_models: dict[str, Future["EntailmentModel"]] = {}
_failed_at: dict[str, float] = {}
# Not the loop's default pool, where name look-ups would queue behind inference.
_inference = ThreadPoolExecutor(thread_name_prefix="local-model")


class LocalReviewer:
    def __init__(self, spec: ReviewerSpec) -> None:
        self._spec = spec

    async def ask(self, brief: Brief) -> Answer:
        unreadable = not brief.statement.strip() or not any(item.text.strip() for item in brief.evidence)
        if unreadable or brief.role == SeatRole.RESOLVER:
            return Answer(weigh(brief, []))
        try:
            model = await asyncio.wrap_future(loading(self._spec))
        except CallFailed as failed:
            # Callers share the load, but each needs an exception of its own.
            raise CallFailed(failed.failure, failed.detail) from None
        cancelled = threading.Event()
        try:
            scores = await asyncio.wrap_future(_inference.submit(model.score, brief, cancelled))
        finally:
            cancelled.set()
        return Answer(weigh(brief, scores))


def loading(spec: ReviewerSpec) -> Future["EntailmentModel"]:
    """One load, and one copy in memory, for all the reviewers that use a model."""
    name = spec.model or DEFAULT_MODEL
    with _lock:
        if name in _failed_at and time.monotonic() - _failed_at[name] >= SECONDS_BEFORE_RETRY:
            del _failed_at[name], _models[name]
        if name not in _models:
            _models[name] = Future()
            # A running future cannot be cancelled by one of those who wait for it.
            _models[name].set_running_or_notify_cancel()
            # A daemon, so that a download does not hold up the process's exit.
            threading.Thread(target=_load, args=(name, _models[name]), name="model-load", daemon=True).start()
        return _models[name]


def _load(name: str, model: Future["EntailmentModel"]) -> None:
    try:
        from reviewers.adapters.local.entailment import EntailmentModel
        from reviewers.adapters.local.store import prepare

        model.set_result(EntailmentModel(prepare(name)))
        return
    except ImportError as error:
        detail = f"local reviewers need the extra reviewhub[local], and {error.name} is not installed"
    except CallFailed as failed:
        detail = failed.detail
    except Exception as error:
        detail = f"the model {name} could not be loaded: {type(error).__name__}: {str(error)[:200]}"
    with _lock:
        _failed_at[name] = time.monotonic()
    model.set_exception(CallFailed(Failure.NOT_READY, detail))
