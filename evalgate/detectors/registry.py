"""Finds the adapter of a kind. Each is imported only when a spec names it."""

from importlib import import_module

from evalgate.detectors.base import Detector, Surroundings
from evalgate.model.detector_settings import DetectorSettings

_ADAPTERS = {
    "python": "evalgate.detectors.function",
    "command": "evalgate.detectors.command",
    "stream": "evalgate.detectors.stream",
    "gguf": "evalgate.detectors.gguf",
    "openai": "evalgate.detectors.openai",
}


def build(settings: DetectorSettings, surroundings: Surroundings) -> Detector:
    detector: Detector = import_module(_ADAPTERS[settings.kind]).build(settings, surroundings)
    return detector
