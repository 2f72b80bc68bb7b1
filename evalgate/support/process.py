"""Runs one program to its end, with bounded output and time."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from evalgate.support import limits

_PIPE_BYTES = 65536
_POLL_SECONDS = 0.05


class Finished(NamedTuple):
    """The exit code and output of a program that has ended."""

    code: int
    stdout: bytes
    stderr: bytes
    problem: str | None
    """Why we ended the program ourselves."""

    def ending(self) -> str:
        """Returns words for how it ended, such as "exited with code 3"."""
        return self.problem or describe_exit(self.code)


def describe_exit(code: int) -> str:
    """Returns words for an exit code, where a negative one is a signal."""
    if code >= 0:
        return f"exited with code {code}"
    with contextlib.suppress(ValueError):
        return f"was killed by {signal.Signals(-code).name}"
    return f"was killed by signal {-code}"


def kill_group(leader: int) -> None:
    """Kills a process group, if it still exists."""
    # macOS answers EPERM for a group that holds only zombies.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def as_log(output: bytes) -> str:
    """Returns the end of a program's output as text."""
    return output[-limits.KEPT_OUTPUT_BYTES :].decode(errors="replace").rstrip()


def start(
    argv: Sequence[str],
    folder: Path,
    *,
    environment: Mapping[str, str] | None = None,
    own_group: bool = False,
    merge_stderr: bool = False,
) -> subprocess.Popen[bytes]:
    """Starts a program with pipes for its input and output."""
    return subprocess.Popen(
        argv,
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
        start_new_session=own_group,
        bufsize=0,
    )


def finish(
    process: subprocess.Popen[bytes],
    *,
    stdin: bytes = b"",
    timeout: float | None = None,
    stdout_limit: int | None = None,
) -> Finished:
    """Feeds and drains a started program. Without `stdout_limit`, only the end of stdout is kept.

    It returns when the program exits, even if a child of it still holds the pipes.
    """
    assert process.stdin and process.stdout
    deadline = None if timeout is None else time.monotonic() + timeout
    stdout, stderr, problem = bytearray(), bytearray(), None
    unsent = memoryview(stdin)
    with process, selectors.DefaultSelector() as selector:
        os.set_blocking(process.stdin.fileno(), False)
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ, stdout)
        if process.stderr:
            selector.register(process.stderr, selectors.EVENT_READ, stderr)
        try:
            reads_after_exit = 0
            while problem is None and selector.get_map() and reads_after_exit < 32:
                exited = process.poll() is not None
                ready = selector.select(0 if exited else _POLL_SECONDS)
                if exited and not ready:
                    break
                reads_after_exit += exited
                for key, _ in ready:
                    if key.data is None:
                        unsent = _feed(process.stdin, unsent, selector)
                    elif data := os.read(key.fd, _PIPE_BYTES):
                        key.data.extend(data)
                    else:
                        selector.unregister(key.fileobj)
                del stderr[: -limits.KEPT_OUTPUT_BYTES]
                if stdout_limit is None:
                    del stdout[: -limits.KEPT_OUTPUT_BYTES]
                elif len(stdout) > stdout_limit:
                    problem = f"wrote more than the limit of {limits.size(stdout_limit)}"
                if deadline is not None and time.monotonic() > deadline and not exited:
                    raise subprocess.TimeoutExpired(process.args, timeout or 0)
            if problem is None:
                process.wait(None if deadline is None else max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            problem = f"timed out after {timeout:g} s"
        finally:
            process.kill()
    return Finished(process.returncode, bytes(stdout), bytes(stderr), problem)


def _feed(pipe: IO[bytes], unsent: memoryview, selector: selectors.BaseSelector) -> memoryview:
    try:
        unsent = unsent[os.write(pipe.fileno(), unsent[:_PIPE_BYTES]) :]
    except BrokenPipeError:
        unsent = unsent[:0]
    if not unsent:
        selector.unregister(pipe)
        pipe.close()
    return unsent


def quoted_log(log: str, lines: int = 15) -> str:
    """Returns the end of a program's output, indented to follow a message of ours."""
    kept = [line for line in log.splitlines() if line.strip() and not line.startswith("Traceback (most")]
    return "".join(f"\n  | {line}" for line in kept[-lines:])
