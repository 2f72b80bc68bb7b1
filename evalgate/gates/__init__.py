"""From thresholds and evidence to verdicts."""
