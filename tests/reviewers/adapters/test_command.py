import asyncio
import sys

import psutil
import pytest

from reviewers.adapters import adapter_for
from reviewers.exchange import Failure
from tests.reviewers.adapters.briefs import STATEMENT, ask, brief, cancel_when, failure_of, reviewer
from tests.support.servers import eventually

ANSWER = """print('{"verdict": "support", "confidence": 0.8}')"""
START_A_CHILD = """
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
pathlib.Path(sys.argv[1]).write_text(f"{os.getpid()} {child.pid}")
"""


def program(code, *arguments):
    imports = "import json, os, pathlib, subprocess, sys, time\n"
    return reviewer("command", command=[sys.executable, "-Sc", imports + code, *map(str, arguments)])


def ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_program_gets_the_brief_its_arguments_as_written_and_none_of_our_environment(monkeypatch):
    monkeypatch.setenv("REVIEWHUB_KEY_OTHER", "secret")
    code = """
seen = [json.load(sys.stdin)["statement"], sys.argv[1], *{"REVIEWHUB_KEY_OTHER", "PATH", "HOME"} & set(os.environ)]
print(json.dumps({"verdict": "oppose", "confidence": 0.7, "unknowns": seen}))
"""
    assert ask(program(code, "$HOME; *")).review.unknowns == [STATEMENT, "$HOME; *"]


def test_a_program_need_not_read_a_long_brief():
    assert ask(program(ANSWER), statement="long " * 200_000).review.verdict == "support"


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        (f"{ANSWER}; sys.exit(3)", Failure.SERVER_ERROR),
        ("print('fine')", Failure.INVALID),
        ("while True: print('x' * 10_000)", Failure.INVALID),
    ],
)
def test_a_program_that_fails_or_prints_rubbish_gives_no_review(code, failure):
    assert failure_of(program(code)).failure == failure


def test_a_missing_program_is_not_ready(tmp_path):
    assert failure_of(reviewer("command", command=[str(tmp_path / "absent")])).failure == Failure.NOT_READY


def test_cancelling_ends_the_program_and_its_children(tmp_path):
    pids = tmp_path / "pids"
    call = adapter_for(program(START_A_CHILD + "time.sleep(100)", pids)).ask(brief())
    asyncio.run(cancel_when(call, lambda: pids.exists() and pids.read_text()))
    assert eventually(lambda: all(map(ended, pids.read_text().split())), timeout=20)


def test_a_child_left_behind_is_ended_and_does_not_hold_up_the_review(tmp_path):
    pids = tmp_path / "pids"
    call = adapter_for(program(START_A_CHILD + ANSWER, pids)).ask(brief())
    assert asyncio.run(asyncio.wait_for(call, 50)).review.verdict == "support"
    assert eventually(lambda: all(map(ended, pids.read_text().split())), timeout=20)
