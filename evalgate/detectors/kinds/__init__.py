"""One record for each kind of detector. Every worker imports these, so they import their adapters late."""
