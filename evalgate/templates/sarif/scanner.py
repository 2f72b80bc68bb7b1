"""A stand-in scanner with one rule, so that this project runs before you install a real one."""

import ast
import json
import sys
from pathlib import Path

results = [
    {
        "ruleId": "no-eval",
        "message": {"text": "eval runs its argument as code"},
        "locations": [
            {"physicalLocation": {"artifactLocation": {"uri": path.as_uri()}, "region": {"startLine": node.lineno}}}
        ],
    }
    for path in sorted(Path(sys.argv[1]).resolve().rglob("*.py"))
    for node in ast.walk(ast.parse(path.read_bytes()))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "eval"
]
print(json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "no-eval"}}, "results": results}]}))
