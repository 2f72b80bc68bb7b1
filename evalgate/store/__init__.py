"""The files of a saved run, and the answer cache."""
