"""`sarif`: a scan that was made elsewhere."""

from evalgate.detectors.kind import ByCorpus, Kind, late
from evalgate.model.detector_settings import NAME, DetectorSettings


class SavedScanSettings(DetectorSettings, frozen=True, kw_only=True):
    redact: bool = False
    """The spec's own key, since errors about the file could quote it."""


KIND = Kind(
    name="sarif",
    schema={"description": "A saved SARIF scan, matched to the cases by the end of each path.", **NAME},
    settings=SavedScanSettings,
    read=lambda section, _: {"target": section.values["sarif"], "output": "sarif"},
    asked=ByCorpus(late("saved_scan", "read_scan")),
    target_is_file=True,
    can_repeat=False,
)
