"""Reads the `detector` and `validator` sections."""

import re
from typing import Any
from urllib.parse import urlsplit

from evalgate.model.detector_settings import MODEL_KINDS, WHOLE_CORPUS_KINDS, DetectorSettings, Role, Stage
from evalgate.model.findings import UnreadableAnswer, read_findings
from evalgate.model.prompts import placeholders
from evalgate.spec.section import Section
from evalgate.support.errors import suggest
from evalgate.support.yamltext import Mapping, as_text, plain

_COMMON = {"threshold", "sources"}
_PER_CASE = {"timeout", "load_timeout", *_COMMON}
_MODEL = {"template", "system", "examples", "prompt", "choices", "labels", "max_tokens", "context", *_PER_CASE}
KEYS = {
    "python": {"options", *_PER_CASE},
    "command": {"suffix", "output", "ok_exit", "flagged_exit", "timeout", *_COMMON},
    "stream": _PER_CASE,
    "scanner": {"suffix", "output", "ok_exit", "timeout", *_COMMON},
    "predictions": _COMMON,
    "gguf": {"lora", "threads", "gpu_layers", *_MODEL},
    "openai": {"model", "api_key_env", "concurrency", "retries", *_MODEL} - {"load_timeout"},
}
_FUNCTION = re.compile(r"[^:\s]+:[^\W\d][\w.]*")


def read_stage(section: Section, role: Role) -> Stage:
    if ("by" in section) != ("variants" in section):
        raise section.refuse("by", "'by' names a tag and 'variants' gives the settings of its values. Add both.")
    if "by" not in section:
        return Stage({"": (_settings(section, role),)}, line=section.line)
    listing = section.child("variants")
    variants = {
        value: tuple(_settings(_overridden(section, overrides), role) for overrides in listing.listed(value))
        for value in listing.values
    }
    stage = Stage(variants, as_text(section.values["by"]), section.line)
    if len({member.kind for member in stage.members}) > 1:
        raise section.refuse("variants", "all variants must be of one kind. Give each kind its own spec.")
    return stage


def check_function(section: Section, key: str) -> None:
    if not _FUNCTION.fullmatch(section.values[key]):
        raise section.refuse(key, f"'{section.values[key]}' must be module:function, like \"rules:detect\".")


def _overridden(base: Section, overrides: Mapping) -> Section:
    merged = Mapping(overrides.line)
    merged.update({key: value for key, value in base.values.items() if key not in ("by", "variants")})
    merged.update(overrides)
    merged.lines = base.values.lines | overrides.lines
    if "options" in base and "options" in overrides:
        merged["options"] = {**base.values["options"], **overrides["options"]}
    return Section(merged, base.source, base.title, overrides.line)


def _settings(section: Section, role: Role) -> DetectorSettings:
    kinds = [kind for kind in KEYS if kind in section]
    if len(kinds) != 1:
        found = f"it has {' and '.join(kinds)}" if kinds else "it has none"
        raise section.refuse(None, f"it needs exactly one of {', '.join(KEYS)}, but {found}.")
    kind = kinds[0]
    if role == "validator" and kind in WHOLE_CORPUS_KINDS:
        raise section.refuse(kind, f"a validator sees one finding at a time, which '{kind}' cannot do.")
    section.allow_only({kind, *KEYS[kind]}, f"the kind '{kind}'")
    given: dict[str, Any] = {"kind": kind, "sources": section.listed("sources")}
    if kind in ("command", "stream", "scanner"):
        given |= _process_settings(section, kind)
    else:
        given["target"] = section.values[kind]
    if kind == "python":
        check_function(section, kind)
    if kind in MODEL_KINDS:
        _check_model(section, kind, role)
        given["prompt"] = section.values.get("prompt", "{input}" if role == "detector" else "{input}\n\n{finding}")
    return section.build(DetectorSettings, texts=("labels", "model"), **given)


def _process_settings(section: Section, kind: str) -> dict[str, Any]:
    argv = section.argv(kind, section.values[kind])
    output = section.values.get("output", "sarif" if kind == "scanner" else "json")
    given: dict[str, Any] = {"argv": argv, "output": output}
    usual_exits = [0, 1] if output == "sarif" else [1] if section.values.get("flagged_exit") == 0 else [0]
    given["ok_exit"] = plain(section.listed("ok_exit")) or usual_exits
    if "flagged_exit" in section and output != "exit-code":
        raise section.refuse("flagged_exit", "'flagged_exit' needs 'output: exit-code'.")
    if kind == "stream" and "load_timeout" not in section:
        # A stream that never reads cannot be told from one that is still loading.
        given["load_timeout"] = max(30, plain(section.values.get("timeout", 600)))
    if kind == "scanner":
        given["timeout"] = plain(section.values.get("timeout", 3600))
        if output != "sarif":
            raise section.refuse("output", "a scanner writes SARIF. For other output, use 'command'.")
        if not any("{dir}" in word for word in argv):
            raise section.refuse(kind, "the scanner needs {dir} where it takes the folder to scan.")
    elif any("{dir}" in word for word in argv):
        raise section.refuse(kind, "only a 'scanner' is given {dir}. A 'command' is given {file}.")
    return given


def _check_model(section: Section, kind: str, role: Role) -> None:
    values = section.values
    if ("choices" in section) == ("labels" in section):
        raise section.refuse(kind, "a model needs either 'choices' (by probability) or 'labels' (generated).")
    if "choices" in section:
        _check_choices(section)
    elif "threshold" in section:
        raise section.refuse("threshold", "generated 'labels' have no score to hold to it. Use 'choices'.")
    roots = {path[0] for path in placeholders(values.get("prompt", "{input}"))}
    if "input" not in roots and (role == "detector" or "finding" not in roots):
        raise section.refuse("prompt", "the prompt never shows the case. Put {input} in it.")
    if "finding" in roots and role == "detector":
        raise section.refuse("prompt", "only a validator's prompt can hold {finding}.")
    if kind == "openai":
        _check_server(section)


def _check_choices(section: Section) -> None:
    choices = section.child("choices", section.title)
    if "max_tokens" in section:
        raise section.refuse("max_tokens", "'max_tokens' is for 'labels'; 'choices' generates nothing.")
    for reply, answer in choices.values.items():
        try:
            read_findings(plain(answer))
        except UnreadableAnswer as error:
            raise choices.refuse(reply, f"the choice '{reply}' must stand for an answer: {error}.") from None
        if not reply.strip():
            raise choices.refuse(reply, "a choice cannot be blank. Give it the text that the model replies.")
    for example in section.values.get("examples", []):
        reply = as_text(example["answer"])
        if reply.strip() not in (choice.strip() for choice in choices.values):
            where = Section(example, section.source, section.title, example.line)
            raise where.refuse("answer", f"'{reply}' is not a choice. {suggest(reply, choices.values)}")


def _check_server(section: Section) -> None:
    try:
        url = urlsplit(section.values["openai"])
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise section.refuse("openai", "'openai' must be a URL, like http://127.0.0.1:8080/v1.")
    if "@" in url.netloc:
        raise section.refuse("openai", "the spec is saved with each run: put credentials in 'api_key_env'.")
