"""Reads a spec's `corpus`: a path, a mapping, or a list of either."""

import codecs
import io
from typing import Any

import msgspec

from evalgate.model.corpus_settings import CorpusSettings, Fields
from evalgate.model.tasks import traits_of
from evalgate.spec.section import SpecSection
from evalgate.support.errors import suggest
from evalgate.support.yamltext import Items, Mapping, as_text

_FOLDERS_LAYOUT_KEYS = {"path", "layout", "exclude", "unlabelled", "keep_paths"}
_LAYOUT_KEYS = {"files": _FOLDERS_LAYOUT_KEYS | {"encoding"}, "folders": _FOLDERS_LAYOUT_KEYS}


def read_corpus(top: SpecSection) -> CorpusSettings:
    """Returns the settings of a spec's corpus."""
    section, needs_classes = top.child("corpus"), traits_of(top.values.get("task")).has_one_class
    given: Any = section.values
    if isinstance(given, dict):
        return _mapping(section, needs_classes=needs_classes)
    if not any(isinstance(item, dict) for item in top.listed("corpus")):
        return CorpusSettings(tuple(top.listed("corpus")), line=section.line)
    entries = [
        _entry(section.within(item), needs_classes) if isinstance(item, Mapping) else CorpusSettings((item,), line=line)
        for item, line in zip(given, given.lines, strict=True)
    ]
    _check_entries_agree(entries, section)
    with_classes = next((entry for entry in entries if entry.classes is not None), entries[0])
    return CorpusSettings(
        tuple(path for entry in entries for path in entry.path),
        keep_paths=any(entry.keep_paths for entry in entries),
        positive=next((entry.positive for entry in entries if entry.positive is not None), None),
        unlabelled=any(entry.unlabelled for entry in entries),
        encoding=with_classes.encoding,
        classes=with_classes.classes,
        class_lines=with_classes.class_lines,
        parts=tuple(entries),
        line=section.line,
    )


def _entry(section: SpecSection, needs_classes: bool) -> CorpusSettings:
    if section.values.get("unlabelled") is not True:
        return _mapping(section, needs_classes=needs_classes)
    entry = _mapping(section, needs_classes=needs_classes and "positive" in section)
    # Its folders give no label away, and many rules depend on a file's path.
    has_paths = entry.layout == "files" or bool(entry.fields.file)
    return msgspec.structs.replace(entry, keep_paths=section.values.get("keep_paths", has_paths))


def _check_entries_agree(entries: list[CorpusSettings], section: SpecSection) -> None:
    """Refuses entries that differ in a key by which the detector's answers are read as well."""
    for key in ("positive", "classes"):
        first = next((entry for entry in entries if getattr(entry, key) is not None), None)
        for entry in entries if first else ():
            own = getattr(entry, key)
            is_exempt = entry.unlabelled or (key == "positive" and entry.layout != "records")
            if own != getattr(first, key) and not (own is None and is_exempt):
                section.at_line(entry.line, "corpus").lint(
                    None,
                    f"the entries differ in '{key}', which also says how the detector's answers are read.",
                    fix=f"Give every labelled entry the same '{key}', or write a spec for each.",
                    code="conflicting-settings",
                )


def _mapping(section: SpecSection, *, needs_classes: bool) -> CorpusSettings:
    if (layout := section.values.get("layout")) in _LAYOUT_KEYS:
        section.allow_only(_LAYOUT_KEYS[layout], f"'layout: {layout}'")
    if "positive" in section and "separator" in section:
        section.lint(
            "separator",
            "'positive' reads yes or no, and 'separator' labels.",
            fix="Keep one.",
            code="conflicting-settings",
        )
    if needs_classes:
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
        section.lint(
            "format",
            f"'format: {corpus.format}' has no row for each entity.",
            fix="Remove 'fields.expected'.",
            code="conflicting-settings",
        )
    _check_label_is_no_input(corpus.fields, section.child("fields", "corpus"))
    if corpus.fields.file:
        corpus = msgspec.structs.replace(corpus, fields=_file_fields(corpus, section.child("fields", "corpus")))
    elif corpus.keep_paths and corpus.layout == "records" and not corpus.fields.path:
        section.lint(
            "keep_paths",
            "'keep_paths' is for cases that are files.",
            fix="For others, set 'fields.path'.",
            code="conflicting-settings",
        )
    try:
        io.TextIOWrapper(io.BytesIO(), codecs.lookup(corpus.encoding or "utf-8").name)
    except LookupError:
        section.lint("encoding", f"'{corpus.encoding}' is not a text encoding.", fix="Try utf-16, cp1252 or latin-1.")
    return corpus


def _file_fields(corpus: CorpusSettings, section: SpecSection) -> Fields:
    fields = corpus.fields
    if "input" in section:
        section.lint(
            "input", "'file' and 'input' both say what the input is.", fix="Keep one.", code="conflicting-settings"
        )
    if corpus.format:
        section.lint(
            "file",
            f"'format: {corpus.format}' holds its own inputs.",
            fix="Remove 'fields.file'.",
            code="conflicting-settings",
        )
    columns = []
    for name in fields.file_placeholders:
        if column := fields.column_of(name):
            columns.append(column)
        else:
            known = ["id", *map(str, fields.tags if isinstance(fields.tags, list | dict) else ())]
            section.lint(
                "file", f"'file' names {{{name}}}, which is no tag in 'fields.tags'.", fix=suggest(name, known)
            )
    return msgspec.structs.replace(fields, input=columns or fields.file)


def _check_classes_can_be_read(section: SpecSection) -> None:
    if "positive" in section:
        section.lint(
            "positive",
            "'positive' reads yes or no, and 'task: classification' classes.",
            fix="Keep one.",
            code="conflicting-settings",
        )
    if (layout := section.values.get("layout")) in _LAYOUT_KEYS:
        problem = f"'layout: {layout}' labels lines, or a case as yes or no, so it gives no classes."
        section.lint(
            "layout",
            problem,
            fix="Remove 'task: classification', or list the cases in a table.",
            code="conflicting-settings",
        )


def _classes(section: SpecSection) -> tuple[Any, list[int]]:
    """Returns `classes` with its names as written, and the line of each."""

    def written(name: Any) -> str:
        if isinstance(name, list | dict):
            raise section.refuse("classes", "each of 'classes' is one name.", fix="Write them like [cat, dog].")
        return "" if name is None else as_text(name)

    given = section.values.get("classes")
    if isinstance(given, Items):
        return list(map(written, given)), given.lines
    if isinstance(given, Mapping):
        return {key: written(name) for key, name in given.items()}, [given.lines[key] for key in given]
    if given is None:
        return None, []
    return written(given), [section.values.lines["classes"]]


def _check_label_is_no_input(fields: Fields, section: SpecSection) -> None:
    inputs = fields.input if isinstance(fields.input, list) else [fields.input]
    labels = list(fields.expected.values()) if isinstance(fields.expected, dict) else fields.expected
    for label in labels if isinstance(labels, list) else [labels]:
        if any(f"{label}.".casefold().startswith(f"{field}.".casefold()) for field in inputs):
            problem = f"'{label}' is part of the input, so the detector would see the label."
            section.lint(
                "input", problem, fix="List only the fields that it may see in 'input'.", code="label-reaches-detector"
            )
