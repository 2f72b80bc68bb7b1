"""Reads a whole spec."""

import codecs
import io
from pathlib import Path
from typing import Any

import msgspec

from evalgate.detectors.python.kind import check_function
from evalgate.detectors.registry import KINDS
from evalgate.model.figures import RATE
from evalgate.model.redaction import redacted_level
from evalgate.model.settings import (
    Baseline,
    CorpusSettings,
    DeterminismGate,
    Fields,
    InvarianceGate,
    Scoring,
    Spec,
    Statistics,
)
from evalgate.spec.gates import read_gates
from evalgate.spec.schema import validate
from evalgate.spec.section import SpecSection
from evalgate.spec.stages import read_stage
from evalgate.support import limits
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.yamltext import Items, Mapping, as_text, load_documents

_FOLDERS_LAYOUT_KEYS = {"path", "layout", "exclude", "unlabelled", "keep_paths"}
_LAYOUT_KEYS = {"files": _FOLDERS_LAYOUT_KEYS | {"encoding"}, "folders": _FOLDERS_LAYOUT_KEYS}


def load_spec(path: Path, source: str | None = None) -> Spec:
    source = source or str(path)
    try:
        with path.open("rb") as file:
            data = file.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        fix = "Name a spec file, or write one with 'evalgate init'."
        raise EvalgateError(f"{source}: {error.strerror}. {fix}") from None
    if len(data) > limits.SPEC_BYTES:
        raise EvalgateError(f"{source}: larger than the limit for a spec, {limits.size(limits.SPEC_BYTES)}.")
    try:
        return parse_spec(data.decode("utf-8-sig"), source)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise EvalgateError(f"{source}:{line}: this is not UTF-8. Save the spec as UTF-8.") from None


def parse_spec(text: str, source: str, *, is_new: bool = True) -> Spec:
    documents = [document for document in load_documents(text, source) if document is not None]
    if len(documents) != 1:
        raise EvalgateError(f"{source}:1: a spec is one YAML document, with corpus, detector and gates.")
    if is_new:
        validate(documents[0], source)
    top = SpecSection(documents[0], source, "spec", 1, is_new)
    redact = top.values.get("redact") is True
    scoring = _scoring(top.child("scoring"), redact)
    setup = SpecSection(top.values, source, "setup", top.child("setup").line, is_new)
    spec = top.build(
        Spec,
        texts=("name", "known_failures", "notes", "open_items"),
        source=source,
        text=text,
        setup=[setup.argv("setup", command) for command in setup.listed("setup")],
        corpus=_corpus(top),
        detector=read_stage(top.child("detector"), "detector", redact=redact),
        validator=read_stage(top.child("validator"), "validator") if "validator" in top else None,
        gates=(),
        scoring=scoring,
        statistics=top.child("statistics").build(Statistics),
        baseline=top.child("baseline").build(Baseline, texts=("ref",)),
    )
    spec = msgspec.structs.replace(spec, gates=read_gates(top.child("gates"), scoring.constraints))
    if spec.case_timeout and KINDS[spec.detector.kind].mode == "corpus":
        problem = f"'{spec.detector.kind}' answers all cases at once, so 'case_timeout' cannot hold for one."
        top.lint("case_timeout", f"{problem} Remove it. A scanner or a validator has its own 'timeout'.")
    for gate in spec.gates:
        if isinstance(gate, DeterminismGate | InvarianceGate) and not KINDS[spec.detector.kind].can_repeat:
            quality = "determinism" if isinstance(gate, DeterminismGate) else "invariance"
            problem = f"recorded predictions cannot be run again, so they cannot show {quality}"
            gate_section = SpecSection(Mapping(gate.line), source, f"gate '{gate.name}'", gate.line, is_new)
            gate_section.lint(None, f"{problem}. Remove the gate.")
    return spec


