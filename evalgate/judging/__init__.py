"""Turns a run's answers into its Report. It needs no folder, and runs none of the user's code."""
