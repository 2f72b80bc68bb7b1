"""Reads text files, gzipped or not, in blocks of whole lines."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from evalgate.support import limits
from evalgate.support.bom import without_bom
from evalgate.support.errors import EvalgateError

_BLOCK_CHARACTERS = 2**18


def read_blocks(
    path: Path, name: str, encoding: str | None = None, *, newline: str | None = None, line_limit: int = 0
) -> Iterator[tuple[int, str]]:
    """Yields each block with the number of its first line. `newline=""` keeps line ends as they are."""
    line, total = 1, 0
    line_limit = line_limit or limits.RECORD_BYTES
    try:
        packed = path.suffix.lower() == ".gz"
        most = max(limits.GZIP_FREE_BYTES, limits.GZIP_RATIO * path.stat().st_size)
        binary: IO[bytes] = gzip.open(path) if packed else path.open("rb")  # type: ignore[assignment]  # noqa: SIM115
        with io.TextIOWrapper(binary, encoding or "utf-8", "surrogateescape", newline) as file:
            while block := file.read(_BLOCK_CHARACTERS):
                rest = file.readline(line_limit + 1)
                if len(rest) + len(block) - block.rfind("\n") - 1 > line_limit + 1:
                    at = line + block.count("\n")
                    raise EvalgateError(
                        f"longer than the limit of {limits.size(line_limit)}.",
                        code="file-too-large",
                        place=f"{name}:{at}",
                        fix="Split it.",
                    )
                block += rest
                if not total:
                    block = without_bom(block)
                total += len(block) + 1
                if packed and total > most:
                    raise EvalgateError(
                        f"it expands over {limits.GZIP_RATIO} times, to more than the limit of "
                        f"{limits.size(limits.GZIP_FREE_BYTES)}.",
                        code="file-too-large",
                        place=f"{name}:{line}",
                        fix="If that is right, unpack it first.",
                    )
                _check_decoded(block, name, line, encoding)
                yield line, block
                line += block.count("\n")
    except UnicodeError:
        raise _wrong_encoding(name, line, encoding) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise EvalgateError(
            "not a whole gzip file.", code="file-damaged", place=f"{name}:{line}", fix="Compress it again."
        ) from None
    except OSError as error:
        raise unreadable_file(name, error) from None


def read_text(path: Path, name: str, encoding: str | None, limit: int, *, newline: str | None = None) -> str:
    """Returns a whole file's text, or refuses a file that is larger than `limit`."""
    fix = "Split it, or use JSONL, which has no limit on the file."
    too_large = EvalgateError(
        f"larger than the limit of {limits.size(limit)} for its format.", code="file-too-large", place=name, fix=fix
    )
    if os.path.isfile(path) and path.stat().st_size > limit:  # noqa: PTH113
        raise too_large
    blocks, total = [], 0
    for _, block in read_blocks(path, name, encoding, newline=newline, line_limit=limit):
        total += len(block)
        if total > limit:
            raise too_large
        blocks.append(block)
    return "".join(blocks)


def unreadable_file(name: str, error: OSError) -> EvalgateError:
    """Returns the error for a file that the system would not open or read."""
    return EvalgateError(
        f"cannot be read: {error.strerror}.", code="file-unreadable", place=name, fix="Check the path."
    )


def _check_decoded(block: str, name: str, line: int, encoding: str | None) -> None:
    if line == 1 and "\0" in block[:4]:
        raise _wrong_encoding(name, line, encoding)
    try:
        if not block.isascii():
            block.encode()
    except UnicodeEncodeError as error:
        raise _wrong_encoding(name, line + block.count("\n", 0, error.start), encoding) from None


def _wrong_encoding(name: str, line: int, encoding: str | None) -> EvalgateError:
    return EvalgateError(
        f"this is not {encoding or 'UTF-8'} text.",
        code="text-encoding",
        place=f"{name}:{line}",
        fix="Save it as UTF-8. A corpus may instead name its 'encoding': cp1252 for Excel's plain CSV, utf-16 for "
        "its Unicode Text.",
    )
