"""Starts a worker's process. It imports little, so that a run can start its first worker before its own imports."""

import contextlib
import fcntl
import mmap
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from evalgate.detectors.programs.launch import thread_variables
from evalgate.running.pool import protocol
from evalgate.support import limits
from evalgate.support.supervisor import Supervisor

# -P keeps the user's folder off the path until we are imported; the last path entry finds an uninstalled evalgate.
_LAUNCH = (
    "import gc, sys; gc.disable(); sys.path.append(sys.argv.pop()); from evalgate.running.worker.main import main; "
    "sys.path.pop(); gc.freeze(); gc.enable(); main()"
)


class WorkerProcess:
    """A started worker, with its pipes, its log and the memory that it shares with the pool."""

    def __init__(self, supervisor: Supervisor, folder: Path, environment: dict[str, str]) -> None:
        self.supervisor, self.started_with = supervisor, (folder, environment)
        self.log = tempfile.TemporaryFile("a+b", dir=supervisor.scratch)  # noqa: SIM115
        their_requests, requests = os.pipe()
        self.replies, their_replies = os.pipe()
        # On Linux, a worker can then hand over a batch of scores at once, and go on while the pool is busy.
        with contextlib.suppress(AttributeError, OSError):
            fcntl.fcntl(self.replies, fcntl.F_SETPIPE_SZ, limits.MIB)
        with tempfile.TemporaryFile(dir=supervisor.scratch) as slot_file:
            slot_file.truncate(protocol.SLOT_BYTES)
            self.slot = memoryview(mmap.mmap(slot_file.fileno(), protocol.SLOT_BYTES)).cast("q")
            self.slot[protocol.RUNNING_CASE] = -1
            passed = (their_requests, their_replies, slot_file.fileno())
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _LAUNCH, *map(str, passed), supervisor.scratch, Path(__file__).parents[3]],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=self.log,
                stderr=self.log,
                pass_fds=passed,
                start_new_session=True,
            )
        supervisor.adopt(self.process.pid)
        os.close(their_requests)
        os.close(their_replies)
        os.set_blocking(self.replies, False)
        self.requests = os.fdopen(requests, "wb")

    def hang_up(self) -> None:
        """Tells the worker that no more cases will come."""
        with contextlib.suppress(BrokenPipeError):
            self.requests.close()

    def kill(self) -> None:
        """Kills the worker's process group, and waits for it."""
        self.supervisor.end(self.process.pid)
        self.process.wait()

    def release(self) -> None:
        """Closes the pipes and the log."""
        self.hang_up()
        os.close(self.replies)
        self.log.close()

    def discard(self) -> None:
        """Ends a worker that was not needed."""
        self.kill()
        self.release()


def start_worker(supervisor: Supervisor, folder: Path, environment: dict[str, str]) -> WorkerProcess:
    """Returns the spare worker if it was started in just this way, and otherwise a new one."""
    spare = supervisor.spare
    if isinstance(spare, WorkerProcess) and spare.started_with == (folder, environment):
        supervisor.spare = None
        return spare
    supervisor.discard_spare()
    return WorkerProcess(supervisor, folder, environment)


def start_spare(supervisor: Supervisor, folder: Path) -> None:
    """Starts a worker ahead of need.

    It guesses that the first one is a usual one: in the spec's folder, in the scored pass, and on one core.
    """
    inherited = supervisor.environment()
    own = {"PYTHONHASHSEED": "1"} | thread_variables(1, set(filter(inherited.get, inherited)))
    # The run itself says what is wrong with the folder.
    with contextlib.suppress(OSError, RuntimeError):
        supervisor.spare = WorkerProcess(supervisor, folder.resolve(), inherited | own)
