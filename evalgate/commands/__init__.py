"""One module for each command. Each is a recipe over the packages below it."""
