"""Finds what lies beside a scanner's test files and is no case: its rules, their expected fixes, and paperwork."""

import re
from collections import Counter
from pathlib import PurePosixPath

from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.layouts.case_file import read_bytes
from evalgate.support.bom import OPTIONAL_BOM

_NO_CASE = re.compile(r"(?i)(readme|licen[cs]e|notice)(\.(md|rst|txt))?|.+\.fixed(\.[^.]+)*|\.(git|semgrep)ignore")
_RULE_MARKS = [
    re.compile(b"(?m)^" + OPTIONAL_BOM + b"rules:"),
    re.compile(rb"(?m)(?:^[ \t-]+|[{,] *)(?:languages|message|severity):"),
]
_RULE_ID = re.compile(rb"""(?m)^[ \t-]+\{? *id:[ \t]*["']?([\w./:@-]+)""")
_LABEL_COMMENT = re.compile(rb"(?m)^[ \t]*#[ \t]*ruleid:")


class Companions:
    """The files that are no cases, among those that no folder labels, and the rules that they define."""

    def __init__(self, files: list[CorpusFile]) -> None:
        self.names = {file.name for file in files if _NO_CASE.fullmatch(file.path.name)}
        self._rules: dict[str, list[str]] = {}
        namesakes = Counter(_stem(file.name) for file in files)
        for file in files:
            if file.name in self.names or not may_hold_rules(file.name):
                continue
            data = read_bytes(file.path, file.name)
            is_test = namesakes[_stem(file.name)] == 1 and _LABEL_COMMENT.search(data)
            if (ids := rule_ids(data)) and not is_test:
                self.names.add(file.name)
                self._rules.setdefault(_stem(file.name), []).extend(ids)
        self.is_paired = any(self.rules_for(file) for file in files if file.name not in self.names)
        """Whether test files go with rule files by name, as `semgrep --test` has it."""

    def rules_for(self, file: CorpusFile) -> list[str]:
        """Returns the rules of the rule file that has this file's name, or its folder's."""
        if not self._rules:
            return []
        return self._rules.get(_stem(file.name)) or self._rules.get(file.name.rpartition("/")[0], [])


def may_hold_rules(name: str) -> bool:
    """Says whether a file's name is one that a semgrep rule file could have."""
    return name.endswith((".yaml", ".yml")) and ".test" not in PurePosixPath(name).suffixes


def rule_ids(data: bytes) -> list[str]:
    """Returns the ids of the rules in a semgrep rule file, or none for any other file."""
    return list(map(bytes.decode, _RULE_ID.findall(data))) if all(mark.search(data) for mark in _RULE_MARKS) else []


def _stem(name: str) -> str:
    return re.sub(r"(\.test)?\.[^./]*$", "", name)
