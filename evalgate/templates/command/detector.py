"""Reads one case from stdin, and prints each label that it finds on a line. Put your own program in its place."""

import re
import sys

text = sys.stdin.read()
if re.search(r"\bkey-[0-9a-f]{16}\b", text):
    print("api-key")
if re.search(r"""(?i)password\s*[=:]\s*["'][^"'$]{4,}["']""", text):
    print("password")
