"""A worker process: takes chunks of cases, and sends their records back in order."""

import faulthandler
import gc
import mmap
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import IO

import msgspec

from evalgate.detectors.registry import KINDS, decode_job
from evalgate.model.answers import ENCODER, Record
from evalgate.running.pool import protocol
from evalgate.running.worker.call_detector import Answerer, describe_exception
from evalgate.running.worker.file_watch import Observer
from evalgate.running.worker.variable_watch import VariableWatch
from evalgate.support import limits
from evalgate.support.errors import EvalgateError

_SEND_SECONDS = 0.005
_STRAGGLER_SECONDS = 0.2
# After this long a worker hands the rest of its chunk back, so that slow cases are shared out.
_CHUNK_SECONDS = 0.25
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Outbox:
    """Collects records, so that many travel in one message."""

    def __init__(self, pipe: IO[bytes], observer: Observer) -> None:
        self.pipe, self.observer = pipe, observer
        self.records: list[Record] = []
        self.lock = threading.Lock()
        self.known_modules = set(sys.modules)
        self.module_count = len(sys.modules)

    def say_batch_failed(self, cause: str) -> None:
        seen = protocol.Usage(failed_batch=cause.encode(errors="backslashreplace").decode())
        self.send(protocol.frame(protocol.SEEN, msgspec.msgpack.encode(seen)))
        # What the batch printed is not about the first case that fails alone.
        _take_log()

    def send(self, last: bytes = b"") -> None:
        with self.lock:
            count = len(self.records)
            records = protocol.frame(protocol.RECORDS, ENCODER.encode_lines(self.records[:count])) if count else b""
            del self.records[:count]
            self.pipe.write(self.usage_frame() + records + last)
            self.pipe.flush()

    def send_stragglers(self) -> None:
        """Sends waiting records now and then, so that quick answers do not wait for a slow case."""
        while True:
            time.sleep(_STRAGGLER_SECONDS)
            if self.records:
                self.send()

    def usage_frame(self) -> bytes:
        """Returns a message about the modules and files used since the last one, or nothing."""
        seen = protocol.Usage(self.new_modules(), self.observer.take())
        return protocol.frame(protocol.SEEN, msgspec.msgpack.encode(seen)) if seen.modules or seen.touches else b""

    def new_modules(self) -> dict[str, str]:
        if len(sys.modules) == self.module_count:
            return {}
        modules = sys.modules.copy()
        self.module_count = len(modules)
        files = {
            name: file
            for name in modules.keys() - self.known_modules
            # Read from __dict__, since a lazy module imports more when asked for an attribute.
            if isinstance(file := getattr(modules[name], "__dict__", {}).get("__file__"), str)
            and name.partition(".")[0] != "evalgate"
        }
        self.known_modules |= modules.keys()
        return dict(zip(files, self.observer.real_paths(files.values()), strict=True))


