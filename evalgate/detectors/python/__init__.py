"""Python functions as detectors."""
