from array import array
from types import SimpleNamespace

import pytest

from evalgate.support.bom import decode_utf8, without_bom
from evalgate.support.values import MISSING, follow_path, unwrap_array

RECORD = {"Meta": {"spans": [SimpleNamespace(label="a")], "none": None}, "text": "abc"}


@pytest.mark.parametrize(
    ("path", "options", "found"),
    [
        ("Meta.none", {}, None),
        ("meta.none", {}, MISSING),
        ("meta.NONE", {"fold_keys": True}, None),
        ("Meta.spans.0.label", {}, MISSING),
        ("Meta.spans.0.label", {"attributes": True}, "a"),
        ("Meta.spans.1.__class__", {"attributes": True}, MISSING),
        ("text.upper", {"attributes": True}, MISSING),
    ],
)
def test_a_path_is_followed_only_in_the_ways_asked_for(path, options, found):
    assert follow_path(RECORD, path.split("."), **options) == found


def test_only_arrays_are_unwrapped():
    assert [unwrap_array(array("i", [1, 2])), unwrap_array((1, 2))] == [[1, 2], (1, 2)]


def test_only_a_leading_bom_is_removed():
    assert without_bom("\ufeffa\ufeff") == decode_utf8("\ufeffa\ufeff".encode()) == "a\ufeff"
