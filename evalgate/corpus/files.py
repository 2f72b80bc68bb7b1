"""`layout: files`: each file is a case, labelled by its top folder or by semgrep-style comments."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from evalgate.corpus.builder import CaseBuilder
from evalgate.corpus.labels import FALSE, TRUE, findings_json
from evalgate.corpus.reader import CorpusFile
from evalgate.model.cases import NO_TAGS, UNLABELLED
from evalgate.model.settings import CorpusSettings
from evalgate.support import limits
from evalgate.support.errors import EvalgateError
from evalgate.support.text import read_text

_FOLDERS = {"positive": TRUE, "negative": FALSE}
_LABEL_WORD = re.compile("positive|negative", re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_KEYWORD = re.compile(r"\b(todoruleid|todook|ruleid|ok)[ \t]*:", re.IGNORECASE)
_OPENER = re.compile(r"(?:(?:\{?/\*+|\(\*|<!--|\{#|//+!?|#+|--)|(?:^|(?<=\s))(?P<alone>[*']|;+|%+|!|REM))$")
_WIDEST_GAP = 200
_CLOSER = re.compile(r"\*/\}?|\*\)|-->|#\}")
_RULE = re.compile(r"[\w./:@-]+")


class _Comments(NamedTuple):
    blanked: str
    expected: list[dict[str, object]]
    any_found: bool
    todos: list[str]


def read_files(files: list[CorpusFile], settings: CorpusSettings, builder: CaseBuilder) -> None:
    for file in files:
        comments = _read_comments(file, settings)
        path = PurePosixPath(file.relative)
        expected = _FOLDERS.get(path.parts[0].lower()) if len(path.parts) > 1 else None
        if expected == FALSE and comments.expected:
            line = comments.expected[0]["line"]
            raise EvalgateError(f"{file.name}:{line}: a finding is expected in a file under negative/. Move the file.")
        if expected is None and not comments.any_found and not settings.unlabelled:
            raise EvalgateError(
                f"{file.name}:1: this file has no label. Put it under positive/ or negative/, give it a "
                "'ruleid: RULE' or 'ok: RULE' comment, or leave it out with 'exclude'."
            )
        expected = expected or (findings_json(comments.expected) if comments.any_found else UNLABELLED)
        builder.file_names[len(builder)] = _staged_name(path)
        if comments.todos:
            builder.known_failures[len(builder)] = "; ".join(comments.todos)
        builder.add(f"{file.name}:", [1], [file.relative], [comments.blanked], [expected], [NO_TAGS])


def _staged_name(path: PurePosixPath) -> str:
    """Folders can be labels, so only the name is kept, or the path from a dot folder like .github."""
    start = next((at for at, part in enumerate(path.parts) if part.startswith(".")), len(path.parts) - 1)
    return _LABEL_WORD.sub("case", "/".join(path.parts[start:]))


def text_without_labels(file: CorpusFile, settings: CorpusSettings) -> str:
    return _read_comments(file, settings).blanked


def _read_comments(file: CorpusFile, settings: CorpusSettings) -> _Comments:
    name = file.name
    text = read_text(file.path, name, settings.encoding, limits.RECORD_BYTES, newline="")
    if not _KEYWORD.search(text):
        return _Comments(text, [], False, [])
    lines = _LINE.findall(text)
    expected: list[dict[str, object]] = []
    waiting: list[str] = []
    todos, any_found = [], False
    for number, line in enumerate(lines, 1):
        keyword, rules, rest = _split_comment(line, f"{name}:{number}")
        if not keyword or rest.strip():
            expected += [{"label": rule, "line": number} for rule in waiting]
            waiting = []
        if keyword:
            any_found, lines[number - 1] = any_found or bool(rules), rest
            waiting += rules if keyword.endswith("ruleid") else []
            todos += [f"{keyword} at line {number}: {', '.join(rules)}"] if keyword.startswith("todo") else []
    if waiting:
        raise EvalgateError(f"{name}:{len(lines)}: no line follows this comment. Put it above the line that it labels.")
    return _Comments("".join(lines), expected, any_found, todos)


def _split_comment(line: str, place: str) -> tuple[str, list[str], str]:
    """The keyword and rules of a labelling comment, and the line without it."""
    for keyword in _KEYWORD.finditer(line):
        gap = len(line[max(0, keyword.start() - _WIDEST_GAP) : keyword.start()].rstrip(" \t"))
        end = max(0, keyword.start() - _WIDEST_GAP) + gap
        opener = _OPENER.search(line, max(0, end - _WIDEST_GAP), end)
        # These also occur inside code, so they open a comment only at the start of a line.
        if not opener or (opener["alone"] and line[: opener.start()].strip()):
            continue
        code, body = line[: opener.start()], line[keyword.end() :].rstrip("\r\n")
        closer = _CLOSER.search(body)
        rules = [rule.strip() for rule in body[: closer.start() if closer else None].split(",") if rule.strip()]
        word = keyword[1].lower()
        if not rules or not all(map(_RULE.fullmatch, rules)):
            if code.strip() and word == "ok":
                continue
            rules = []
            if word != "ok":
                raise EvalgateError(f"{place}: write '{word}: RULE, RULE' with nothing else in the comment.")
        # A block comment that opens or closes on another line must stay whole.
        opens_block = "*" in opener[0][1:] or opener[0] in ("<!--", "{#")
        code += opener[0] if opens_block and not closer else ""
        after = body[closer.end() if opens_block else closer.start() :] if closer else ""
        return word, rules, (code + after).rstrip(" \t") + line[len(line.rstrip("\r\n")) :]
    return "", [], line
