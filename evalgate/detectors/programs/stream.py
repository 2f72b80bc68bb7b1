"""Runs a `stream`: a long-lived process that answers each line with a line."""

import contextlib
import fcntl
import os
import select
import subprocess
import sys
import termios
import time
from typing import Any

import msgspec

from evalgate.detectors.contract import CannotStart, CaseError, Detector, ReadAnswer, Reply, RunContext, raw_output
from evalgate.detectors.programs.launch import Launch
from evalgate.detectors.programs.output import excerpt
from evalgate.model.detector_settings import DetectorSettings
from evalgate.model.findings import MisfitAnswer, UnreadableAnswer
from evalgate.support import limits
from evalgate.support.bom import without_bom
from evalgate.support.process import describe_exit

# How long a line that is no answer may be followed by silence before it counts as the answer.
_NOISE_GRACE_SECONDS = 0.5
_LAST_WORD_SECONDS = 5
_OUT_OF_STEP = "the stream wrote more answers than it was sent cases"


class _Ended(Exception):
    pass


class _Process:
    """One running stream, with the bytes that are on their way to and from it."""

    def __init__(self, launch: Launch, context: RunContext) -> None:
        # We keep the reading end too, to see how much of a request is still unread.
        self.unread_end, requests = os.pipe()
        self.requests = os.fdopen(requests, "wb", buffering=0)
        try:
            self.child = subprocess.Popen(
                launch.argv,
                cwd=launch.home,
                env={**os.environ, "PYTHONUNBUFFERED": "1", **launch.variables},
                stdin=self.unread_end,
                stdout=subprocess.PIPE,
                bufsize=0,
            )
        except OSError as error:
            raise CannotStart(
                f"'{launch.argv[0]}' cannot be run: {error.strerror}.", code="program-not-runnable"
            ) from None
        assert self.child.stdout
        self.replies = self.child.stdout
        os.set_blocking(requests, False)
        self.unsent = memoryview(b"")
        self.received = bytearray()
        self.searched = 0
        self.read = context.read

    def unread(self) -> int:
        """Returns how many bytes of the request the stream has not read yet."""
        waiting = fcntl.ioctl(self.unread_end, termios.FIONREAD, bytes(4))
        return len(self.unsent) + int.from_bytes(waiting, sys.byteorder)

    def exchange(self, wait: float) -> bool:
        """Moves bytes in both directions, and tells whether any came."""
        readable, writable, _ = select.select([self.replies], [self.requests] if self.unsent else [], [], wait)
        if writable:
            self.unsent = self.unsent[self.requests.write(self.unsent[:65536]) or 0 :]
        if not readable:
            if wait and self.child.poll() is not None and not select.select([self.replies], [], [], 0)[0]:
                raise _Ended
            return False
        data = self.replies.read(65536)
        if not data and (not self.received or self.received.endswith(b"\n")):
            raise _Ended
        self.received += data or b"\n"
        if len(self.received) > limits.ANSWER_BYTES:
            raise CaseError(f"the stream wrote more than the limit of {limits.size(limits.ANSWER_BYTES)}")
        return True

    def next_line(self) -> bytes | None:
        end = self.received.find(b"\n", self.searched)
        self.searched = len(self.received) if end < 0 else 0
        if end < 0:
            return None
        line = bytes(self.received[:end])
        del self.received[: end + 1]
        return line

    def holds_an_answer(self) -> bool:
        return any(_read_answer(line, self.read) is not None for line in iter(self.next_line, None))

    def stop(self) -> str:
        """Ends the process, and says how it ended."""
        self.requests.close()
        os.close(self.unread_end)
        with self.child:
            try:
                return describe_exit(self.child.wait(0.1))
            except subprocess.TimeoutExpired:
                self.child.kill()
                return "closed its output"


