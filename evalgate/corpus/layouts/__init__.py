"""Corpora whose cases are files or folders."""
