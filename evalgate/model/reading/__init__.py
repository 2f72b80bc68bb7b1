"""Reads a detector's answer as a list of findings."""
