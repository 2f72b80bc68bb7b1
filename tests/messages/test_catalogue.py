"""Every error, warning and note has a code, and every code has an entry in the manual."""

import ast
import re
from collections import Counter
from functools import cache
from importlib import import_module

import pytest
from harness import ROOT

from evalgate.messages.catalogue import AREAS, all_messages

NOTICES = {"Notice", "CorpusWarning"}


@cache
def nodes():
    paths = [path for path in (ROOT / "evalgate").rglob("*.py") if not {"templates", "messages"} & set(path.parts)]
    trees = ((path.relative_to(ROOT), ast.parse(path.read_text())) for path in paths)
    return [(path, node) for path, tree in trees for node in ast.walk(tree) if type(node) in (ast.Call, ast.Constant)]


@cache
def calls():
    return [(path, node, getattr(node.func, "id", "")) for path, node in nodes() if isinstance(node, ast.Call)]


def literals(expressions):
    return [each.value for each in expressions if isinstance(each, ast.Constant)]


@pytest.mark.slow
def test_every_error_is_given_a_code():
    lacking = [
        f"{path}:{call.lineno}"
        for path, call, name in calls()
        if name == "EvalgateError" and not any(keyword.arg in ("code", None) for keyword in call.keywords)
    ]
    assert lacking == []


@pytest.mark.slow
def test_every_code_in_the_source_has_an_entry_of_its_level():
    levels = {code: message.level for code, message in all_messages().items()}
    notices = [call.args[0] for _, call, name in calls() if name in NOTICES and call.args]
    errors = [keyword.value for _, call, _ in calls() for keyword in call.keywords if keyword.arg == "code"]
    assert [code for code in literals(notices) if levels.get(code) not in ("warning", "note")] == []
    assert [code for code in literals(errors) if code not in levels] == []


@pytest.mark.slow
def test_every_entry_is_used():
    used = {node.value for _, node in nodes() if isinstance(node, ast.Constant)}
    assert all_messages().keys() - used == set()


def test_codes_are_unique_short_and_explained():
    counts = Counter(code for area in AREAS for code in import_module(f"evalgate.messages.{area}").MESSAGES)
    assert [code for code, count in counts.items() if count > 1] == []
    for code, message in all_messages().items():
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+){0,4}", code) and message.meaning.endswith((".", "```"))


def test_every_file_of_messages_is_in_the_catalogue():
    files = {path.stem for path in (ROOT / "evalgate/messages").glob("*.py")}
    assert files - {"__init__", "catalogue", "message"} == set(AREAS)
