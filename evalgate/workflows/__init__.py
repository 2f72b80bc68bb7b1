"""Each command as a short recipe over the packages below."""
