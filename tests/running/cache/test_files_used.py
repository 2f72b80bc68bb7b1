"""The cache and the fingerprint follow what a detector really used."""

import os
import py_compile
import sqlite3
from contextlib import closing

import numpy
import pytest
from harness import COMMAND, gate, tp_fp_fn, yes_no

import evalgate

pytestmark = pytest.mark.slow

HIT, MISS = (1, 0, 0), (0, 0, 1)
CAT = "subprocess.check_output(['cat', 'rule']) == b'yes'"
SHELL = {"command": ["sh", "-c", "sh inner.sh"]}


def project(box, answer="True", load="", **keys):
    code = f"import glob, os, pathlib, runpy, subprocess\n{load}\ndef detect(case):\n    return {answer}\n"
    return box.project(yes_no(hits=1), code=code, **keys)


def cached(box):
    return box.report(cache=True).provenance.cached_answers


def assert_noticed(box, change):
    assert tp_fp_fn(box.report(cache=True)) == HIT and cached(box) == 1
    change()
    assert tp_fp_fn(box.report(cache=True)) == MISS


@pytest.mark.parametrize(
    ("answer", "load", "name"),
    [
        ("open('rule').read() == 'yes'", "", "rule"),
        ("open('../outside').read() == 'yes'", "", "../outside"),
        ("not glob.glob('more/*.txt')", "", "more/new.txt"),
        ("len(os.listdir('old')) == 1", "", "old/new"),
        ("not os.path.exists('off')", "", "off"),
        ("not pathlib.Path('off').is_file()", "", "off"),
        ("on", "try:\n    open('off'); on = False\nexcept OSError:\n    on = True", "off"),
        ("on", "try:\n    import off; on = False\nexcept ImportError:\n    on = True", "off.py"),
        ("runpy.run_path('old/plug.py')['on']", "", "old/plug.py"),
        (CAT, "", "rule"),
    ],
)
def test_what_python_code_depends_on(box, answer, load, name):
    box.put("rule", "yes")
    box.put("../outside", "yes")
    box.put("old/plug.py", "on = True")
    assert_noticed(project(box, answer, load), lambda: box.put(name, "on = False"))


def test_an_ignored_database_that_native_code_opens(box):
    def execute(statement):
        with closing(sqlite3.connect(box / "rules.db")) as database, database:
            database.execute(statement)

    execute("create table rules as select 1")
    box.put(".gitignore", "*.db\n")
    project(box, "bool(sqlite3.connect('rules.db').execute('select * from rules').fetchall())", "import sqlite3")
    box.commit()
    assert_noticed(box, lambda: execute("delete from rules"))


@pytest.mark.parametrize("name", ["inner.sh", "ignored.onnx"])
def test_a_script_inside_a_shell_and_its_weights(box, name):
    box.put("inner.sh", "cat ignored.onnx")
    box.put("ignored.onnx", "true")
    box.put(".gitignore", "ignored*\n")
    project(box, detector=SHELL).commit()
    assert_noticed(box, lambda: box.put(name, "echo false" if name == "inner.sh" else "false"))


def test_what_is_never_part_of_a_command(box):
    box.put("inner.sh", "echo true")
    box.put(".gitignore", "ignored*\n")
    project(box, detector=SHELL).commit()
    box.report(cache=True, output="first")
    for name in ("ignored.txt", "gates.revealed.jsonl", "other.known-failures.yaml"):
        box.put(name, "")
    box.project(yes_no(hits=2), {"recall": {"min": 0.5}}, (box / "rules.py").read_text(), detector=SHELL)
    os.spawnvp(os.P_WAIT, "sh", ["sh", "-c", '"$@" run --cache > out.txt 2>&1', "-", *COMMAND])
    assert "1 of 2 answers" in (box / "out.txt").read_text()


@pytest.mark.parametrize("load", ["os.listdir()", "subprocess.run('true')"])
def test_what_it_writes_does_not_count(box, load):
    write = "[print(1, file=open('log', 'a')), pathlib.Path('tmp').write_text('x'), open('tmp').read()] != []"
    report = project(box, write, load).report(cache=True)
    assert not {"file log", "file tmp"} & report.provenance.fingerprint.keys() and not report.caveats
    assert cached(box) == 1


def test_a_file_that_python_code_never_touched_does_not_count(box):
    project(box).report(cache=True)
    box.put("notes.py", "")
    assert cached(box) == 1


@pytest.mark.parametrize("read", ["open('rule').read() == 'yes'", CAT])
def test_a_file_saved_while_it_loads_is_not_cached(box, read):
    box.put("rule", "yes")
    first = project(box, "on", f"on = {read}\nos.system('echo no > rule')").report(cache=True)
    assert tp_fp_fn(first) == HIT and "rule changed while it ran" in " ".join(first.warnings)
    assert read == CAT or "file rule changed while" in first.caveats[0]
    assert tp_fp_fn(box.report(cache=True)) == MISS


def test_stale_bytecode_is_not_what_runs(box):
    py_compile.compile(path := project(box, "True ") / "rules.py")
    before = path.stat()
    project(box, "False")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert tp_fp_fn(box.report()) == MISS


def test_cached_answers_keep_their_seconds(box):
    project(box, "not time.sleep(0.02)", "import time", gates={"mean_latency": {"max": 0.01}})
    first, again = (gate(box.report(cache=True), "mean_latency") for _ in range(2))
    assert first.value == again.value >= 0.02


def test_sources_narrow_the_cache_and_the_verdict_says_so(box):
    box.put("inner.sh", "echo true")
    project(box, detector=SHELL | {"sources": "inner.sh"}).report(cache=True)
    box.put("other", "")
    assert "not in its 'sources'" in box.report(cache=True).caveats[-1]


def test_sources_hold_no_spec_corpus_or_run(box):
    project(box, detector={"python": "rules:detect", "sources": "**/*"}).report()
    assert [name for name in box.report().provenance.fingerprint if name.startswith("file")] == ["file rules.py"]


def test_resume_refuses_a_new_file_in_a_listed_folder(box):
    box.put("more/a", "")
    project(box, "1 / 0", "os.listdir('more')").refusal(fail_fast=True, output="out")
    box.put("more/b", "")
    assert "folder more" in box.refusal(resume="out")


def test_compare_names_files_and_packages_and_admits_what_it_cannot_see(box, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(packages := box / "../site-packages"), prepend=os.pathsep)
    box.put(packages / "lib/__init__.py", "")
    box.put(packages / "the_lib-1.0.dist-info/RECORD", "lib/__init__.py,,\n")
    box.put("rule", "a")
    first = project(box, "bool(open('rule').read())", "import lib, numpy").report(output="a")
    assert first.provenance.fingerprint["package numpy"] == numpy.__version__
    box.put("rule", "b")
    (packages / "the_lib-1.0.dist-info").rename(packages / "the_lib-2.0.dist-info")
    box.report(output="b")
    assert evalgate.compare("a", "b").comparisons[0].settings["package the_lib"] == ("1.0", "2.0")
    assert "changed rule" in " ".join(box.cli("compare", "a", "b").stdout.replace(":", "").split())
    assert "cannot see environment variables" in " ".join(box.cli("compare", "a", "a").stdout.split())
