"""Programs that scan all cases at once, and the SARIF that they write."""
