"""Reuses answers between runs, for as long as they are valid."""
