"""Defines the messages and the shared memory between the pool and a worker."""

import struct
from collections.abc import Iterator

import msgspec

from evalgate.support.errors import EvalgateError

HEADER = struct.Struct("<cQ")

JOB, CHUNK = b"J", b"C"
READY, RECORDS, SEEN, CHUNK_ENDED, CANNOT_START = b"R", b"A", b"M", b"E", b"F"

# A few shared integers say what a worker is doing, even after it has crashed or hung.
SLOT_BYTES = 40
RUNNING_CASE, CALLS, IS_LOADING, IS_IN_BATCH, MICROSECONDS_LEFT = range(5)
"""In a batch, the running case is its first. What is left is that of `case_timeout` as the call began, or 0."""


class Chunk(msgspec.Struct):
    """The cases that a worker is given at one time."""

    cases: list[int]
    inputs: bytes
    """One JSON line a case."""
    before: bytes
    """For a later stage: one record a case, from the stage before."""
    file_names: dict[int, str]
    one_by_one: bool = False
    """Whether these cases are of a batch that ended its worker."""


class FileAccess(msgspec.Struct, array_like=True):
    """One use of a path or of an environment variable by the user's code."""

    act: str
    """read, list, probe, write, start, unseen, variable, or environment for all variables."""
    path: bytes
    """Or the variable's name."""
    state: str = ""
    """As it was just before: a stamp for a read, and what is there for a probe."""
    names: list[bytes] = []


class Usage(msgspec.Struct):
    """What the user's code has used since the last message."""

    modules: dict[str, str] = {}
    touches: list[FileAccess] = []
    failed_batch: str | None = None
    """Why one failed, in words that quote no case."""


def frame(kind: bytes, payload: bytes = b"") -> bytes:
    """Returns a message with its header."""
    return HEADER.pack(kind, len(payload)) + payload


def take_frames(buffer: bytearray) -> Iterator[tuple[bytes, bytes]]:
    """Yields the kind and payload of each whole message, and removes it from the buffer."""
    while len(buffer) >= HEADER.size:
        kind, length = HEADER.unpack_from(buffer)
        end = HEADER.size + length
        if len(buffer) < end:
            return
        payload = bytes(buffer[HEADER.size : end])
        del buffer[:end]
        yield kind, payload


def encode_error(error: EvalgateError) -> bytes:
    """Returns an error with its code and all its parts, for another process."""
    return msgspec.msgpack.encode(
        {name: part.encode(errors="backslashreplace") for name, part in error.parts().items()}
    )


def decode_error(payload: bytes) -> EvalgateError:
    """Returns the error that `encode_error` was given."""
    parts = msgspec.msgpack.decode(payload, type=dict[str, bytes])
    return EvalgateError(**{name: part.decode() for name, part in parts.items()})
