"""Reads a file on disk as the input of a case, and chooses the path at which a detector sees it."""

import codecs
import os
import re
import stat
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from evalgate.corpus.builder import CaseBuilder
from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.layouts.semgrep_comments import Comments, read_comments
from evalgate.corpus.repeated_warnings import CorpusWarning, CorpusWarnings
from evalgate.model.contents import binary_input
from evalgate.support import limits
from evalgate.support.bom import BOM, without_bom
from evalgate.support.errors import EvalgateError
from evalgate.support.text_files import read_text, unreadable_file

LABEL_FOLDERS = ("positive", "negative")
NEUTRAL_NAME = "case"
_LABEL_WORD = re.compile("|".join(LABEL_FOLDERS), re.IGNORECASE)
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_WIDE_KEYWORD = "ruleid:".encode("utf-16-le")[:-1]
_LONGEST_NAME = 255
_LONGEST_PATH = 1024


def read_bytes(path: Path, name: str) -> bytes:
    """Returns the bytes of a plain file that is within the limit for a case."""
    try:
        name.encode()
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise EvalgateError("this is not a plain file.", code="file-unreadable", place=name, fix="Leave it out.")
        if status.st_size > limits.RECORD_BYTES:
            raise EvalgateError(
                f"larger than the limit of {limits.size(limits.RECORD_BYTES)}.",
                code="file-too-large",
                place=name,
                fix="Split it, or leave it out with 'exclude'.",
            )
        return path.read_bytes()
    except UnicodeError:
        raise EvalgateError(
            "its name is not UTF-8.", code="text-encoding", place=ascii(name)[1:-1], fix="Rename it."
        ) from None
    except OSError as error:
        raise unreadable_file(name, error) from None


def content_of(file: CorpusFile, encoding: str | None) -> bytes:
    """Returns a file's bytes. Gzipped text is unpacked, and any other archive is a binary file."""
    data = read_bytes(file.path, file.name)
    if file.name[-3:].lower() == ".gz":
        with suppress(EvalgateError):
            text = read_text(file.path, file.name, encoding, limits.RECORD_BYTES, newline="")
            return data if "\0" in text else text.encode(encoding or "utf-8")
    return data


def file_input(data: bytes, name: str, encoding: str | None, *, keep_prose: bool = False) -> tuple[Any, Comments]:
    """Returns a file as an input without its label comments, and those comments.

    The input is text, or bytes if the file is not text in the corpus's encoding.
    """
    if (text := _text_of(data, encoding)) is not None:
        comments = read_comments(text, keep_prose=keep_prose)
        return comments.blanked, comments
    _check_binary_size(data, name)
    data, comments = bytes_without_labels(data, name)
    return binary_input(data), comments


def untouched_input(data: bytes, name: str, encoding: str | None) -> Any:
    """Returns a file as an input, with nothing blanked."""
    if (text := _text_of(data, encoding)) is not None:
        return text
    _check_binary_size(data, name)
    return binary_input(data)


def _text_of(data: bytes, encoding: str | None) -> str | None:
    try:
        text = without_bom(data.decode(encoding or "utf-8"))
    except UnicodeError:
        return None
    # An encoding like latin-1 makes text of any bytes.
    return None if "\0" in (text if encoding else text[:4]) else text


def _check_binary_size(data: bytes, name: str) -> None:
    if len(data) > limits.BINARY_BYTES:
        limit = limits.size(limits.BINARY_BYTES)
        raise EvalgateError(
            f"larger than the limit of {limit} for a binary file.",
            code="file-too-large",
            place=name,
            fix="Use a smaller one, or leave it out with 'exclude'.",
        )


def bytes_without_labels(data: bytes, name: str) -> tuple[bytes, Comments]:
    """Returns a file's bytes without its label comments, and those comments.

    Their keywords are ASCII, so the rest of the file need not be understood.
    """
    codec = _UTF_16.get(data[:2], "utf-8")
    if codec == "utf-8" and b"\0" in data:
        if _WIDE_KEYWORD in data:
            raise EvalgateError(
                "it has label comments in UTF-16 with no BOM.",
                code="text-encoding",
                place=name,
                fix="Save it as UTF-8.",
            )
        return data, Comments("")
    try:
        text = data.decode(codec, "surrogateescape" if codec == "utf-8" else "strict")
    except UnicodeError:
        return data, Comments("")
    mark = BOM if text.startswith(BOM) else ""
    comments = read_comments(text.removeprefix(mark), keep_prose=True)
    return (mark + comments.blanked).encode(codec, "surrogateescape"), comments


def note_bytes(builder: CaseBuilder, data: bytes, name: str) -> None:
    """Records that a case is bytes, with a note if it may be text in another encoding."""
    builder.first_without_text = builder.first_without_text or name
    if data[:2] in _UTF_16 or b"\0" not in data:
        fix = "If they are text, set 'encoding'."
        builder.notices.add(
            CorpusWarning("binary-files", "Files that are not valid text are given as bytes", name, fix, "file")
        )


def has_labels(comments: Comments) -> bool:
    """Says whether a file had any label comment, readable or not."""
    return bool(comments.named or comments.faults or comments.idle)


def note_ignored_comments(warnings: CorpusWarnings, name: str, fix: str) -> None:
    """Warns of a file whose label comments were hidden and not scored, since something else labels it."""
    what = "Label comments were blanked, and not scored"
    warnings.add(CorpusWarning("label-comments-ignored", what, name, fix, "file"))


def leaves(path: Path, real_root: str) -> bool:
    """Says whether a path leads out of a folder once its links are followed."""
    return not (os.path.realpath(path) + "/").startswith(real_root.rstrip("/") + "/")


def link_followed(name: str) -> CorpusWarning:
    """Returns the note for an unlabelled file that is a link out of the corpus."""
    return CorpusWarning("links-followed", "Links to files outside the corpus were followed", name, noun="file")


def path_problem(text: str) -> str | None:
    """Returns why a path from the corpus may not be read or staged, or None if it may."""
    parts = PurePosixPath(text).parts
    if text.startswith("/") or PureWindowsPath(text).is_absolute() or ".." in parts:
        return "leaves the corpus"
    if not parts or text.endswith("/") or "\0" in text:
        return "names no file"
    if len(text.encode()) > _LONGEST_PATH or any(len(part.encode()) > _LONGEST_NAME for part in parts):
        return "is too long"
    return None


def without_label_words(path: str) -> str:
    """Returns a path with a neutral word in place of `positive` and `negative`."""
    return _LABEL_WORD.sub(NEUTRAL_NAME, path)


def stage(builder: CaseBuilder, index: int, path: str, place: str, *, keep_paths: bool) -> None:
    """Sets the path at which the detector sees a case.

    Folders can be labels, so by default only the name is kept, or the path from a dot folder like .github.
    """
    parts = [part for part in path.split("/") if part not in ("", ".", "..")]
    if builder.reads_labels and len(parts) > 1 and parts[0].lower() in LABEL_FOLDERS:
        del parts[0]
    start = 0 if keep_paths else next((at for at, part in enumerate(parts) if part.startswith(".")), len(parts) - 1)
    if start and builder.reads_labels:
        builder.without_folders.append(place)
    staged = "/".join(parts[start:])
    builder.file_names[index] = without_label_words(staged) if builder.reads_labels else staged
