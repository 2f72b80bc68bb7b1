"""From corpus files to a table of cases."""
