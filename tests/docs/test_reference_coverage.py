"""The reference leaves out no metric and no key of the spec."""

import pytest
import reference

from evalgate.metrics.registry import METRICS


def test_every_metric_is_named_on_the_page_of_metrics():
    page = (reference.FOLDER / "metrics.md").read_text("utf-8")
    assert [name for name in METRICS if f"`{name}`" not in page] == []


def test_a_key_without_a_description_stops_the_generator(monkeypatch):
    whole = reference.schema()
    del whole["properties"]["corpus"]["properties"]["fields"]["properties"]["note"]["description"]
    monkeypatch.setattr(reference, "schema", lambda: whole)
    with pytest.raises(ValueError, match=r"fields\.note"):
        reference.spec_page()
