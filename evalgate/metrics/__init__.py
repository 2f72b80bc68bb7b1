"""One record a metric: what it is called, what it needs, and how it is measured."""
