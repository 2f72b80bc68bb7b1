"""Gates that are valid, but probably not what was meant."""

import pytest
from harness import echoed, yes_no


@pytest.mark.parametrize(("floor", "is_doubted"), [("0.95%", True), ("95%", False), (0.005, False), ("0%", False)])
def test_a_floor_written_as_both_a_fraction_and_a_percentage_gets_a_warning(floor, is_doubted):
    report = echoed(yes_no(hits=1, misses=9, quiet=1), {"recall": {"min": floor}})
    assert any("Did you mean 95%?" in warning for warning in report.warnings) == is_doubted
    assert len(report.warnings) == is_doubted
