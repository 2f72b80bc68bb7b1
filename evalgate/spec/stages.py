"""Reads the `detector` and `validator` sections."""

import re
from typing import Any

from evalgate.detectors.kind import Kind
from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import DIR_PLACEHOLDER, DetectorSettings, Role, Stage
from evalgate.model.findings import UnreadableAnswer, read_findings
from evalgate.spec.section import SpecSection
from evalgate.support.yamltext import Mapping, as_text, plain


def read_stage(section: SpecSection, role: Role, *, redact: bool = False) -> Stage:
    """Returns the settings of a detector or a validator, with those of each of its variants."""
    if ("by" in section) != ("variants" in section):
        section.lint(
            "by",
            "'by' names a tag and 'variants' gives the settings of its values.",
            fix="Add both.",
            code="missing-key",
        )
    if "by" not in section or "variants" not in section:
        return Stage({"": (_settings(section, role, redact),)}, line=section.line)
    listing = section.child("variants")
    variants = {
        value: tuple(_settings(_overridden(section, overrides), role, redact) for overrides in listing.listed(value))
        for value in listing.values
    }
    stage = Stage(variants, as_text(section.values["by"]), section.line)
    if len({member.kind for member in stage.members}) > 1:
        section.lint(
            "variants",
            "all variants must be of one kind.",
            fix="Give each kind its own spec.",
            code="conflicting-settings",
        )
    for members in variants.values():
        first = members[0]
        if not first.argv and any((each.cwd, each.env) != (first.cwd, first.env) for each in members):
            section.lint(
                "variants",
                "the members of a list share one process.",
                fix="Give them the same 'cwd' and 'env'.",
                code="conflicting-settings",
            )
    return stage


def _overridden(base: SpecSection, overrides: Mapping) -> SpecSection:
    merged = _joined(base.values, overrides)
    del merged["by"], merged["variants"]
    for key in ("options", "env", "request", "headers"):
        if key in base and key in overrides:
            merged[key] = _joined(base.values[key], overrides[key])
    return base.within(merged)


def _joined(base: Mapping, overrides: Mapping) -> Mapping:
    joined = Mapping(overrides.line)
    joined.update({**base, **overrides})
    joined.lines = base.lines | overrides.lines
    return joined


def _settings(section: SpecSection, role: Role, redact: bool) -> DetectorSettings:
    names = [name for name in KINDS if name in section]
    if len(names) != 1:
        found = f"it has {' and '.join(names)}" if names else "it has none"
        raise section.refuse(None, f"it needs exactly one of {', '.join(KINDS)}, but {found}.")
    kind = KINDS[names[0]]
    if role == "validator" and kind.mode == "corpus":
        section.lint(
            kind.name,
            f"a validator sees one finding at a time, which '{kind.name}' cannot do.",
            code="conflicting-settings",
        )
    section.allow_only({kind.name, *kind.keys}, f"the kind '{kind.name}'")
    given = {"kind": kind.name, "sources": section.listed("sources")} | plain(kind.read(section, role))
    given["error_labels"] = [as_text(label) for label in section.listed("error_labels")]
    if "fields" in section and given.get("output", "json") != "json":
        section.lint(
            "fields",
            f"'fields' names the keys of JSON answers, and this one's output is {given['output']}.",
            code="conflicting-settings",
        )
    if "offsets" in section and given.get("output") == "sarif":
        section.lint(
            "offsets",
            "SARIF says itself what its columns and offsets count.",
            fix="Remove 'offsets'.",
            code="conflicting-settings",
        )
    if "choices" in section:
        _check_choices(section, kind, given)
    _check_surroundings(section, kind)
    return section.build(kind.settings, texts=(*kind.text_keys, "env", "fields"), redact=redact, **given)


def _check_choices(section: SpecSection, kind: Kind, given: dict[str, Any]) -> None:
    choices, seen = section.within(section.values["choices"]), set[str]()
    if given.get("output") == "exit-code":
        section.lint("choices", "an exit code is no word.", fix="Remove 'choices'.", code="conflicting-settings")
    for reply, answer in choices.values.items():
        try:
            read_findings(plain(answer))
        except UnreadableAnswer as error:
            fix = " Put a numbered class in quotes." if isinstance(answer, int) else ""
            choices.lint(reply, f"the choice '{reply}' must stand for an answer: {error}.{fix}")
        if not reply.strip():
            choices.lint(reply, "a choice cannot be blank. Give it the text of the reply.")
        if reply.strip() in seen and not kind.is_model:
            choices.lint(reply, f"the choice '{reply.strip()}' is given twice, apart from white space. Keep one.")
        if reply.strip() in given["error_labels"]:
            choices.lint(reply, f"'{reply}' is in both 'choices' and 'error_labels'. Keep one.")
        seen.add(reply.strip())


def _check_surroundings(section: SpecSection, kind: Kind) -> None:
    cwd = section.values.get("cwd", "")
    if "{" in cwd and (cwd != DIR_PLACEHOLDER or not kind.can_run_in_staged):
        section.lint("cwd", "'cwd' is a folder beside the spec, or for a 'scanner' or 'command' just \"{dir}\".")
    for name, value in section.values.get("env", {}).items():
        text = as_text(value)
        if not name or "=" in name or "\0" in name + text:
            section.lint("env", f"'env' cannot set {name!r}.", fix="Write it like {NAME: value}, with no NUL.")
        if re.search(r"\$\{(?!\w+\})|(?<!\$)\{(dir|file|output)\}", text):
            section.lint("env", f"in 'env', {name} can use only ${{NAME}}, with no default, {{dir}} or {{file}}.")
