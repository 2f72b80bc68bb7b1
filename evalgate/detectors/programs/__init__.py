"""Programs that answer case by case: the `command` and `stream` kinds."""
