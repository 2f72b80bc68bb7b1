"""Applies `select`, which picks the findings out of JSON of a tool's own shape."""

from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

from evalgate.detectors.contract import CaseError
from evalgate.model.findings import FINDING_KEYS
from evalgate.support.errors import brief, join_first

_OPTIONAL = "If the tool leaves a key out when it finds nothing, write (KEY || `[]`)"


def fault_in(expression: str) -> str | None:
    """Returns what is wrong with a JMESPath expression, or None."""
    try:
        jmespath.compile(expression)
    except JMESPathError as error:
        return str(error).partition("\n")[0].removesuffix(", for expression:").rstrip(":")
    except RecursionError:
        return "it is nested too deeply"
    return None


class _KeyRecorder(TreeInterpreter):  # type: ignore[misc]
    """Notes the keys that were never there, since JMESPath gives [] both for a misspelt key and for a clean scan."""

    def __init__(self) -> None:
        super().__init__()
        self.found: set[str] = set()
        self.missed: dict[str, Any] = {}

    def visit_field(self, node: dict[str, Any], value: Any) -> Any:
        if isinstance(value, dict) and node["value"] in value:
            self.found.add(node["value"])
        elif value:
            self.missed.setdefault(node["value"], value)
        return super().visit_field(node, value)

    def visit_or_expression(self, node: dict[str, Any], value: Any) -> Any:
        missed = dict(self.missed)
        result = super().visit_or_expression(node, value)
        self.missed = missed
        return result


def selected(expression: str, fields: dict[str, str], document: Any) -> Any:
    """Returns what the expression selects from a document.

    Each mapping in a selected list is a finding, whatever its keys.
    """
    recorder = _KeyRecorder()
    try:
        result = recorder.visit(jmespath.compile(expression).parsed, document)
    except (JMESPathError, TypeError, RecursionError) as error:
        raise CaseError("'select' cannot be applied to the output", str(error)[:300]) from None
    missed = [f"no '{key}' is in {_shape(seen)}" for key, seen in recorder.missed.items() if key not in recorder.found]
    if result is None:
        reason = missed[0] if missed else f"it got {_shape(document)}"
        raise CaseError(f"'select' gives null. Correct it. {_OPTIONAL}", reason)
    if result in ([], {}):
        if missed:
            raise CaseError(f"'select' matches nothing in a result that is not empty. {_OPTIONAL}", missed[0])
        return []
    if not isinstance(result, list):
        return result
    roots = {path.partition(".")[0] for path in fields.values()}
    return [_as_finding(item, roots) if isinstance(item, dict) and item else item for item in result]


def _as_finding(item: dict[str, Any], read_keys: set[str]) -> dict[str, Any]:
    """A tool's own `start: {line, col}` is not a finding's `start`."""
    foreign = {key for key in FINDING_KEYS - read_keys if isinstance(item.get(key), dict)}
    return {"label": None} | {key: value for key, value in item.items() if key not in foreign}


def _shape(value: Any) -> str:
    if isinstance(value, dict) and value:
        return f"a mapping of {join_first([brief(key, 40) for key in value], 12)}"
    return "a list" if isinstance(value, list) else brief(value, 40)
