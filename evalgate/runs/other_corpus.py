"""`--corpus`: runs a spec on other cases than its own."""

import os
from pathlib import Path

from msgspec.structs import replace

from evalgate.gates import validate
from evalgate.gates.corpus_shrink import is_corpus_drop
from evalgate.model.notices import Notice
from evalgate.model.run_records import RunFlags
from evalgate.model.settings import Spec
from evalgate.runs.select_cases import Selection, select
from evalgate.support.errors import EvalgateError, join_first


def from_spec_folder(corpus: str, spec_path: Path) -> str:
    """Returns the flag's path from the spec's folder, so that a run can be resumed or sharded from any folder."""
    if not corpus:
        raise EvalgateError("--corpus is blank.", code="invalid-flag", fix="Give a path, or leave it out.")
    return os.path.relpath(Path(corpus).parent.resolve() / Path(corpus).name, spec_path.parent.resolve())


def with_corpus(spec: Spec, corpus: str, choices: RunFlags) -> Spec:
    """Returns the spec with another corpus path, and rejects a gate that is about edits to its own corpus."""
    for gate in validate.only(spec, choices.only).metric_gates:
        if gate.metric == "edited_cases" or is_corpus_drop(gate):
            raise EvalgateError(
                f"the gate '{gate.name}' checks the spec's own corpus for edits, which --corpus would hide.",
                code="invalid-flag",
                place=spec.at(gate.line),
                fix="Name the other gates with --only, or leave out --corpus.",
            )
    return replace(spec, corpus=replace(spec.corpus, path=(corpus,)))


def select_other(spec: Spec, own_paths: tuple[str, ...], spec_path: Path, *, reserved: bool) -> Selection:
    """Selects the cases of a spec from `with_corpus`, with a note that they are not its own."""
    try:
        selection = select(spec, spec_path, reserved=reserved)
    except EvalgateError as error:
        if error.code != "corpus-not-found":
            raise
        raise error.replace(place="--corpus", fix="Give its path from the current folder.") from None
    text = f"The cases come from {spec.corpus.path[0]} (--corpus), not from the spec's {join_first(own_paths)}."
    # The spec's known failures are cases of its own corpus.
    warnings = [notice for notice in selection.warnings if notice.code != "known-failure-without-case"]
    return selection._replace(warnings=[Notice("other-corpus", text), *warnings])