def _corpus(top: SpecSection) -> CorpusSettings:
    section = top.child("corpus")
    if not isinstance(section.values, dict):
        return CorpusSettings(tuple(top.listed("corpus")), line=section.line)
    if (layout := section.values.get("layout")) in _LAYOUT_KEYS:
        section.allow_only(_LAYOUT_KEYS[layout], f"'layout: {layout}'")
    if "positive" in section and "separator" in section:
        section.lint("separator", "'positive' reads yes or no, and 'separator' labels. Keep one.")
    if top.values.get("task") == "classification":
        _check_classes_can_be_read(section)
    classes, class_lines = _classes(section)
    corpus = section.build(
        CorpusSettings,
        texts=("positive",),
        path=section.listed("path"),
        exclude=section.listed("exclude"),
        classes=classes,
        class_lines=class_lines,
        line=section.line,
    )
    if corpus.format and isinstance(corpus.fields.expected, dict):
        section.lint("format", f"'format: {corpus.format}' has no row for each entity. Remove 'fields.expected'.")
    _check_label_is_no_input(corpus.fields, section.child("fields", "corpus"))
    if corpus.fields.file:
        corpus = msgspec.structs.replace(corpus, fields=_file_fields(corpus, section.child("fields", "corpus")))
    elif corpus.keep_paths and corpus.layout == "records" and not corpus.fields.path:
        section.lint("keep_paths", "'keep_paths' is for cases that are files. For others, set 'fields.path'.")
    try:
        io.TextIOWrapper(io.BytesIO(), codecs.lookup(corpus.encoding or "utf-8").name)
    except LookupError:
        problem = f"'{corpus.encoding}' is not a text encoding. Try utf-16, cp1252 or latin-1."
        section.lint("encoding", problem)
    return corpus


def _file_fields(corpus: CorpusSettings, section: SpecSection) -> Fields:
    fields = corpus.fields
    if "input" in section:
        section.lint("input", "'file' and 'input' both say what the input is. Keep one.")
    if corpus.format:
        section.lint("file", f"'format: {corpus.format}' holds its own inputs. Remove 'fields.file'.")
    columns = []
    for name in fields.file_placeholders:
        if column := fields.column_of(name):
            columns.append(column)
        else:
            known = ["id", *map(str, fields.tags if isinstance(fields.tags, list | dict) else ())]
            section.lint("file", f"'file' names {{{name}}}, which is no tag in 'fields.tags'. {suggest(name, known)}")
    return msgspec.structs.replace(fields, input=columns or fields.file)


def _check_classes_can_be_read(section: SpecSection) -> None:
    if "positive" in section:
        section.lint("positive", "'positive' reads yes or no, and 'task: classification' classes. Keep one.")
    if (layout := section.values.get("layout")) in _LAYOUT_KEYS:
        problem = f"'layout: {layout}' labels lines, or a case as yes or no, so it gives no classes."
        section.lint("layout", f"{problem} Remove 'task: classification', or list the cases in a table.")


def _classes(section: SpecSection) -> tuple[Any, list[int]]:
    """The value with its names as written, and the line of each."""

    def written(name: Any) -> str:
        if isinstance(name, list | dict):
            raise section.refuse("classes", "each of 'classes' is one name. Write them like [cat, dog].")
        return "" if name is None else as_text(name)

    given = section.values.get("classes")
    if isinstance(given, Items):
        return list(map(written, given)), given.lines
    if isinstance(given, Mapping):
        return {key: written(name) for key, name in given.items()}, [given.lines[key] for key in given]
    return (None, []) if given is None else (written(given), [section.values.lines["classes"]])


def _check_label_is_no_input(fields: Fields, section: SpecSection) -> None:
    inputs = fields.input if isinstance(fields.input, list) else [fields.input]
    for label in fields.expected.values() if isinstance(fields.expected, dict) else [fields.expected]:
        if any(f"{label}.".casefold().startswith(f"{field}.".casefold()) for field in inputs):
            problem = f"'{label}' is part of the input, so the detector would see the label."
            section.lint("input", f"{problem} List only the fields that it may see in 'input'.")


def _scoring(section: SpecSection, redact: bool) -> Scoring:
    overlap = section.amount("min_overlap", RATE)
    if overlap and section.values.get("match") != "overlap":
        section.lint("min_overlap", "'min_overlap' needs 'match: overlap'. Add it.")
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
