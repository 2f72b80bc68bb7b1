"""Writes the pages of the manual that come from the source. A test fails when one of them is stale."""

import inspect
import json
import textwrap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click
import msgspec

from evalgate.cli.commands import evalgate
from evalgate.detectors.registry import KINDS
from evalgate.messages.catalogue import all_messages
from evalgate.model import corpus_settings, settings
from evalgate.model.detector_settings import Schema
from evalgate.spec.schema import schema

FOLDER = Path(__file__).resolve().parent.parent / "docs/reference"
HEADER = "<!-- Written by tools/reference.py. Change the source, and run that script. -->\n\n"

MESSAGES_INTRODUCTION = """\
# Messages

evalgate prints a code in brackets with each error, warning and note, and this page explains each code.

- A **warning** says that a figure or the verdict may mislead. A sound project gets none.
- A **note** states a fact about the run, for example that it used the cache.
- An **error** stops the command with exit code 2, so there is no verdict. In Python, it is an `EvalgateError`
  with a `code`.

This spec fails on any warning except one that you have looked into:

```yaml
gates:
  warnings: {max: 0}
allow_warnings: [repeated-inputs]   # these become notes
```

Adding a code to `allow_warnings` counts in `loosened_gates`. Codes are stable, but the wording of a message may change.
"""

SPEC_INTRODUCTION = """\
# Spec keys

A spec is a YAML file, `gates.yaml` by default. This page lists every key that it can have.

```yaml
name: Secret finder
setup: [npm run build]
corpus: cases/
detector: {python: "rules:detect", timeout: 30}
gates:
  precision: {min: 95%}
  recall: {min: 70%, each: language}
baseline: {ref: origin/main}
```

Paths are relative to the spec, and detectors and commands run in its folder. `evalgate check` validates a spec, and
`evalgate schema` prints its JSON Schema for your editor. An unknown or repeated key is rejected, and so is a key that
does not apply where it stands. [Gates](gates.md), [Corpus formats](corpus.md) and [Detectors](detectors.md) have the
rules behind the keys.

**YAML values are read as you typed them.** Everything is text except `true`, `false`, `null` and JSON's numbers, so
`no`, `True` and `010` are text. Ids, tags and labels keep their spelling: `1.10` stays `1.10`. Anchors and `<<` work.

**Commands do not run in a shell.** A command is a list, or a string that is split as a shell would split it. A pipe, a
redirect or a second line is rejected. For those, write `[bash, -o, pipefail, -ec, "a | b"]`. A pipe's exit code is that
of its last program, so a pipe without `pipefail` gets a warning. So does a script of several commands without `-e` in a
gate or in `setup`, whatever else it holds. evalgate looks for programs on `PATH`, and then beside its own Python.
"""

COMMANDS_INTRODUCTION = """\
# Commands

This page lists every command and option, as `evalgate COMMAND --help` does.

```sh
evalgate check                                  # validate gates.yaml and its corpus
evalgate run                                    # run the detector and judge the gates
evalgate report --format html > report.html     # print the newest run again
```

RUN is the folder of a saved run. [Running](running.md) has the rules for partial runs, output and the other details.

## Exit codes

| Code | Meaning |
|---|---|
| 0 | Every gate passed. With `--shard`, it means only that the shard finished. |
| 1 | A gate failed. For `verify`, a file was altered or is missing. |
| 2 | There is no verdict, and [an error](messages.md#errors) says why. |
| 130, 143 | The run was interrupted. The finished cases are saved. |

The causes of exit code 2 are a bad spec, corpus or option, a detector that cannot start, an unfinished or altered run,
runs that do not fit together, and a fault in evalgate itself.
"""

TYPE_WORDS = {"string": "text", "array": "list", "object": "mapping"}


def messages_page() -> str:
    """Returns the page with an entry for each message code."""
    parts = [MESSAGES_INTRODUCTION]
    for level in ("warning", "note", "error"):
        parts.append(f"## {level.capitalize()}s\n")
        for code, message in sorted(all_messages().items()):
            if message.level == level:
                parts.append(f"### {code}\n\n{textwrap.fill(message.meaning, 120, break_on_hyphens=False)}\n")
    return "\n".join(parts)


def table(title: str, header: list[str], rows: Iterable[list[str]]) -> str:
    """Returns a Markdown table under a title."""
    lines = [header, ["---"] * len(header), *rows]
    return f"{title}\n\n" + "".join("| " + " | ".join(c.replace("|", "\\|") for c in line) + " |\n" for line in lines)


def defaults_of(*records: type[msgspec.Struct]) -> dict[str, object]:
    """Returns the default of each field of these settings."""
    return {field.name: field.default for record in records for field in msgspec.structs.fields(record)}


