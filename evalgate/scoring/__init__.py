"""Turns answers into outcomes, counts and confidence intervals. Nothing here opens a file."""
