import copy
import random

import pytest
from harness import ROOT
from jsonschema import Draft202012Validator

from evalgate.detectors.registry import KINDS
from evalgate.spec.quick_check import is_plainly_valid
from evalgate.spec.schema import schema
from evalgate.support.yamltext import load_documents, plain

pytestmark = pytest.mark.slow

SPECS = [
    plain(load_documents(path.read_text(), str(path))[0])
    for path in [
        ROOT / "gates.yaml",
        *ROOT.glob("examples/*/gates.yaml"),
        *ROOT.glob("evalgate/templates/*/gates.yaml"),
    ]
]
ODD_VALUES = [None, True, 0, -1, 1, 2.5, 10**9, "", "x/y", "ab", [], [[]], ["a"], [0], {}, {"zz": 1}, {"min": []}]


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def test_it_accepts_real_specs_and_nothing_that_jsonschema_refuses():
    root, draw, refused = schema(), random.Random(1), 0
    oracle, keys = (
        Draft202012Validator(root),
        [*root["$defs"]["stage"]["properties"], *root["$defs"]["gate"]["properties"]],
    )
    assert all(is_plainly_valid(spec, root) for spec in SPECS)
    for _ in range(1000):
        spec = copy.deepcopy(draw.choice(SPECS))
        node, key = draw.choice(list(places(spec)))
        if draw.random() < 0.1:
            del node[key]
        else:
            node[draw.choice(keys) if isinstance(node, dict) and draw.random() < 0.5 else key] = draw.choice(ODD_VALUES)
        assert is_plainly_valid(spec, root) == oracle.is_valid(spec), spec
        refused += not is_plainly_valid(spec, root)
    assert 300 < refused < 950


@pytest.mark.parametrize("name", KINDS)
def test_the_schema_of_one_kind_allows_nothing_that_the_whole_does_not(name):
    own, whole = (each["$defs"]["stage"]["properties"] for each in (schema([name]), schema()))
    assert name in own and own == {key: whole[key] for key in own}