def type_of(rule: Schema, definitions: Schema) -> str:
    """Returns the values that a key takes, in words."""
    name = rule.get("$ref", "").rpartition("/")[2]
    if name == "text":
        return "text"
    rule = definitions.get(name, {}) | rule
    if "enum" in rule:
        return ", ".join(f"`{choice}`" for choice in rule["enum"])
    types = [rule["type"]] if isinstance(rule["type"], str) else rule["type"]
    words = " or ".join(TYPE_WORDS.get(each, each) for each in types)
    return f"{words}, {rule['minimum']:,} to {rule['maximum']:,}" if {"minimum", "maximum"} <= rule.keys() else words


def key_rows(keys: Schema, defaults: dict[str, object], definitions: Schema) -> Iterator[list[str]]:
    """Yields a table's row for each key, and fails on a key without a description."""
    for name, rule in keys.items():
        if not rule.get("description"):
            raise ValueError(f"The spec's key '{name}' has no description.")
        default = defaults.get(name)
        known = isinstance(default, str | int | float | tuple) and default not in ("", ())
        shown = f"`{default if isinstance(default, str) else json.dumps(default)}`" if known else ""
        yield [f"`{name}`", type_of(rule, definitions), shown, rule["description"]]


def nested_keys(rule: Schema, prefix: str = "") -> Schema:
    """Returns the keys of a mapping, and under dotted names those of the mappings in it."""
    keys: Schema = {}
    for name, inner in rule.get("properties", {}).items():
        keys |= {prefix + name: inner, **nested_keys(inner, f"{prefix}{name}.")}
    return keys


def spec_page() -> str:
    """Returns the page with every key of the spec."""
    whole = schema()
    top, definitions = whole["properties"], whole["$defs"]
    parts = [SPEC_INTRODUCTION]

    def add(title: str, keys: Schema, defaults: dict[str, object]) -> None:
        parts.append(table(title, ["Key", "Type", "Default", "Meaning"], key_rows(keys, defaults, definitions)))

    required = ", ".join(f"`{name}`" for name in whole["required"])
    add(f"## Top level\n\nThese keys are required: {required}.", top, defaults_of(settings.Spec))
    fields = {f"fields.{name}": value for name, value in defaults_of(corpus_settings.Fields).items()}
    add("## corpus", nested_keys(top["corpus"]), defaults_of(corpus_settings.CorpusSettings) | fields)
    gate_defaults = defaults_of(settings.CommandGate, settings.DeterminismGate) | {"runs": None}
    add("## gates", nested_keys(definitions["gate"]), gate_defaults)
    add("## scoring", nested_keys(top["scoring"]), defaults_of(settings.Scoring))
    add("## statistics", nested_keys(top["statistics"]), defaults_of(settings.Statistics))
    add("## baseline", nested_keys(top["baseline"]), {})

    stage = definitions["stage"]["properties"]
    kinds = {name: stage[name] for name in KINDS}
    add("## detector and validator\n\nEach has exactly one of these keys, which is its kind.", kinds, {})
    groups: dict[tuple[str, ...], Schema] = {}
    for name, rule in stage.items():
        if name not in KINDS:
            takers = tuple(kind.name for kind in KINDS.values() if name in kind.keys)
            groups.setdefault(takers or tuple(KINDS), {})[name] = rule
    for takers, keys in sorted(groups.items(), key=lambda group: -len(group[0])):
        title = "every kind" if len(takers) == len(KINDS) else ", ".join(takers)
        add(f"### Keys for {title}", keys, defaults_of(KINDS[takers[0]].settings))
    return "\n".join(parts)


def commands_page() -> str:
    """Returns the page with the help of every command."""
    parts = [COMMANDS_INTRODUCTION]
    for name, command in evalgate.commands.items():
        context = click.Context(command, info_name=name)
        usage = " ".join(["evalgate", name, *command.collect_usage_pieces(context)])
        paragraphs = inspect.cleandoc(command.help or "").split("\n\n")
        # click marks a paragraph that must keep its lines with a backspace.
        text = "\n\n".join(f"```text{each[1:]}\n```" if each.startswith("\b") else each for each in paragraphs)
        title = f"## {name}\n\n```text\n{usage}\n```\n\n{text}"
        records = filter(
            None, (each.get_help_record(context) for each in command.params if isinstance(each, click.Option))
        )
        rows = [[f"`{option}`", meaning] for option, meaning in records]
        parts.append(table(title, ["Option", "Meaning"], rows) if rows else title + "\n")
    return "\n".join(parts)


PAGES: dict[str, Callable[[], str]] = {"spec.md": spec_page, "commands.md": commands_page, "messages.md": messages_page}


def pages() -> dict[Path, str]:
    """Returns the text that each generated page should have."""
    return {FOLDER / name: HEADER + write() for name, write in PAGES.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
