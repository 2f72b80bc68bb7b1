"""Answers that were recorded in a file."""
