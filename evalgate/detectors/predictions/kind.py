"""Describes the kind `predictions`: answers that were recorded elsewhere."""

from evalgate.detectors.kind import ByCorpus, Kind, lazy
from evalgate.model.detector_settings import NAME, DetectorSettings


class PredictionsSettings(DetectorSettings, frozen=True, kw_only=True):
    """The settings of a file of recorded answers."""

    redact: bool = False
    """The spec's own key, since errors about the file could quote it."""


PREDICTIONS_KIND = Kind(
    name="predictions",
    schema={"description": "Recorded answers are read from this JSONL file.", **NAME},
    settings=PredictionsSettings,
    shared_keys=("choices",),
    read=lambda section, _: {"target": section.values["predictions"]},
    asked=ByCorpus(lazy("predictions.read", "read_predictions")),
    target_is_file=True,
    can_repeat=False,
)
