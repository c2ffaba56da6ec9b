"""A reviewer that is a program: the brief on standard input, the review on standard output."""

import asyncio
import os
import shutil
import signal
from contextlib import suppress
from subprocess import DEVNULL
from typing import cast

from reviewers.adapters import wire
from reviewers.exchange import Answer, Brief, CallFailed, Failure
from reviewers.spec import ReviewerSpec


class Run(asyncio.SubprocessProtocol):
    """Collects one run's output. The program and all that it started end together."""

    def __init__(self) -> None:
        self.output = bytearray()
        self.ended = asyncio.Event()
        self._killed = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._pid = cast(asyncio.SubprocessTransport, transport).get_pid()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output += data
        if len(self.output) > wire.MAX_REPLY_BYTES:
            self.ended.set()

    def process_exited(self) -> None:
        # A child left behind would hold the pipe open.
        self.kill()

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set()

    def kill(self) -> None:
        if not self._killed:
            self._killed = True
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL)


class CommandReviewer:
    def __init__(self, spec: ReviewerSpec) -> None:
        self._name, *self._arguments = spec.command or [""]

    async def ask(self, brief: Brief) -> Answer:
        transport, run = await self._start()
        try:
            stdin = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
            stdin.write(brief.model_dump_json().encode() + b"\n")
            stdin.close()
            await run.ended.wait()
        finally:
            run.kill()
            transport.close()
        if len(run.output) > wire.MAX_REPLY_BYTES:
            raise wire.reply_too_large()
        if status := transport.get_returncode():
            raise CallFailed(Failure.SERVER_ERROR, f"{self._name} exited with status {status}")
        return Answer(wire.read_review(bytes(run.output)))

    async def _start(self) -> tuple[asyncio.SubprocessTransport, Run]:
        # The program gets no PATH, so it is looked up on ours.
        if not (program := shutil.which(self._name)):
            raise CallFailed(Failure.NOT_READY, f"there is no program {self._name} that may be run")
        try:
            return await asyncio.get_running_loop().subprocess_exec(
                Run, program, *self._arguments, stderr=DEVNULL, env={}, start_new_session=True
            )
        except OSError as error:
            raise CallFailed(Failure.NOT_READY, f"{self._name} could not start: {error.strerror}") from None
