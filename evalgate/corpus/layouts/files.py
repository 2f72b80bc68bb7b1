"""Reads `layout: files`, in which each file is a case, labelled by its top folder or by semgrep-style comments."""

import os
from pathlib import Path
from typing import Any

from evalgate.corpus.builder import CaseBuilder
from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.labels.expected import CLEAN, FALSE, TRUE, findings_json
from evalgate.corpus.layouts.case_file import content_of, file_input, leaves, link_followed, note_bytes, stage
from evalgate.corpus.layouts.semgrep_comments import Comments
from evalgate.corpus.layouts.semgrep_rule_files import Companions
from evalgate.corpus.repeated_warnings import CorpusWarning
from evalgate.model.cases import NO_TAGS, UNLABELLED
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.model.notices import Notice
from evalgate.support.errors import EvalgateError, join_first, plural
from evalgate.support.memo import Memo

_FOLDERS = {"positive": TRUE, "negative": FALSE}
_LISTED_NAMES = 1000


def read_files(files: list[CorpusFile], settings: CorpusSettings, builder: CaseBuilder) -> list[Notice]:
    """Adds a case for each file to the builder, and returns warnings about files that were passed over."""
    companions = Companions([file for file in files if not folder_label(file.relative)])
    before = len(builder)
    unlabelled: dict[int, str] = {}
    perhaps_named: dict[int, list[str]] = {}
    passed_over: list[str] = []
    real_path = Memo[Path, str](os.path.realpath).__getitem__
    for file in files:
        if file.name in companions.names:
            continue
        data = content_of(file, settings.encoding)
        value, comments = file_input(data, file.name, settings.encoding)
        index, by_folder = len(builder), folder_label(file.relative)
        named = comments.named or companions.rules_for(file)
        _check(file, comments, by_folder, builder)
        if not (by_folder or named or settings.unlabelled):
            if companions.is_paired and not comments.perhaps_named:
                passed_over.append(file.name)
                continue
            unlabelled[index] = file.name
        is_real_material = settings.unlabelled and not (by_folder or named)
        if leaves(file.path, real_path(file.path.parents[file.relative.count("/")])):
            what, fix = "Links lead out of the corpus", "Put copies in their place."
            warning = CorpusWarning("link-outside-corpus", what, file.name, fix, "file")
            builder.notices.add(link_followed(file.name) if is_real_material else warning)
        if not isinstance(value, str):
            note_bytes(builder, data, file.name)
        if comments.perhaps_named:
            perhaps_named[index] = comments.perhaps_named
        _note_comments(builder, index, comments, named)
        stage(builder, index, file.relative, file.name, keep_paths=settings.keep_paths)
        if is_real_material and builder.without_folders[-1:] == [file.name]:
            what, fix = (
                "The detector sees unlabelled files without their folders",
                "For rules on paths, set 'keep_paths: true'.",
            )
            builder.notices.add(CorpusWarning("paths-not-kept", what, builder.without_folders.pop(), fix, "file"))
        builder.origins[index] = file.name
        expected = by_folder or (CLEAN if named else UNLABELLED)
        expected = findings_json(comments.expected) if comments.expected else expected
        name = file.name if builder.of_entries else file.relative
        builder.add(f"{file.name}:", [1], [name], [value], [expected], [NO_TAGS], are_files=True)
    _settle_doubtful_names(builder, perhaps_named)
    refuse_unlabelled(
        [name for index, name in unlabelled.items() if builder.expected[index] == UNLABELLED],
        "file",
        "Put each under positive/ or negative/, give it a 'ruleid: RULE' or 'ok: RULE' comment",
    )
    if len(builder) == before:
        raise EvalgateError(
            "the corpus holds only rule files and paperwork.",
            code="no-cases",
            place=files[0].name,
            fix="Add test files.",
        )
    if not passed_over:
        return []
    names = join_first(passed_over, 20)
    return [
        Notice("files-not-read", f"Not read, as they have no label comment and no rule file of their name: {names}.")
    ]


def folder_label(relative: str) -> bytes | None:
    """Returns the label that a path's top folder gives it, if that is positive/ or negative/."""
    top, below, _ = relative.partition("/")
    return _FOLDERS.get(top.lower()) if below else None


def refuse_unlabelled(names: list[str], noun: str, fix: str) -> None:
    """Refuses the files or folders that have no label, if there are any."""
    if names:
        others = (
            f", like {plural(len(names) - 1, 'other')}: {join_first(names[1:], _LISTED_NAMES)}" if names[1:] else ""
        )
        raise EvalgateError(
            f"this {noun} has no label{others}.",
            code="file-without-label",
            place=f"{names[0]}:1",
            fix=f"{fix}, or leave it out with 'exclude'.",
        )


def input_without_labels(file: CorpusFile, settings: CorpusSettings) -> Any:
    """Returns a file as the detector would see it."""
    return file_input(content_of(file, settings.encoding), file.name, settings.encoding)[0]


def _check(file: CorpusFile, comments: Comments, by_folder: bytes | None, builder: CaseBuilder) -> None:
    if comments.faults:
        line, fault = comments.faults[0]
        raise EvalgateError(fault, code="label-comment", place=f"{file.name}:{line}")
    if by_folder == FALSE and comments.expected:
        place = f"{file.name}:{comments.expected[0]['line']}"
        raise EvalgateError(
            "a finding is expected in a file under negative/.", code="label-comment", place=place, fix="Move the file."
        )
    for line in comments.idle:
        fix = "Write only rules after the keyword."
        builder.notices.add(
            CorpusWarning(
                "comment-without-rule",
                "Comments that name no rule label nothing",
                f"{file.name}:{line}",
                fix,
                "comment",
            )
        )


def _note_comments(builder: CaseBuilder, index: int, comments: Comments, named: list[str]) -> None:
    if named:
        builder.named_rules[index] = tuple(sorted(set(named)))
    if comments.todos:
        builder.known_failures[index] = "; ".join(comments.todos)
    if comments.known_findings:
        builder.known_findings[index] = comments.known_findings


def _settle_doubtful_names(builder: CaseBuilder, perhaps_named: dict[int, list[str]]) -> None:
    """Takes the words after `ok:` as a rule where another comment surely names that rule.

    So `ok: weak hash` may be one, and `ok: this was reviewed` is not.
    """
    known = set[str]().union(*builder.named_rules.values())
    for index, names in perhaps_named.items():
        if rules := known.intersection(names):
            builder.named_rules[index] = tuple(sorted(rules.union(builder.named_rules.get(index, ()))))
            if builder.expected[index] == UNLABELLED:
                builder.expected[index] = CLEAN
