"""One adapter for each kind of detector."""
