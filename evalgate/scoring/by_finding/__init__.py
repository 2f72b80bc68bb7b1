"""Follows single findings: mistakes, known failures, the diff against a baseline, and the review."""
