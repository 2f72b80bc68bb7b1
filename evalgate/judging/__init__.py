"""From a run's answers to its Report. It needs no folder, and runs none of the user's code."""
