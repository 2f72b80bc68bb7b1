"""Plumbing that knows nothing of detectors or gates."""
