"""The parts of specs that the guides show, and that nothing runs, are at least valid."""

import re

import pytest
import yaml
from harness import ROOT

from evalgate.spec.load import parse_spec

PAGES = [
    "concepts",
    *(f"guides/{name}" for name in ("scanners", "spans", "classifiers", "language-models", "programs")),
]
THE_REST = {
    "corpus": "cases.jsonl",
    "detector": "{python: 'rules:detect'}",
    "gates": "{recall: {min: 90%}}",
}


@pytest.mark.parametrize("name", PAGES)
def test_each_snippet_is_part_of_a_valid_spec(name):
    snippets = re.findall(r"(?ms)^```yaml\n(.*?)^```$", (ROOT / f"docs/{name}.md").read_text("utf-8"))
    assert snippets
    for snippet in snippets:
        rest = [f"{key}: {value}\n" for key, value in THE_REST.items() if key not in yaml.safe_load(snippet)]
        assert parse_spec(snippet + "".join(rest), name).gates
