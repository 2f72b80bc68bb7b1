"""`predictions`: answers that were recorded elsewhere."""

from evalgate.detectors.kind import ByCorpus, Kind, late
from evalgate.model.detector_settings import NAME

KIND = Kind(
    name="predictions",
    schema={"description": "A JSONL file of recorded answers.", **NAME},
    read=lambda section, _: {"target": section.values["predictions"]},
    asked=ByCorpus(late("predictions", "read_predictions")),
    target_is_file=True,
    can_repeat=False,
)
