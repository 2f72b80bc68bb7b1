"""Judges each kind of gate on a run's evidence."""
