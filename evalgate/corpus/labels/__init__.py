"""Reads what a case expects: yes or no, labels, classes, spans or tags."""
