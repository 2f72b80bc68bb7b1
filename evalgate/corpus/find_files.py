"""Finds the files that `corpus.path` names."""

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import Path

from evalgate.corpus.formats.format import SAVE_AS_XLSX, CorpusFile, format_suffix
from evalgate.corpus.formats.registry import BY_SUFFIX
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.model.notices import Notice
from evalgate.support.errors import EvalgateError, join_first, suggest

_LITTER = re.compile(
    r"\.git|\.gitkeep|\.DS_Store|\._.*|~\$.*|\.~lock.*|Thumbs\.db|__pycache__|__MACOSX|\.\w+_cache"
    r"|.*\.(known-failures|edits|reviews)\.yaml"
)
_PAPERWORK = re.compile(r"(?i)(readme|licen[cs]e|notice).*|.*\.md|\..*")
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".xlsm", ".ods", ".numbers")
_WILDCARD = re.compile(r"[*?[]")


def discover(settings: CorpusSettings, folder: Path, place: str) -> tuple[list[CorpusFile], list[Notice]]:
    """Returns the corpus's files in a fixed order, and warnings about those that were passed over."""
    found: dict[str, CorpusFile] = {}
    skipped: list[str] = []
    for pattern in settings.path:
        matched = False
        for file, is_named in _expand(pattern, folder):
            matched = True
            if is_excluded(file, settings):
                continue
            if settings.layout == "files":
                found.setdefault(os.path.normpath(file.path), file)
                continue
            hidden = not is_named and any(part.startswith(".") for part in Path(file.relative).parts)
            is_passed_over = not is_named and is_paperwork(file.path.name)
            is_readable = not is_passed_over if settings.format else format_suffix(file.path) in BY_SUFFIX
            if is_readable and not hidden:
                found.setdefault(os.path.normpath(file.path), file)
            elif is_named:
                raise _unknown_format(file)
            elif not hidden and not is_passed_over:
                skipped.append(file.name)
        if not matched:
            raise _no_match(pattern, folder, place)
    if not found:
        raise EvalgateError(
            f"corpus: no file of {join_first(settings.path)} is left to read.",
            code="corpus-not-found",
            place=place,
            fix=f"Check 'exclude', use a format of {', '.join(BY_SUFFIX)}, or use 'layout: files' if each file is "
            "a case.",
        )
    warnings = []
    if skipped:
        warnings.append(
            Notice("files-not-read", f"Not read, as their format is not a corpus format: {join_first(skipped)}.")
        )
    return list(found.values()), warnings


def matches_of(pattern: str, folder: Path, place: str) -> list[Path]:
    """Returns what a path or glob names, without going into folders."""
    if (folder / pattern).exists():
        return [Path(pattern)]
    if not (matches := sorted(glob.glob(pattern, root_dir=folder, recursive=True))):  # noqa: PTH207
        raise _no_match(pattern, folder, place)
    return list(map(Path, matches))


def is_excluded(file: CorpusFile, settings: CorpusSettings) -> bool:
    """Says whether a pattern in `exclude` matches a file."""
    return any(_excludes(rule, file) for rule in settings.exclude)


def is_litter(name: str) -> bool:
    """Says whether a name is one that tools leave behind, such as .DS_Store."""
    return _LITTER.fullmatch(name) is not None


def is_paperwork(name: str) -> bool:
    """Says whether a name is that of a README, a licence, a Markdown file or a hidden file."""
    return _PAPERWORK.fullmatch(name) is not None


def _unknown_format(file: CorpusFile) -> EvalgateError:
    suffix = format_suffix(file.path)
    if suffix in _OTHER_SPREADSHEETS:
        return EvalgateError(
            f"{suffix} workbooks are not read.", code="corpus-format", place=file.name, fix=SAVE_AS_XLSX
        )
    return EvalgateError(
        f"a corpus file must end in {', '.join(BY_SUFFIX)}, with or without .gz.",
        code="corpus-format",
        place=file.name,
        fix="Save or rename it as one of those, name its 'format', or use 'layout: files' if the file is itself a "
        "case.",
    )


def _no_match(pattern: str, folder: Path, place: str) -> EvalgateError:
    return EvalgateError(
        f"corpus: no file matches '{pattern}'.", code="corpus-not-found", place=place, fix=_hint(folder / pattern)
    )


def _hint(path: Path) -> str:
    beside = sorted(entry.name for entry in path.parent.iterdir()) if path.parent.is_dir() else []
    return f"Paths are relative to the spec. {suggest(path.name, beside) if beside else ''}".strip()


def _expand(pattern: str, folder: Path) -> Iterator[tuple[CorpusFile, bool]]:
    """Yields each file that a pattern matches, and whether the pattern names that very file."""
    literal = (folder / pattern).exists()
    if literal:
        matches = [pattern]
        root = Path(pattern) if (folder / pattern).is_dir() else Path(pattern).parent
    else:
        matches = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
        root = Path(*takewhile(lambda part: not _WILDCARD.search(part), Path(pattern).parts))
    for match in map(Path, matches):
        if not literal and any(_LITTER.fullmatch(part) for part in match.parts):
            continue
        top = CorpusFile(folder / match, match.as_posix(), match.relative_to(root).as_posix())
        if top.path.is_dir():
            yield from ((file, False) for file in _walk(top, frozenset()))
        else:
            yield top, literal


def _walk(folder: CorpusFile, entered: frozenset[str]) -> Iterator[CorpusFile]:
    real = os.path.realpath(folder.path)
    if real in entered:
        return
    name, relative = ("" if path == "." else f"{path.rstrip('/')}/" for path in (folder.name, folder.relative))
    for entry in sorted(os.scandir(real), key=lambda entry: entry.name):
        if _LITTER.fullmatch(entry.name):
            continue
        file = CorpusFile(folder.path / entry.name, name + entry.name, relative + entry.name)
        # Unlike the entry's own test, this one answers False for a link that leads back to itself.
        if os.path.isdir(file.path) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
            yield from _walk(file, entered | {real})
        else:
            yield file


def _excludes(rule: str, file: CorpusFile) -> bool:
    rule = rule.removeprefix("./").removeprefix("**/").rstrip("/")
    return (
        fnmatch(f"/{file.name}", f"*/{rule}")
        or fnmatch(f"/{file.relative}", f"*/{rule}/*")
        or fnmatch(file.name, rule)
        or fnmatch(file.name, f"{rule}/*")
    )
