"""Reads one mapping of a spec, and raises errors that name its lines."""

import re
import shlex
from collections.abc import Collection
from fractions import Fraction
from typing import Any, TypeVar

import msgspec

from evalgate.model.reported.figures import Scale
from evalgate.model.settings import Threshold, place_in
from evalgate.support.errors import EvalgateError
from evalgate.support.yamltext import Mapping, as_text, plain

Built = TypeVar("Built")

_AMOUNT = re.compile(r"(-?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,3})?)\s*(%?)", re.ASCII)
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""")
_SHELL_SYNTAX = re.compile(r"\n|&&|\|\||;(?!\S)|(?<!\S)(?:[|&](?!\S)|\d?>|<(?!\S))")


class SpecSection:
    """One mapping of a spec, with the file, the title and the lines that its errors name."""

    def __init__(self, values: Mapping, source: str, title: str, line: int, is_new: bool = True) -> None:
        self.values, self.source, self.title, self.line = values, source, title, line
        self.is_new = is_new
        """False for the spec of a saved run, which met the rules of its day and need not meet today's."""

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def child(self, key: str, title: str | None = None) -> "SpecSection":
        """Returns the section under a key, which is empty if the key is absent."""
        line = self.values.lines.get(key, self.line)
        return SpecSection(self.values.get(key, Mapping(line)), self.source, title or key, line, self.is_new)

    def within(self, values: Mapping) -> "SpecSection":
        """Returns a section for another mapping, under this one's title."""
        return SpecSection(values, self.source, self.title, values.line, self.is_new)

    def at_line(self, line: int, title: str) -> "SpecSection":
        """Returns an empty section, for an error about one line."""
        return SpecSection(Mapping(line), self.source, title, line, self.is_new)

    def refuse(self, key: str | None, problem: str, *, fix: str = "", code: str = "invalid-setting") -> EvalgateError:
        """Returns the error for a key of this section, or with None for the section as a whole."""
        line = self.values.lines.get(key or "", self.line)
        return EvalgateError(f"{self.title}: {problem}", code=code, place=place_in(self.source, line), fix=fix)

    def lint(self, key: str | None, problem: str, *, fix: str = "", code: str = "invalid-setting") -> None:
        """Raises an error for a setting that can be read but should not be written. A saved run's spec is let off."""
        if self.is_new:
            raise self.refuse(key, problem, fix=fix, code=code)

    def allow_only(self, keys: Collection[str], subject: str) -> None:
        """Raises an error for any other key, since it does not apply to `subject`."""
        for key in self.values:
            if key not in keys:
                self.lint(key, f"'{key}' does not apply to {subject}.", fix="Remove it.", code="conflicting-settings")

    def build(self, kind: type[Built], /, *, texts: Collection[str] = (), **given: Any) -> Built:
        """Returns the record that this section describes. The keys in `texts` are read as written."""
        written = {
            key: _as_texts(value) if key in texts else plain(value)
            for key, value in self.values.items()
            if key not in given
        }
        return msgspec.convert({**written, **given}, kind, strict=False)

    def listed(self, key: str) -> list[Any]:
        """Returns the key's value as a list, whether it is one item or several."""
        value = self.values.get(key, [])
        return list(value) if isinstance(value, list) else [value]

    def argv(self, key: str, command: Any) -> tuple[str, ...]:
        """Returns a command's words. Text is split as a shell would split it, but may hold no shell syntax."""
        if isinstance(command, list):
            return tuple(map(as_text, command))
        command = command.replace("\\\n", " ").strip()
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise self.refuse(key, f"'{key}' cannot be split into words: {error}.", fix="Write it as a list.") from None
        if not words:
            raise self.refuse(key, f"'{key}' is empty.", fix="Name a program.")
        if syntax := _SHELL_SYNTAX.search(_QUOTED.sub("q", command)):
            what = "a second line" if syntax[0] == "\n" else f"'{syntax[0]}'"
            self.lint(
                key,
                f"{what} needs a shell, and none is used.",
                fix='Write [bash, -o, pipefail, -ec, "a | b"] for one.',
                code="command-needs-shell",
            )
        return tuple(words)

    def amount(self, key: str, scale: Scale) -> Threshold | None:
        """Returns a threshold as the exact fraction that its text stands for, or None if the key is absent."""
        if key not in self:
            return None
        text = as_text(self.values[key]).strip()
        written = _AMOUNT.fullmatch(text)
        if not written or (text.startswith("-") and not scale.lowest):
            example = "95% or 0.95" if scale.has_interval else "100"
            raise self.refuse(
                key,
                f"'{key}' is {text}, not a number of {scale.lowest} or more.",
                fix=f"Write it like {example}.",
                code="invalid-threshold",
            )
        value = Fraction(written[1]) / (100 if written[2] else 1)
        if not scale.has_interval and written[2]:
            self.lint(
                key,
                f"'{key}' is {text}, but this figure is not a rate.",
                fix="Remove the %.",
                code="invalid-threshold",
            )
        if scale.is_percent and text.removeprefix("-").isdigit() and value:
            whole = ", or 1.0 for all" if value == 1 else ""
            self.lint(
                key,
                f"'{key}' is {text}, which is ambiguous on a rate.",
                fix=f"Write {text}%{whole}.",
                code="invalid-threshold",
            )
        if scale.has_interval and abs(value) > 1:
            end = "100%" if value > 0 else "-100%"
            self.lint(
                key,
                f"'{key}' is {text}, but a {scale.name} ends at {end}.",
                fix="Write it like 95% or 0.95.",
                code="invalid-threshold",
            )
        return Threshold(value, text)


def _as_texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: as_text(item) for key, item in value.items()}
    return [as_text(item) for item in value] if isinstance(value, list) else as_text(value)
