"""From the text of a spec to validated settings."""
