"""The names that `import evalgate` promises."""

import pytest

import evalgate

RELEASED = [
    "Comparisons",
    "EvalgateError",
    "Finding",
    "Report",
    "Run",
    "analyze",
    "compare",
    "evaluate",
    "merge",
    "render",
    "run",
]


@pytest.mark.parametrize("name", RELEASED)
def test_a_public_name_loads(name):
    assert getattr(evalgate, name).__name__ == name


def test_all_lists_the_public_names():
    assert set(evalgate.__all__) == {*RELEASED, "__version__"}


def test_the_error_takes_its_released_arguments():
    error = evalgate.EvalgateError(message="It broke.", cure="Mend it.")
    assert (str(error), error.cure) == ("It broke. Mend it.", "Mend it.")
