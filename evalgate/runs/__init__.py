"""The steps of a run: plan it, execute it, compare it with a baseline, and save its result."""
