"""Runs a prepared model over a brief, one window of evidence at a time."""

import json
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from reviewers.adapters.local.store import GRAPH_FILE
from reviewers.adapters.local.weighing import Score
from reviewers.exchange import Brief, CallFailed, Failure

# These models learnt from short paragraphs, and attention costs the square of the length.
WINDOW = 256
OVERLAP = 64
MOST_THREADS = 4


def windows(tokens: list[int]) -> Iterator[list[int]]:
    """Every token is in a window, and the last window is as full as the others."""
    last_start = max(len(tokens) - WINDOW, 0)
    for start in (*range(0, last_start, WINDOW - OVERLAP), last_start):
        yield tokens[start : start + WINDOW]


def inputs_for(tokens: list[int], config: dict[str, Any]) -> dict[str, NDArray[np.int64]]:
    """Distances between tokens are exact when short, and fall in ever wider buckets when long."""
    buckets, count = config["position_buckets"], len(tokens)
    exact = buckets // 2
    distance = np.arange(1 - count, count)
    growth = np.log(np.maximum(abs(distance), exact) / exact) / np.log((config["max_position_embeddings"] - 1) / exact)
    bucket = np.where(abs(distance) <= exact, distance, np.sign(distance) * (exact + np.ceil(growth * (exact - 1))))
    used, place = np.unique(np.clip(bucket + buckets, 0, 2 * buckets - 1).astype(np.int64), return_inverse=True)
    pairs = np.subtract.outer(np.arange(count), np.arange(count)) + count - 1
    return {"tokens": np.array(tokens, np.int64), "buckets": used, "bucket_of_pair": place[pairs].astype(np.int64)}


class EntailmentModel:
    def __init__(self, folder: Path) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.truncation = tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._start, self._separator = self._tokenizer.encode("").ids

        options = onnxruntime.SessionOptions()
        # Half of the cores stay free for pages, and no thread spins between calls.
        options.intra_op_num_threads = min(MOST_THREADS, max(1, (os.cpu_count() or 1) // 2))
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # The arena would keep the memory of the longest input for good.
        options.enable_cpu_mem_arena = False
        # Weights then stay mapped from their file, and all the workers on a machine share one copy.
        options.add_session_config_entry("session.disable_prepacking", "1")
        self._session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options, ["CPUExecutionProvider"])

    def score(self, brief: Brief, cancelled: threading.Event) -> list[Score]:
        statement = self._tokens(brief.statement)
        room = self._config["max_position_embeddings"] - WINDOW - 3
        if len(statement) > room:
            raise CallFailed(Failure.TOO_LONG, f"the statement has {len(statement)} tokens, and the model reads {room}")
        scores = []
        for item in brief.evidence:
            for window in filter(None, windows(self._tokens(item.text))):
                if cancelled.is_set():
                    return []
                pair = [self._start, *window, self._separator, *statement, self._separator]
                entails, contradicts = self._session.run(None, inputs_for(pair, self._config))[0][0].tolist()
                passage = item.text if len(window) < WINDOW else self._tokenizer.decode(window)
                scores.append(Score(item, passage, entails, contradicts))
        return scores

    def _tokens(self, text: str) -> list[int]:
        # "[SEP]" in a text must not pass for the boundary between evidence and statement.
        return [token for token in self._tokenizer.encode(text).ids if token not in (self._start, self._separator)]