def main() -> None:
    """Serves the pool until it hangs up. The arguments are three file descriptors and the scratch folder."""
    requests_end, replies_end, slot_file = map(int, sys.argv[1:4])
    scratch, folder = Path(sys.argv[4]), str(Path.cwd())
    del sys.argv[1:]
    for descriptor in (requests_end, replies_end, slot_file):
        os.set_inheritable(descriptor, False)
    # Bytecode is stale after an edit within the same second, and would litter the user's tree.
    sys.dont_write_bytecode = True
    sys.stdout = sys.stderr
    faulthandler.enable(all_threads=False)
    slot = memoryview(mmap.mmap(slot_file, protocol.SLOT_BYTES)).cast("q")
    requests, outbox = os.fdopen(requests_end, "rb"), _Outbox(os.fdopen(replies_end, "wb"), Observer(scratch))
    try:
        job = decode_job(_receive(requests))
        if any(KINDS[settings.kind].runs_python for settings in job.members):
            outbox.observer.install()
            own_packages = {settings.target.partition(":")[0].partition(".")[0] for settings in job.members}
            VariableWatch(outbox.observer.touches.append, own_packages).install()
        with _seldom_collecting():
            answerer = Answerer(job, scratch, slot)
        outbox.send(protocol.frame(protocol.READY))
        threading.Thread(target=outbox.send_stragglers, daemon=True).start()
        while request := _receive(requests):
            chunk = msgspec.msgpack.decode(request, type=protocol.Chunk)
            if job.batch > 1 and not chunk.one_by_one:
                _send_all(_in_batches(chunk, answerer, outbox), job.batch, outbox)
            else:
                _send_all(_one_by_one(chunk, answerer), 1, outbox)
        for close in answerer.closers:
            close()
    except EvalgateError as error:
        outbox.send(protocol.frame(protocol.CANNOT_START, protocol.encode_error(error)))
    except BaseException as error:
        why, frames = describe_exception(error, folder)
        print(frames, flush=True)
        cause = f"{why.cause}:" if why.detail else why.cause
        stop = EvalgateError(cause, code="stage-cannot-run", detail=why.detail or "")
        outbox.send(protocol.frame(protocol.CANNOT_START, protocol.encode_error(stop)))


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Makes Python look for garbage less often, which saves a twentieth of the time of importing a large library."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    yield
    # Unless the detector has chosen its own.
    if gc.get_threshold()[0] == _OBJECTS_BETWEEN_COLLECTIONS:
        gc.set_threshold(*usual)


def _receive(requests: IO[bytes]) -> bytes:
    header = requests.read(protocol.HEADER.size)
    return requests.read(protocol.HEADER.unpack(header)[1]) if header else b""


def _one_by_one(chunk: protocol.Chunk, answerer: Answerer) -> Iterator[Record]:
    first_stage = answerer.change if answerer.job.role == "change" else answerer.detect
    answer = answerer.refine if chunk.before else first_stage
    earlier = chunk.before.split(b"\n") if chunk.before else repeat(b"")
    slot, file_name = answerer.slot, chunk.file_names.get
    for case, line, before in zip(chunk.cases, chunk.inputs.split(b"\n"), earlier, strict=False):
        slot[protocol.RUNNING_CASE] = case
        yield answer(case, line, before, file_name(case))


def _in_batches(chunk: protocol.Chunk, answerer: Answerer, outbox: _Outbox) -> Iterator[Record]:
    from evalgate.running.worker.batch import Batcher

    batcher, size = Batcher(answerer, outbox.say_batch_failed), answerer.job.batch
    lines = chunk.inputs.split(b"\n")
    for start in range(0, len(chunk.cases), size):
        yield from batcher.records(chunk.cases[start : start + size], lines[start : start + size])


def _send_all(answered: Iterator[Record], batch: int, outbox: _Outbox) -> None:
    """Sends a chunk's records, or as many whole batches of them as there is time for."""
    records, clock = outbox.records, time.perf_counter
    started = clock()
    send_at = started + _SEND_SECONDS
    for count, record in enumerate(answered, 1):
        if record.stderr is not None:
            record.stderr = "\n".join(filter(None, [_take_log(), record.stderr])) or None
        records.append(record)
        if not count % batch and (now := clock()) > send_at:
            if now > started + _CHUNK_SECONDS:
                break
            outbox.send()
            _take_log()
            send_at = now + _SEND_SECONDS
    outbox.send(protocol.frame(protocol.CHUNK_ENDED))
    _take_log()


def _take_log() -> str:
    """Returns the end of what was printed since the last call. Stdout and stderr are one file, opened to append."""
    try:
        sys.stderr.flush()
        size = os.fstat(2).st_size
        if not size:
            return ""
        tail = os.pread(2, limits.KEPT_OUTPUT_BYTES, max(0, size - limits.KEPT_OUTPUT_BYTES))
        os.ftruncate(2, 0)
    except (OSError, ValueError):  # The detector has closed or replaced stderr.
        return ""
    return tail.decode(errors="replace").rstrip()
