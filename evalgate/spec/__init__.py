"""Reads a spec into validated settings."""
