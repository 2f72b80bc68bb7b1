"""The steps of docs/loop.md, with the page's own snippets."""

import re

import pytest
from harness import ROOT

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs/loop.md").read_text()


def snippet(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.S)[1]


def test_from_red_to_green(box):
    def edit(name, old, new):
        text = (box / name).read_text()
        assert old in text
        (box / name).write_text(text.replace(old, new))

    def failed(folder):
        return [each.name for each in box.report(output=f"reports/{folder}").gates if each.status == "fail"]

    box.cli("init")
    edit("gates.yaml", "known_failures" + (box / "gates.yaml").read_text().split("known_failures")[1], snippet("yaml"))
    edit("gates.yaml", "80%", "70%")
    box.commit()
    assert failed("first") == ["new_failures"]
    box.cli("accept", "reports/first", "--reason", "Two parts.")
    box.commit()

    box.git("switch", "-qc", "stricter")
    edit("detector.py", "[0-9a-f]{16}", "[0-9]{8}[0-9a-f]{8}")
    edit("detector.py", "[=:]", "[=]")
    assert failed("red") == ["recall", "new_failures"]
    shown = " ".join(box.cli("report", "reports/red").stdout.split())
    promised = [" ".join(line.split()) for line in PAGE.split("```\nGATE")[1].split("```")[0].splitlines()]
    assert [line for line in promised if line not in shown and line != "..."] == []

    edit("detector.py", "[=]", "[=:]")
    box.cli("accept", "reports/red", "both", "--reason", "Eight digits.")
    box.put("cases.jsonl", (box / "cases.jsonl").read_text() + snippet("json"))
    edit("gates.yaml", "70%", "75%")
    assert failed("green") == []
    assert "newly accepted" in box.cli("report", "reports/green").stdout.lower()
    edit("gates.yaml", "75%", "60%")
    assert failed("lowered") == ["loosened_gates"]
