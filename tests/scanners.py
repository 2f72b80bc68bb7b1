"""Real scanners that need more than a place on the PATH."""

from pathlib import Path

import pytest
from harness import tool

ESLINT_CONFIG = "[{rules: {'no-eval': 'error', 'no-new-func': 'error'}}]"


def install_eslint(box, config=ESLINT_CONFIG):
    """Gives the project a config, and the `node_modules` that holds the `eslint` on the PATH."""
    modules = Path(tool("eslint")).resolve().parents[2]
    if not (modules / "@microsoft/eslint-formatter-sarif").is_dir():
        pytest.skip("needs @microsoft/eslint-formatter-sarif beside eslint")
    (box / "node_modules").symlink_to(modules)
    box.put("eslint.config.mjs", f"export default {config};\n")
