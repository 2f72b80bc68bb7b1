"""A stand-in scanner that reports risky calls, so that this project runs before you install a real one."""

import json
import re
import sys
from pathlib import Path

CALLS = ["eval", "exec", "pickle.loads"]

results = [
    {
        "ruleId": f"no-{call}",
        "message": {"text": f"{call} is risky on untrusted input"},
        "locations": [
            {"physicalLocation": {"artifactLocation": {"uri": path.as_uri()}, "region": {"startLine": line}}}
        ],
    }
    for path in sorted(Path(sys.argv[1]).resolve().rglob("*.py"))
    for line, text in enumerate(path.read_bytes().splitlines(), 1)
    for call in CALLS
    if re.search(rb"(?<![\w.])%b\(" % re.escape(call.encode()), text)
]
print(json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "risky-calls"}}, "results": results}]}))
