"""The cache and --resume follow the environment variables that the project's own code reads."""

import hashlib
import shutil

import pytest
from harness import tp_fp_fn, yes_no

import evalgate

pytestmark = pytest.mark.slow

SETTINGS = "import sys\nsys.path.append('site-packages')\nimport decouple"


def project(box, answer, load="", cases=None):
    code = f"import os, tempfile, time\n{load}\ndef detect(case):\n    return {answer}\n"
    box.project(cases or yes_no(hits=1), {"recall": {"min": "85%"}}, code)


def cached(box):
    return box.report(cache=True).provenance.cached_answers


@pytest.mark.parametrize(
    ("answer", "load", "reads_all"),
    [
        ("'RULE_OFF' not in os.environ", "", False),
        ("not off", "off = os.getenv('RULE_OFF')", False),
        ("not os.environb.get(b'RULE_OFF')", "", False),
        ("os.path.expandvars('$RULE_OFF') != '1'", "", False),
        ("'RULE_OFF' not in os.environ.copy()", "", True),
        ("not any(name.startswith('RULE_') for name in os.environ)", "", True),
        ("not decouple.config('RULE_OFF')", SETTINGS, False),
    ],
)
def test_a_variable_that_is_set_later_is_noticed(box, monkeypatch, answer, load, reads_all):
    box.put("site-packages/decouple.py", "import os\ndef config(name):\n    return os.environ.get(name)")
    project(box, answer, load)
    assert cached(box) == 0
    monkeypatch.setenv("OLDPWD" if reads_all else "UNRELATED", "new")
    assert cached(box) == 1
    monkeypatch.setenv("RULE_OFF", "1")
    assert tp_fp_fn(box.report(cache=True)) == (0, 0, 1)


def test_a_variable_that_only_a_library_reads_does_not_count(box, monkeypatch):
    project(box, "not urllib.request.getproxies_environment().get('none')", "import urllib.request")
    assert cached(box) == 0
    monkeypatch.setenv("gopher_proxy", "new")
    assert cached(box) == 1


def stop(box, monkeypatch, load):
    monkeypatch.setenv("RULE_TOKEN", "hunter2")
    project(box, "bool(time.sleep(0.004))", load, yes_no(misses=99))
    assert evalgate.run(workers=1, stop_on_red=True, cache=True, output="out").is_stopped


def test_resume_warns_of_a_changed_variable_whose_value_is_saved_nowhere(box, monkeypatch):
    stop(box, monkeypatch, "os.environ['RULE_TOKEN']")
    saved = b"".join(path.read_bytes() for path in (box / ".").rglob("*") if path.is_file())
    assert b"hunter2" not in saved and hashlib.sha256(b"hunter2").hexdigest()[:16].encode() not in saved
    shutil.copytree(box / "out", box / "copy")
    assert not any("resumed" in caveat for caveat in box.report(resume="out").caveats)
    monkeypatch.setenv("RULE_TOKEN", "hunter3")
    (caveat,) = box.report(resume="copy").caveats
    assert "RULE_TOKEN" in caveat and "hunter" not in caveat


@pytest.mark.parametrize("loses_key", [True, False])
def test_resume_warns_where_it_cannot_tell(box, monkeypatch, loses_key):
    stop(box, monkeypatch, "os.environ['RULE_TOKEN']" if loses_key else "dict(os.environ)")
    monkeypatch.setenv("RULE_TOKEN", "other")
    if loses_key:
        shutil.rmtree(box / ".evalgate")
    assert any("variables" in caveat for caveat in box.report(resume="out").caveats)