class _Stream:
    def __init__(self, settings: DetectorSettings, context: RunContext) -> None:
        self.settings, self.context = settings, context
        self.launch = Launch(settings, context.folder, os.environ)
        self.process: _Process | None = None
        self.ever_started = False
        self.longest_wait = 0.0

    def __call__(self, value: Any, finding: dict[str, Any] | None, _: str | None) -> Reply:
        request = _request({"input": value} if finding is None else {"input": value, "finding": finding})
        started = time.monotonic()
        try:
            return self.ask_running(request) or _await_answer(self.start(request))
        except _Ended:
            raise CaseError(f"the stream {self.stop()} before it answered") from None
        except CaseError:
            self.stop()
            raise
        finally:
            self.longest_wait = max(self.longest_wait, time.monotonic() - started)

    def ask_running(self, request: bytes) -> Reply | None:
        """Asks the running process.

        Returns None if there is none, or it ended between two cases, which is the fault of neither.
        """
        if not self.process:
            return None
        self.process.unsent = memoryview(request)
        try:
            if self.process.exchange(0) and self.process.holds_an_answer():
                raise CaseError(_OUT_OF_STEP)
            return _await_answer(self.process)
        except _Ended:
            if self.process.unread() < len(request):
                raise
        self.stop()
        return None

    def start(self, request: bytes) -> _Process:
        """Starts the process, and waits until it has loaded: that is, until it reads from its first request."""
        with self.context.loading():
            process = self.process = _Process(self.launch, self.context)
            process.unsent = memoryview(request)
            deadline = time.monotonic() + self.settings.load_timeout
            try:
                while process.unread() == len(request):
                    process.exchange(0.002)
                    if time.monotonic() > deadline:
                        raise CannotStart(
                            f"the stream read nothing in {self.settings.load_timeout:g} s.",
                            code="stream-did-not-start",
                            fix="Raise 'load_timeout' if it is slow.",
                        )
            except _Ended:
                if process.unread() == len(request):
                    if self.ever_started:
                        raise
                    raise CannotStart(
                        f"the stream {self.stop()} before it read a case.", code="stream-did-not-start"
                    ) from None
        self.ever_started = True
        return process

    def stop(self) -> str:
        process, self.process = self.process, None
        return process.stop() if process else ""

    def close(self) -> None:
        """Lets the process end. An answer that is left at the end shows that earlier ones went to the wrong cases."""
        if not self.process:
            return
        self.process.requests.close()
        # A stream exits when its input closes. One that does not may still be working on the last case.
        deadline = time.monotonic() + min(self.settings.timeout, max(_LAST_WORD_SECONDS, 3 * self.longest_wait))
        with contextlib.suppress(_Ended, CaseError):
            while time.monotonic() < deadline:
                self.process.exchange(0.05)
        if self.process.holds_an_answer():
            raise CannotStart(f"{_OUT_OF_STEP}.", code="stream-out-of-step", fix="Write all but the answers to stderr.")


def build(settings: DetectorSettings, context: RunContext) -> Detector:
    """Returns a Detector that starts the stream at its first case, and again whenever it has ended."""
    stream = _Stream(settings, context)
    context.at_exit(stream.close)
    return stream


def _request(message: dict[str, Any]) -> bytes:
    # Some line readers, Node's among them, would split a line at these two characters.
    line = msgspec.json.encode(message).replace("\u2028".encode(), b"\\u2028")
    return line.replace("\u2029".encode(), b"\\u2029") + b"\n"


def _await_answer(process: _Process) -> Reply:
    noise, noise_time = b"", 0.0
    while True:
        for line in iter(process.next_line, None):
            if reply := _read_answer(line, process.read):
                if process.holds_an_answer():
                    raise CaseError(_OUT_OF_STEP, exchange=reply.exchange)
                return reply
            if line.strip():
                noise, noise_time = line, time.monotonic()
        if noise and time.monotonic() - noise_time > _NOISE_GRACE_SECONDS:
            raise CaseError(
                "the stream's line is not an answer", _why_unread(noise, process.read), exchange=raw_output(noise)
            )
        process.exchange(0.05)


def _why_unread(line: bytes, read: ReadAnswer) -> str:
    try:
        if isinstance(value := msgspec.json.decode(line), dict):
            read(value)
    except UnreadableAnswer as error:
        return str(error)
    except (UnicodeDecodeError, msgspec.DecodeError, RecursionError):
        pass
    return excerpt(line)


def _read_answer(line: bytes, read: ReadAnswer) -> Reply | None:
    try:
        answer = msgspec.json.decode(without_bom(line))
        with contextlib.suppress(MisfitAnswer):
            read(answer)
    except (UnicodeDecodeError, msgspec.DecodeError, RecursionError, UnreadableAnswer):
        return None
    return Reply(answer, raw_output(line))
