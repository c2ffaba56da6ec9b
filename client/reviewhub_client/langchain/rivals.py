"""Finds the nodes in which several calls asked at once.

Such a node shows one interrupt, and on resuming its answer goes to whichever call asks first.
"""

from traceback import walk_tb
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.errors import GraphInterrupt
from langgraph.types import interrupt


class Rivals(BaseCallbackHandler):
    run_inline = True

    def __init__(self) -> None:
        self._scratchpads: dict[str, Any] = {}

    def watching(self, config: RunnableConfig) -> RunnableConfig:
        return merge_configs(config, {"callbacks": [self]})

    def on_chain_error(self, error: BaseException, **_: Any) -> None:
        # LangGraph counts a task's questions on a scratchpad, and shows it nowhere but in the frame that raised.
        if isinstance(error, GraphInterrupt):
            for frame, _line in walk_tb(error.__traceback__):
                if frame.f_code is interrupt.__code__ and (scratchpad := frame.f_locals.get("scratchpad")):
                    self._scratchpads[error.args[0][0].id] = scratchpad

    def share(self, interrupt_id: str) -> bool:
        scratchpad = self._scratchpads.pop(interrupt_id, None)
        return scratchpad is not None and scratchpad.interrupt_counter() > len(scratchpad.resume) + 1
