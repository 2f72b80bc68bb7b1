"""Language models as detectors."""
