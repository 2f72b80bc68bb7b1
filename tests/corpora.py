"""Loads a corpus without running anything."""

import json

from harness import raised

from evalgate.corpus.load import load_corpus
from evalgate.spec.load import parse_spec


def load(box, path, **keys):
    spec = {"corpus": {"path": path, **keys}, "detector": {"python": "a:b"}, "gates": {"errors": {"max": 0}}}
    return load_corpus(parse_spec(json.dumps(spec), "gates.yaml"), box.folder)


def read(box, path, **keys):
    """Each case as its input and its label."""
    cases = load(box, path, **keys).cases
    return [(cases.input(index), json.loads(cases.expected[index])) for index in range(len(cases))]


def refused(code, action, *args, **options):
    """The message of the error that the action raises, which must have this code."""
    error = raised(action, *args, **options)
    assert error.code == code
    return str(error)
