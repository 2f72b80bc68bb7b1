"""Gzips a finished run's large journals of score rows, which wins back what base64 adds to their size."""

import gzip
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalgate.store import files
from evalgate.support.errors import EvalgateError

# Large, since the thread that gzips waits for the interpreter after each block.
_BLOCK_BYTES = 2**23
_GZIP_HEADER = 16 + zlib.MAX_WBITS
# Huffman coding spends at least one bit on a byte, so a file that expands further is not one of ours.
_MOST_EXPANSION = 8


def gzip_journal(path: Path) -> None:
    """Writes a gzipped copy beside a journal. Scores do not repeat, so a search for repeats would only cost time."""
    compressor = zlib.compressobj(1, zlib.DEFLATED, _GZIP_HEADER, strategy=zlib.Z_HUFFMAN_ONLY)
    with path.open("rb") as plain, path.with_name(path.name + files.GZIPPED).open("wb") as packed:
        while block := plain.read(_BLOCK_BYTES):
            packed.write(compressor.compress(block))
        packed.write(compressor.flush())


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """Yields a temporary file that holds the unpacked journal."""
    most = _MOST_EXPANSION * path.stat().st_size
    with tempfile.NamedTemporaryFile() as plain:
        try:
            with gzip.open(path) as packed:
                while plain.tell() <= most and (block := packed.read(_BLOCK_BYTES)):
                    plain.write(block)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise _damaged(path) from None
        if plain.tell() > most:
            raise _damaged(path)
        plain.flush()
        yield Path(plain.name)


def _damaged(path: Path) -> EvalgateError:
    cause = "this is not a journal that evalgate gzipped."
    return EvalgateError(cause, code="damaged-run", place=str(path), fix="Restore the run from a copy.")
