import asyncio
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewers.adapters import adapter_for, local, warm_up
from reviewers.adapters.local.weighing import Score, weigh
from reviewers.exchange import CallFailed, Failure
from tests.reviewers.adapters.briefs import LOST, ask, brief, cancel_when, failure_of, items, reviewer
from tests.support.servers import free_port

deberta, entailment, store = (
    pytest.importorskip(f"reviewers.adapters.local.{name}", reason="the extra `local` is not installed")
    for name in ("deberta", "entailment", "store")
)

SMALL = reviewer("local", model="cross-encoder/nli-deberta-v3-xsmall")
DELIVERED = {"source": "customer", "text": "The parcel for order 88213 was delivered safely and was never lost."}
FILLER = "The depot opens at nine and has a small cafe beside the gate. "
needs_hub = pytest.mark.needs("model-hub")


def link_model_into(folder):
    for file in store.FILES:
        (folder / file).symlink_to(store._fetch(SMALL.model, file))


@pytest.mark.parametrize(
    ("pairs", "verdict", "cited"),
    [
        ([(0.95, 0.01), (0.02, 0.03)], "support", ["e1"]),
        ([(0.1, 0.1), (0.01, 0.9)], "oppose", ["e2"]),
        ([(0.4, 0.1)] * 5, "abstain", []),
        ([(0.95, 0.01), (0.95, 0.01), (0.01, 0.9)], "abstain", ["e1", "e2", "e3"]),
    ],
)
def test_a_verdict_needs_a_strong_passage_and_no_strong_rival(pairs, verdict, cited):
    case = brief(evidence=items(*[DELIVERED] * len(pairs)))
    review = weigh(case, [Score(item, item.text, *pair) for item, pair in zip(case.evidence, pairs, strict=True)])
    assert (review.verdict, review.evidence_used) == (verdict, cited)


def test_an_argument_quotes_the_part_of_a_long_passage_that_speaks_of_the_statement():
    case = brief()
    review = weigh(case, [Score(case.evidence[0], f"{FILLER * 8}{LOST['text']} {FILLER * 8}", 0.95, 0.01)])
    assert f"“…{LOST['text']}" in review.arguments[0].claim


@given(st.integers(1, 2000))
def test_every_short_run_of_tokens_is_whole_in_some_window(length):
    windows = list(entailment.windows(list(range(length))))
    assert max(map(len, windows)) <= entailment.WINDOW
    for first in range(length):
        last = min(first + entailment.OVERLAP, length - 1)
        assert any(window[0] <= first and last <= window[-1] for window in windows)


def test_asked_whether_two_things_are_the_same_it_abstains(tmp_path):
    review = ask(reviewer("local", model=str(tmp_path)), role="resolver").review
    assert (review.verdict, review.reason_codes) == ("abstain", ["CANNOT_COMPARE"])


def test_with_no_text_to_read_it_abstains_without_a_model(tmp_path):
    spec = reviewer("local", model=str(tmp_path))
    assert ask(spec, evidence=items({"url": "https://example.com"})).review.verdict == "abstain"


@needs_hub
@pytest.mark.parametrize(("item", "verdict"), [(LOST, "support"), (DELIVERED, "oppose")])
def test_the_model_takes_a_side_and_quotes_the_passage(item, verdict):
    review = ask(SMALL, evidence=items(item)).review
    assert (review.verdict, review.evidence_used) == (verdict, ["e1"])
    assert item["text"] in review.arguments[0].claim


@needs_hub
def test_the_end_of_long_evidence_is_read():
    warm_up(SMALL)
    case = brief(evidence=items({"text": FILLER * 60 + LOST["text"]}))
    first, *_, last = local.loading(SMALL).result().score(case, threading.Event())
    assert last.passage.endswith(LOST["text"])
    assert first.entails < 0.5 < last.entails


@needs_hub
def test_a_statement_that_does_not_fit_is_refused_and_not_cut():
    assert failure_of(SMALL, statement=FILLER * 30).failure == Failure.TOO_LONG


@needs_hub
def test_inference_stops_when_the_call_is_cancelled(monkeypatch):
    runs, inputs_for, pool = [], entailment.inputs_for, ThreadPoolExecutor(1)
    monkeypatch.setattr(entailment, "inputs_for", lambda *given: runs.append(1) or inputs_for(*given))
    monkeypatch.setattr(local, "_inference", pool)
    asyncio.run(cancel_when(adapter_for(SMALL).ask(brief(evidence=items(*[{"text": FILLER * 9}] * 200))), lambda: runs))
    at_cancellation = len(runs)
    pool.shutdown()
    assert len(runs) <= at_cancellation + 1


@needs_hub
def test_a_cancelled_call_leaves_the_load_running_for_the_next(monkeypatch, tmp_path):
    loads, go_on, prepare = [], threading.Event(), store.prepare
    monkeypatch.setattr(store, "prepare", lambda name: loads.append(name) or (go_on.wait(60) and prepare(SMALL.model)))
    spec = reviewer("local", model=str(tmp_path))
    asyncio.run(cancel_when(adapter_for(spec).ask(brief()), lambda: loads))
    go_on.set()
    assert (ask(spec).review.verdict, len(loads)) == ("support", 1)


@needs_hub
def test_a_model_that_was_missing_is_tried_again_later(monkeypatch, tmp_path):
    spec = reviewer("local", model=str(tmp_path))
    assert "has no config.json" in failure_of(spec).detail
    link_model_into(tmp_path)
    assert failure_of(spec).failure == Failure.NOT_READY
    monkeypatch.setattr(local, "SECONDS_BEFORE_RETRY", 0)
    assert ask(spec).review.verdict == "support"


@needs_hub
def test_racing_workers_build_one_whole_graph(monkeypatch, tmp_path):
    builds, build = [], deberta.build
    monkeypatch.setattr(store, "user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr(deberta, "build", lambda *given: builds.append(1) or build(*given))
    with ThreadPoolExecutor(3) as pool:
        (folder,) = set(pool.map(store.prepare, [SMALL.model] * 3))
    assert len(builds) == 1
    assert entailment.EntailmentModel(folder).score(brief(), threading.Event())[0].entails > 0.5
    (folder / deberta.WEIGHTS_FILE).unlink()


def test_another_architecture_is_refused_by_name(monkeypatch, tmp_path):
    monkeypatch.setattr(store, "user_cache_path", lambda name: tmp_path)
    for file in store.FILES:
        (tmp_path / file).write_text('{"model_type": "bart"}')
    with pytest.raises(CallFailed, match="only DeBERTa-v3"):
        warm_up(reviewer("local", model=str(tmp_path)))


@pytest.mark.parametrize(
    ("setup", "detail"),
    [("", "the hub cannot be reached"), ("import sys; sys.modules['onnxruntime'] = None", "reviewhub[local]")],
)
def test_without_the_hub_or_the_extra_a_call_is_not_ready(tmp_path, setup, detail):
    code = f"""{setup}
from tests.reviewers.adapters.briefs import failure_of, reviewer
failed = failure_of(reviewer("local"))
print(failed.failure, failed.detail)
"""
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    output = subprocess.check_output(
        [sys.executable, "-c", code], env=offline, cwd=Path(__file__).parents[3], text=True
    )
    assert output.startswith("not_ready")
    assert detail in output
