"""Loads the corpus that a spec names."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from evalgate.corpus.builder import SORTED_ENCODER, CaseBuilder
from evalgate.corpus.discover import discover
from evalgate.corpus.files import read_files
from evalgate.corpus.records import read_records
from evalgate.model.cases import EXPECTED, Cases
from evalgate.model.settings import Spec
from evalgate.support.errors import plural
from evalgate.support.lines import Indices


class Corpus(NamedTuple):
    cases: Cases
    reserved: Indices
    warnings: list[str]


def load_corpus(spec: Spec, folder: Path) -> Corpus:
    files, warnings = discover(spec.corpus, folder, spec.at(spec.corpus.line))
    builder = CaseBuilder()
    read = read_files if spec.corpus.layout == "files" else read_records
    read(files, spec.corpus, builder)
    cases = builder.finish()
    if cases.vocabulary.has_steps and "depth" not in cases.tag_values:
        _tag_depths(builder, cases)
        cases = builder.finish()
    if blank := builder.blank_inputs:
        warnings.append(f"The input is empty in {plural(len(blank), 'case')}, first at {builder.place(blank[0])}.")
    if overlong := builder.spans_past_the_end:
        warnings.append(
            f"In {plural(len(overlong), 'case')} an expected span ends past the text, first at "
            f"{builder.place(overlong[0])}. Offsets count characters, not bytes."
        )
    return Corpus(cases, np.array(builder.reserved, np.int64), warnings)


def _tag_depths(builder: CaseBuilder, cases: Cases) -> None:
    """A case's depth is the number of steps of its first expected finding that has any."""
    for index, text in enumerate(cases.expected):
        expected = EXPECTED.decode(text)
        depths = (
            [len(found.steps) for found in expected if found.steps is not None] if isinstance(expected, list) else []
        )
        if depths:
            builder.tags[index] = SORTED_ENCODER.encode({**cases.tags_of(index), "depth": str(depths[0])})
