"""The guides' recipes that come without files to run on, each as its page gives it, with the real tool."""

import re

import pytest
from harness import ROOT, codes, errors_of, gate, tool, tp_fp_fn
from scanners import ESLINT_CONFIG, install_eslint


def followed(box, title, files, guide="scanners"):
    page = (ROOT / f"docs/guides/{guide}.md").read_text(encoding="utf-8")
    section = page.split(f"## {title}\n")[1].split("\n##")[0]
    box.put("gates.yaml", re.search(r"```yaml\n(.*?)```", section, re.DOTALL)[1])
    for name, content in files.items():
        box.put(name, content)
    report = box.report()
    assert codes(report) == []
    return report


def failed(report):
    return [each.name for each in report.gates if each.status != "pass"]


def rule(name):
    return f"""\
        rules:
          - id: no-{name}
            pattern: {name}(...)
            message: m
            languages: [python]
            severity: ERROR
        """


@pytest.mark.tool
def test_semgrep_rules_beside_their_test_files(box):
    tool("semgrep")
    files = {
        "rules/no-eval.yaml": rule("eval"),
        "rules/no-eval.py": "# ruleid: no-eval\neval(a)\n# ok: no-eval\nexec(a)\n",
        "rules/more/no-exec.yaml": rule("exec"),
        "rules/more/no-exec.py": "# ruleid: no-exec\nexec(eval(a))\n",
    }
    report = followed(box, "Semgrep rules beside their test files", files)
    assert (tp_fp_fn(report), failed(report)) == ((2, 0, 0), [])
    box.put("rules/no-input.yaml", rule("input"))
    assert failed(box.report()) == ["untested_rules"]


@pytest.mark.tool
def test_bandit(box):
    tool("bandit")
    files = {
        "fixtures/shell.py": "import subprocess\n# ruleid: CWE-78\nsubprocess.call(line, shell=True)\n",
        "fixtures/eval.py": "# ruleid: B307\neval(a)\n",
        "fixtures/safe.py": "import subprocess\n# ok: CWE-78\nsubprocess.call(['ls'])\n",
    }
    report = followed(box, "Bandit", files)
    assert (tp_fp_fn(report), failed(report)) == ((2, 0, 0), [])


@pytest.mark.tool
def test_bandit_on_a_benchmark(box):
    tool("bandit")
    rows = [
        "# name, category, real, cwe",
        "T1,cmdi,true,78",
        "T2,cmdi,false,78",
        "T3,hash,true,327",
        "T4,hash,false,327",
    ]
    files = {
        "expected.csv": "\n".join(rows),
        "testcode/T1.py": "import os\nos.system(line)\n",
        "testcode/T2.py": "import hashlib, subprocess\nsubprocess.call(['ls', hashlib.md5(a)])\n",
        "testcode/T3.py": "import os\nos.system(weak(a))\n",
        "testcode/T4.py": "import hashlib\nhashlib.sha256(a)\n",
    }
    report = followed(box, "Bandit on a benchmark with a table of labels", files)
    assert (tp_fp_fn(report), gate(report, "score").value, failed(report)) == ((1, 0, 1), 0.5, [])


@pytest.mark.tool
def test_detect_secrets(box):
    tool("detect-secrets")
    files = {
        "cases/positive/src/settings.py": "debug = True\npassword = 'made-up-4-tests'\n",
        "cases/positive/notes.txt": "the door code is four one seven\n",
        "cases/negative/src/settings.py": "password = read_password()\n",
    }
    report = followed(box, "detect-secrets", files)
    assert (tp_fp_fn(report), errors_of(report), failed(report)) == ((1, 0, 1), {}, [])


@pytest.mark.tool
def test_detect_secrets_that_finds_nothing_misses(box):
    tool("detect-secrets")
    report = followed(box, "detect-secrets", {"cases/positive/a.txt": "one\n", "cases/negative/b.txt": "two\n"})
    assert (tp_fp_fn(report), errors_of(report), failed(report)) == ((0, 0, 1), {}, ["case_recall"])


@pytest.mark.tool
def test_eslint(box):
    install_eslint(box)
    files = {
        "fixtures/a.js": "// ruleid: no-eval\neval(a)\n// ruleid: no-new-func\nnew Function(a)\n",
        "fixtures/b.js": "// ok: no-eval\nrun(a) // eslint-disable-line no-eval\n",
    }
    report = followed(box, "ESLint", files)
    assert (tp_fp_fn(report), errors_of(report), failed(report)) == ((2, 0, 0), {}, [])


@pytest.mark.tool
def test_files_that_eslint_skips_or_cannot_parse_are_the_only_errors(box):
    install_eslint(box, f"[{{ignores: ['**/vendor.js']}}, ...{ESLINT_CONFIG}]")
    files = {
        "fixtures/broken.js": "// ruleid: no-eval\neval(\n",
        "fixtures/vendor.js": "// ok: no-eval\neval(a)\n",
        "fixtures/fine.js": "// ok: no-eval\nrun(a) // eslint-disable-line no-eval\n",
    }
    assert sorted(errors_of(followed(box, "ESLint", files))) == ["broken.js", "vendor.js"]


@pytest.mark.tool
def test_ruff_over_two_folders(box):
    tool("ruff")
    report = followed(box, "Ruff over two folders", {"cases/positive/a.py": "eval(a)\n", "cases/negative/a.py": "a\n"})
    assert (tp_fp_fn(report), failed(report)) == ((1, 0, 0), [])


def test_a_spam_filter(box):
    files = {
        "messages.csv": "Message,Verdict\nYou are a winner,spam\nLunch at noon?,ham\n",
        "spam_filter.py": "def is_spam(text):\n    return 'winner' in text\n",
    }
    report = followed(box, "A spam filter on a spreadsheet's CSV", files, guide="classifiers")
    assert (tp_fp_fn(report), failed(report)) == ((1, 0, 0), [])
