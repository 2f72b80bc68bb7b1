"""The records that reports are rendered from, and how their figures are written."""
