"""Loads the corpus that a spec names."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evalgate.corpus.builder import SORTED_ENCODER, CaseBuilder
from evalgate.corpus.find_files import discover
from evalgate.corpus.formats.registry import Source, file_sources, refuse_sheet_without_workbook
from evalgate.corpus.label_leaks import refuse_routing_by_label
from evalgate.corpus.labels.expected import LabelReader
from evalgate.corpus.records import read_records
from evalgate.model.cases import EXPECTED, Cases
from evalgate.model.notices import Notice
from evalgate.model.settings import Spec
from evalgate.model.tasks import traits_of
from evalgate.model.tokens import is_tag
from evalgate.support.errors import join_first, plural, redacting_errors
from evalgate.support.lines import Indices


class Corpus(NamedTuple):
    """The cases that were loaded, the positions of the reserved ones, and the warnings from reading them."""

    cases: Cases
    reserved: Indices
    warnings: list[Notice]
    first_without_text: str | None = None
    """The name of the first case that is a binary file or a folder."""


def load_corpus(spec: Spec, folder: Path) -> Corpus:
    """Loads the corpus that a spec names. Its paths are relative to `folder`."""
    if spec.corpus.layout == "folders":
        from evalgate.corpus.layouts.folders import read_folders

        builder = CaseBuilder()
        with redacting_errors(spec.redact):
            read_folders(spec.corpus, folder, spec.at(spec.corpus.line), builder)
            return _finish(builder, spec)
    files, warnings = discover(spec.corpus, folder, spec.at(spec.corpus.line))
    refuse_sheet_without_workbook(files, spec.corpus)
    if spec.corpus.layout == "files":
        from evalgate.corpus.layouts.files import read_files

        builder = CaseBuilder()
        with redacting_errors(spec.redact):
            warnings += read_files(files, spec.corpus, builder)
            corpus = _finish(builder, spec)
    else:
        names = [file.name for file in files]
        with redacting_errors(spec.redact):
            refuse_routing_by_label(spec, files)
        corpus = load_sources(file_sources(files, spec.corpus), names, spec, folder)
    return corpus._replace(warnings=warnings + corpus.warnings)


def load_sources(
    sources: Iterable[Source], names: list[str], spec: Spec, folder: Path, *, in_memory: bool = False
) -> Corpus:
    """Loads a corpus from sources of records. With `in_memory`, no temporary file is written."""
    builder = CaseBuilder(in_memory=in_memory)
    if spec.corpus.classes is not None:
        from evalgate.corpus.labels.classes import read_class_names

        builder.classes = read_class_names(spec, folder)
    with redacting_errors(spec.redact):
        read_records(sources, spec, _label_reader(spec, builder.classes), builder)
        corpus = _finish(builder, spec)
    unused = [name for name in builder.classes if name not in corpus.cases.vocabulary.labels]
    name_tags = builder.has_tokens and any(map(is_tag, builder.classes))
    if unused and spec.corpus.positive is None and not name_tags:
        corpus.warnings.append(
            Notice(
                "classes-without-cases",
                f"{len(unused):,} of the {len(builder.classes):,} names in 'classes' are no case's label, "
                f"so the figures say nothing of how well they are found: {join_first(unused)}.",
            )
        )
    return corpus


def _label_reader(spec: Spec, names: tuple[str, ...]) -> LabelReader:
    has_one_class = traits_of(spec.task).has_one_class
    if not has_one_class and not names:
        return LabelReader(spec.corpus)
    from evalgate.corpus.labels.class_readers import ListedLabelReader, OneClassReader

    return OneClassReader(spec.corpus, names) if has_one_class else ListedLabelReader(spec.corpus, names)


def _finish(builder: CaseBuilder, spec: Spec) -> Corpus:
    warnings = builder.notices.warnings()
    cases = builder.finish()
    if cases.vocabulary.has_steps and "depth" not in cases.tag_values:
        _tag_depths(builder, cases)
        cases = builder.finish()
    if blank := builder.blank_inputs:
        warnings.append(
            Notice(
                "empty-input",
                f"The input is empty in {plural(len(blank), 'case')}, first at {builder.place(blank[0])}.",
            )
        )
    if overlong := builder.spans_past_the_end:
        warnings.append(
            Notice(
                "span-past-end",
                f"In {plural(len(overlong), 'case')} an expected span ends past the text, first at "
                f"{builder.place(overlong[0])}. Offsets count characters, not bytes, unless 'offsets' says so.",
            )
        )
    members = spec.detector.members + (spec.validator.members if spec.validator else [])
    if (moved := builder.without_folders) and any(member.argv for member in members):
        warnings.append(
            Notice(
                "folders-dropped",
                f"The folders of {plural(len(moved), 'file')} are dropped in staging, first at {moved[0]}, "
                "so a rule or an exclusion on a path goes untested. "
                "Set 'keep_paths: true' unless the folders give labels away.",
            )
        )
    return Corpus(cases, np.array(builder.reserved, np.int64), warnings, builder.first_without_text)


def _tag_depths(builder: CaseBuilder, cases: Cases) -> None:
    """Tags each case with the number of steps of its first expected finding that has any."""
    for index, text in enumerate(cases.expected):
        expected = EXPECTED.decode(text)
        if not isinstance(expected, list):
            continue
        depths = [len(found.steps) for found in expected if found.steps is not None]
        if depths:
            builder.tags[index] = SORTED_ENCODER.encode({**cases.tags_of(index), "depth": str(depths[0])})
