"""The code of every error, warning and note, with its entry in the manual."""
