"""Loads the corpus that a spec names."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from evalgate.corpus.builder import SORTED_ENCODER, CaseBuilder
from evalgate.corpus.entries import TakenPaths, entries_of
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
from evalgate.support.errors import EvalgateError, join_first, plural, redacting_errors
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
    entries = entries_of(spec.corpus)
    builder, taken = CaseBuilder(of_entries=bool(spec.corpus.parts)), TakenPaths(spec, folder)
    _read_classes(spec, folder, builder)
    warnings: list[Notice] = []
    untagged = None
    for entry in entries:
        first, had_tokens = len(builder), builder.has_tokens
        builder.reads_labels, builder.has_tokens = not (builder.of_entries and entry.unlabelled), False
        tables = _read_entry(replace(spec, corpus=entry), folder, builder, warnings)
        if len(entries) > 1:
            taken.take(entry, [*tables, *(name for index, name in builder.origins.items() if index >= first)])
        if builder.reads_labels and not builder.has_tokens:
            untagged = entry
        builder.has_tokens |= had_tokens
        if untagged and builder.has_tokens:
            raise EvalgateError(
                "corpus: this entry has no tag for each token, but another entry has.",
                code="token-tags",
                place=spec.at(untagged.line),
                fix="Tag every case, or keep the two kinds in separate corpora.",
            )
    corpus = _finish_with_classes(builder, spec)
    return corpus._replace(warnings=warnings + corpus.warnings)


def _read_entry(spec: Spec, folder: Path, builder: CaseBuilder, warnings: list[Notice]) -> list[str]:
    """Adds the cases of one mapping to the builder, and returns the names of the tables that they came from."""
    settings, place = spec.corpus, spec.at(spec.corpus.line)
    if settings.layout == "folders":
        from evalgate.corpus.layouts.folders import read_folders

        with redacting_errors(spec.redact):
            read_folders(settings, folder, place, builder)
        return []
    files, passed_over = discover(settings, folder, place)
    warnings += passed_over
    refuse_sheet_without_workbook(files, settings)
    with redacting_errors(spec.redact):
        if settings.layout == "records":
            refuse_routing_by_label(spec, files)
            read_records(file_sources(files, settings), spec, _label_reader(spec, builder), builder)
            return [file.name for file in files]
        if builder.reads_labels:
            from evalgate.corpus.layouts.files import read_files

            warnings += read_files(files, settings, builder)
        else:
            from evalgate.corpus.layouts.unlabelled_files import read_unlabelled_files

            read_unlabelled_files(files, settings, builder)
    return []


def load_sources(
    sources: Iterable[Source], names: list[str], spec: Spec, folder: Path, *, in_memory: bool = False
) -> Corpus:
    """Loads a corpus from sources of records. With `in_memory`, no temporary file is written."""
    builder = CaseBuilder(in_memory=in_memory)
    _read_classes(spec, folder, builder)
    with redacting_errors(spec.redact):
        read_records(sources, spec, _label_reader(spec, builder), builder)
    return _finish_with_classes(builder, spec)


def _read_classes(spec: Spec, folder: Path, builder: CaseBuilder) -> None:
    if spec.corpus.classes is not None:
        from evalgate.corpus.labels.classes import read_class_names

        builder.classes = read_class_names(spec, folder)
    if traits_of(spec.task).has_label_sets:
        from evalgate.corpus.labels.label_sets import LabelSets

        builder.label_sets = LabelSets(builder)


def _finish_with_classes(builder: CaseBuilder, spec: Spec) -> Corpus:
    with redacting_errors(spec.redact):
        of_labels = builder.label_sets.finish(spec) if builder.label_sets else []
        corpus = _finish(builder, spec)
    corpus.warnings.extend(of_labels)
    unused = [name for name in builder.classes if name not in corpus.cases.vocabulary.labels]
    name_tags = builder.has_tokens and any(map(is_tag, builder.classes))
    has_labels = not spec.corpus.parts or not all(part.unlabelled for part in spec.corpus.parts)
    if unused and has_labels and spec.corpus.positive is None and not name_tags:
        names = "label columns" if spec.corpus.classes is None else "names in 'classes'"
        corpus.warnings.append(
            Notice(
                "classes-without-cases",
                f"{len(unused):,} of the {len(builder.classes):,} {names} are no case's label, "
                f"so the figures say nothing of how well they are found: {join_first(unused)}.",
            )
        )
    return corpus


def _label_reader(spec: Spec, builder: CaseBuilder) -> LabelReader:
    if builder.label_sets:
        from evalgate.corpus.labels.label_sets import LabelSetReader

        return LabelSetReader(spec.corpus, builder.label_sets)
    has_one_class, names = traits_of(spec.task).has_one_class, builder.classes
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
