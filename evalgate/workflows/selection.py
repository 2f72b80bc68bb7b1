"""Which cases of a corpus a run is about."""

import dataclasses
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evalgate.corpus.discover import discover
from evalgate.corpus.load import Corpus, load_corpus
from evalgate.corpus.routing import routing_warnings
from evalgate.model.cases import Cases
from evalgate.model.settings import Spec
from evalgate.store.revealed import read_revealed, reveal_key
from evalgate.support.errors import EvalgateError, plural, some


class Selection(NamedTuple):
    cases: Cases
    """The ordinary cases, or under --reserved the reserved ones."""
    corpus: Cases
    formerly_reserved: list[str]
    warnings: list[str]


def select(spec: Spec, spec_path: Path, *, reserved: bool, may_be_empty: bool = False) -> Selection:
    return select_from(
        load_corpus(spec, spec_path.parent), spec, spec_path, reserved=reserved, may_be_empty=may_be_empty
    )


def select_from(
    loaded: Corpus, spec: Spec, spec_path: Path, *, reserved: bool, may_be_empty: bool = False
) -> Selection:
    corpus, marked, warnings = loaded
    revealed = read_revealed(spec_path) if len(marked) else set()
    is_reserved = np.zeros(len(corpus), bool)
    is_reserved[[index for index in marked.tolist() if reveal_key(corpus, index) not in revealed]] = True
    chosen = np.flatnonzero(is_reserved == reserved)
    if not len(chosen) and not may_be_empty:
        problem = (
            "no case is reserved. Give some 'split: reserved'"
            if reserved
            else "every case is reserved. Run them with --reserved"
        )
        raise EvalgateError(f"{spec.at(spec.corpus.line)}: corpus: {problem}.")
    if len(marked) and (leaked := int(np.isin(corpus.same_input[is_reserved], corpus.same_input[~is_reserved]).sum())):
        warnings.append(
            f"The input of {plural(leaked, 'reserved case')} also occurs among the ordinary cases, so it is not unseen."
        )
    if spec.known_failures and (unknown := [name for name in spec.known_failures if name not in corpus.index_of]):
        warnings.append(f"known_failures names cases that are not in the corpus: {some(unknown)}.")
    warnings += routing_warnings(spec, corpus)
    formerly = [corpus.ids[index] for index in marked.tolist() if not is_reserved[index]]
    cases = dataclasses.replace(corpus.subset(chosen), reserved=True) if reserved else corpus.subset(chosen)
    return Selection(cases, corpus, formerly, warnings)


def own_files_of(spec: Spec, spec_path: Path) -> frozenset[str]:
    """The spec and the corpus, which are no part of a detector's fingerprint."""
    corpus, _ = discover(spec.corpus, spec_path.parent, spec.at(spec.corpus.line))
    return frozenset([spec_path.name, *(os.path.relpath(file.path, spec_path.parent) for file in corpus)])
