"""Reads a whole spec, from a file, from text or from Python values."""

from pathlib import Path
from typing import Any

import msgspec

from evalgate.detectors.python.kind import check_function
from evalgate.detectors.registry import KINDS
from evalgate.messages.catalogue import all_messages
from evalgate.model.redaction import redacted_level
from evalgate.model.reported.figures import RATE
from evalgate.model.settings import (
    NO_LINE,
    Baseline,
    Scoring,
    Spec,
    Statistics,
    place_in,
)
from evalgate.model.tasks import traits_of
from evalgate.spec.corpus import read_corpus
from evalgate.spec.gates import read_gates
from evalgate.spec.schema import validate
from evalgate.spec.section import SpecSection
from evalgate.spec.stages import read_stage
from evalgate.support import limits
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.yamltext import Items, load_documents

DEFAULT_SPEC = "gates.yaml"


def spec_file(named: Path) -> Path:
    """Returns the spec that a path means: the file itself, or gates.yaml in a folder."""
    return named / DEFAULT_SPEC if named.is_dir() else named


def load_spec(path: Path, source: str | None = None) -> Spec:
    """Reads a spec file. `source` is its name in messages, by default its path."""
    source = source or str(path)
    try:
        with path.open("rb") as file:
            data = file.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        fix = (
            "Name a spec file, or write one for your own files: evalgate init --corpus cases.csv --detector "
            "module:function. For an example to start from, run: evalgate init"
        )
        raise EvalgateError(f"{error.strerror}.", code="unreadable-spec", place=source, fix=fix) from None
    if len(data) > limits.SPEC_BYTES:
        cause = f"larger than the limit for a spec, {limits.size(limits.SPEC_BYTES)}."
        raise EvalgateError(cause, code="unreadable-spec", place=source, fix="Check that this file is the spec.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        place = place_in(source, data.count(b"\n", 0, error.start) + 1)
        fix = "Save the spec as UTF-8."
        raise EvalgateError("this is not UTF-8.", code="unreadable-spec", place=place, fix=fix) from None
    return parse_spec(text, source)


def parse_spec(text: str, source: str, *, is_new: bool = True) -> Spec:
    """Reads a spec from its YAML text. Pass `is_new=False` for a saved run's spec, which may break newer rules."""
    documents = [document for document in load_documents(text, source) if document is not None]
    if len(documents) != 1:
        cause = "a spec is one YAML document, with corpus, detector and gates."
        raise EvalgateError(cause, code="unreadable-spec", place=place_in(source, 1))
    return _read_spec(SpecSection(documents[0], source, "spec", 1, is_new), text)


def spec_from_values(document: dict[str, Any], source: str) -> Spec:
    """Builds a spec from Python values. Its errors name no line, and its `text` is JSON that `parse_spec` can read."""
    from evalgate.spec.from_values import as_document

    values, text = as_document(document, source)
    return _read_spec(SpecSection(values, source, "spec", NO_LINE), text)


def _read_spec(top: SpecSection, text: str) -> Spec:
    source, is_new = top.source, top.is_new
    if is_new:
        validate(top.values, source)
    redact = top.values.get("redact") is True
    scoring = _scoring(top.child("scoring"), redact)
    setup = SpecSection(top.values, source, "setup", top.child("setup").line, is_new)
    spec = top.build(
        Spec,
        texts=("name", "known_failures", "notes", "open_items"),
        source=source,
        text=text,
        setup=[setup.argv("setup", command) for command in setup.listed("setup")],
        corpus=read_corpus(top),
        detector=read_stage(top.child("detector"), "detector", redact=redact),
        validator=read_stage(top.child("validator"), "validator") if "validator" in top else None,
        gates=(),
        allow_warnings=_allowed_warnings(top),
        scoring=scoring,
        statistics=top.child("statistics").build(Statistics),
        baseline=top.child("baseline").build(Baseline, texts=("ref",)),
    )
    spec = msgspec.structs.replace(spec, gates=read_gates(top.child("gates"), scoring.constraints))
    _check_detector_can_serve(spec, top)
    if traits_of(spec.task).has_label_sets:
        from evalgate.spec.label_sets import check_corpus, with_default_threshold

        check_corpus(spec, top)
        return with_default_threshold(spec)
    _refuse_label_columns(spec, top)
    return spec


def _refuse_label_columns(spec: Spec, top: SpecSection) -> None:
    for entry in spec.corpus.parts or (spec.corpus,):
        if isinstance(entry.fields.expected, list):
            problem = "'fields.expected' lists a column for each label, which needs 'task: multilabel'."
            fix = "Set that task, or name one field."
            raise top.at_line(entry.line, "corpus").refuse(None, problem, fix=fix, code="conflicting-settings")


def _check_detector_can_serve(spec: Spec, top: SpecSection) -> None:
    kind = KINDS[spec.detector.kind]
    if spec.case_timeout and kind.mode == "corpus":
        problem = f"'{kind.name}' answers all cases at once, so 'case_timeout' cannot hold for one."
        top.lint(
            "case_timeout",
            problem,
            fix="Remove it. A scanner or a validator has its own 'timeout'.",
            code="conflicting-settings",
        )
    for gate in spec.gates:
        if gate.asks_again and not kind.can_repeat:
            problem = f"recorded predictions cannot be run again, so they cannot show {gate.kind}."
            top.at_line(gate.line, f"gate '{gate.name}'").lint(
                None, problem, fix="Remove the gate.", code="conflicting-settings"
            )


def _allowed_warnings(top: SpecSection) -> tuple[str, ...]:
    """Reads `allow_warnings`. A note's code is accepted, so that a release can turn a warning into a note."""
    codes = top.values.get("allow_warnings", Items())
    for code, line in zip(codes, codes.lines, strict=True):
        item, messages = top.at_line(line, "allow_warnings"), all_messages()
        if code not in messages:
            fix = suggest(code, [known for known, message in messages.items() if message.level == "warning"])
            item.lint(None, f"'{code}' is not the code of a warning.", fix=fix, code="unknown-warning-code")
        elif messages[code].level == "error":
            problem = f"'{code}' is an error, and only a warning can be allowed."
            item.lint(None, problem, fix="Remove it.", code="unknown-warning-code")
    return tuple(dict.fromkeys(codes))


def _scoring(section: SpecSection, redact: bool) -> Scoring:
    overlap = section.amount("min_overlap", RATE)
    if overlap and section.values.get("match") != "overlap":
        section.lint("min_overlap", "'min_overlap' needs 'match: overlap'.", fix="Add it.", code="conflicting-settings")
    constraints = section.child("constraints", "scoring.constraints")
    for name in constraints.values:
        check_function(constraints, name)
    texts = ("labels", "ignore", "ignore_levels", "aliases")
    scoring = section.build(Scoring, texts=texts, min_overlap=None)
    levels = scoring.ignore_levels
    if redact:
        # A redacted run holds only the hash of a level that is no usual severity.
        levels = tuple(dict.fromkeys([*levels, *map(redacted_level, levels)]))
    return msgspec.structs.replace(scoring, min_overlap=overlap.value if overlap else None, ignore_levels=levels)
