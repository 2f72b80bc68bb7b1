"""Asks each kind of detector for its answers. `registry` lists the kinds, and `contract` says what they share."""
