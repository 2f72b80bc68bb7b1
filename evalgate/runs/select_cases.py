"""Selects the cases of a corpus that a run is about."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from evalgate.corpus.entries import entries_of
from evalgate.corpus.find_files import discover
from evalgate.corpus.label_leaks import routing_warnings
from evalgate.corpus.load import Corpus, load_corpus
from evalgate.detectors.registry import KINDS
from evalgate.model.cases import Cases
from evalgate.model.notices import Notice
from evalgate.model.settings import Spec
from evalgate.store.revealed import read_revealed, reveal_key
from evalgate.support.errors import EvalgateError, join_first, plural


class Selection(NamedTuple):
    """The cases that a run may use, with the whole corpus and what there is to say about it."""

    cases: Cases
    """The ordinary cases, or under --reserved the reserved ones."""
    corpus: Cases
    formerly_reserved: list[str]
    warnings: list[Notice]


def select(spec: Spec, spec_path: Path, *, reserved: bool, may_be_empty: bool = False) -> Selection:
    """Loads the spec's corpus, and selects its ordinary or its reserved cases."""
    return select_from(
        load_corpus(spec, spec_path.parent), spec, spec_path, reserved=reserved, may_be_empty=may_be_empty
    )


def select_from(
    loaded: Corpus, spec: Spec, spec_path: Path, *, reserved: bool, may_be_empty: bool = False
) -> Selection:
    """Selects the ordinary or the reserved cases of a loaded corpus. A revealed case is ordinary."""
    corpus, marked, warnings, first_without_text = loaded
    if first_without_text:
        _refuse_models(spec, first_without_text)
    revealed = read_revealed(spec_path) if len(marked) else set()
    is_reserved = np.zeros(len(corpus), bool)
    is_reserved[[index for index in marked.tolist() if reveal_key(corpus, index) not in revealed]] = True
    chosen = np.flatnonzero(is_reserved == reserved)
    if not len(chosen) and not may_be_empty:
        cause, fix = "every case is reserved.", "Run them with --reserved."
        if reserved:
            cause, fix = "no case is reserved.", "Give some 'split: reserved'."
        raise EvalgateError(f"corpus: {cause}", code="no-cases-selected", place=spec.at(spec.corpus.line), fix=fix)
    leaked = int(np.isin(corpus.same_input[is_reserved], corpus.same_input[~is_reserved]).sum()) if len(marked) else 0
    if leaked:
        warnings.append(
            Notice(
                "reserved-input-seen",
                f"The input of {plural(leaked, 'reserved case')} also occurs among the ordinary cases, "
                "so it is not unseen.",
            )
        )
    if spec.known_failures and (unknown := [name for name in spec.known_failures if name not in corpus.index_of]):
        warnings.append(
            Notice(
                "known-failure-without-case",
                f"known_failures names cases that are not in the corpus: {join_first(unknown)}.",
            )
        )
    warnings += routing_warnings(spec, corpus)
    formerly = [corpus.ids[index] for index in marked.tolist() if not is_reserved[index]]
    cases = replace(corpus.subset(chosen), reserved=True) if reserved else corpus.subset(chosen)
    return Selection(cases, corpus, formerly, warnings)


def _refuse_models(spec: Spec, name: str) -> None:
    for stage in filter(None, (spec.detector, spec.validator)):
        if any(KINDS[member.kind].is_model for member in stage.members):
            raise EvalgateError(
                f"a model reads only text, and {name} is a binary file or a folder.",
                code="model-needs-text",
                place=spec.at(stage.line),
                fix="Leave it out, or set the corpus's 'encoding' if it is text.",
            )


def own_files_of(spec: Spec, spec_path: Path, corpus: Cases | None = None) -> frozenset[str]:
    """Returns the names of the spec and the corpus's files, which are no part of a detector's fingerprint.

    `corpus` saves loading it again.
    """
    folder, entries = spec_path.parent, entries_of(spec.corpus)
    own = {spec_path.name}
    for entry in entries:
        if entry.layout == "records":
            tables, _ = discover(entry, folder, spec.at(entry.line))
            own |= {os.path.relpath(table.path, folder) for table in tables}
    if of_files := [entry for entry in entries if entry.layout != "records" or entry.fields.file]:
        if not corpus and spec.corpus.parts and all(entry.unlabelled and entry.layout == "files" for entry in of_files):
            # Every file of such an entry is a case, so none needs to be read.
            origins = [file.name for entry in of_files for file in discover(entry, folder, spec.at(entry.line))[0]]
        else:
            origins = list((corpus or load_corpus(spec, folder).cases).origins.values())
        cases = {_from_folder(name, folder) for name in origins} - _named_by_stages(spec, folder)
        own |= {name for name in cases if not _holds_rules(folder, name)}
    return frozenset(own)


def _from_folder(name: str, folder: Path) -> str:
    """Returns a path relative to the folder, quickly if it lies below."""
    plain = os.path.normpath(name)
    return os.path.relpath(folder / name, folder) if plain.startswith(("/", "..")) else plain


def _named_by_stages(spec: Spec, folder: Path) -> set[str]:
    """Returns the files that the detector or validator names.

    A case that is also a detector's configuration decides the answers of the other cases.
    """
    members = spec.detector.members + (spec.validator.members if spec.validator else [])
    words = (word.rpartition("=")[2] for member in members for word in (*member.argv, *member.sources))
    return {os.path.relpath(folder / word, folder) for word in words}


def _holds_rules(folder: Path, name: str) -> bool:
    from evalgate.corpus.layouts.case_file import read_bytes
    from evalgate.corpus.layouts.semgrep_rule_files import may_hold_rules, rule_ids

    return may_hold_rules(name) and (folder / name).is_file() and bool(rule_ids(read_bytes(folder / name, name)))
