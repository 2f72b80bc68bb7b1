"""Runs the detector of another commit, apart from the working tree."""
