"""Runs the user's code in processes that can be killed and replaced."""
