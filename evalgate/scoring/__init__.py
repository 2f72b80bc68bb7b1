"""From answers to counts, metrics and intervals. Nothing here touches a file."""
