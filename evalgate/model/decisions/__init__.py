"""The decisions that users record beside a spec: known failures, intended edits and verdicts."""
