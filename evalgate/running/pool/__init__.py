"""Starts worker processes, and hands cases to them."""
