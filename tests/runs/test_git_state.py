import json
import subprocess
import sys

import pytest
from harness import PARROT, Sandbox, said, yes_no

from evalgate.commands.verify import verify
from evalgate.store.statement import statement

EDIT = "open('data.txt', 'w').write('other')\n"
UNDO = "open('data.txt', 'w').write('first')\n"


def attests(box):
    verify(box / "../out")
    return "gitCommit" in (box / "../out/statement.json").read_text()


def python(code):
    return [sys.executable, "-c", code]


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"setup": [python(EDIT)]}, "data.txt changed before the first case"),
        ({"setup": [["git", "checkout", "-q", "HEAD~"]]}, "the commit changed"),
        ({"code": EDIT + UNDO + PARROT}, "data.txt changed while the cases ran, though put back"),
        ({"gates": {"a": {"command": python(EDIT)}, "b": {"command": python(UNDO)}}}, "during the gate 'a'"),
        ({"setup": [python(UNDO + "open('built', 'w')")]}, None),
    ],
)
def test_a_commit_is_attested_only_if_the_tree_stayed_as_it_was(box, keys, why):
    box.put("data.txt", "first")
    box.project(yes_no(hits=1), **keys).commit()
    box.commit()
    caveats = box.report(output="../out").caveats
    assert attests(box) == (why is None)
    assert why in caveats[-1] if why else caveats == []


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_change_that_git_was_told_to_overlook_is_dirty(box, flag):
    box.project(yes_no(hits=1)).commit()
    box.git("update-index", flag, "rules.py")
    assert not box.report().provenance.git.dirty
    box.put("rules.py", PARROT + "# edited\n")
    assert box.report().provenance.git.dirty


@pytest.mark.slow
def test_no_setting_hides_a_dirty_submodule(box):
    inner = Sandbox(box / "inner")
    inner.put("words", "a")
    inner.commit()
    box.project(yes_no(hits=1)).commit()
    box.git("config", "diff.ignoreSubmodules", "all")
    inner.git("config", "status.showUntrackedFiles", "no")
    assert not box.report().provenance.git.dirty
    inner.put("more", "b")
    assert box.report().provenance.git.dirty


def test_dubious_ownership_is_said_with_its_cure(box, monkeypatch):
    box.project(yes_no(hits=1)).commit()
    for name, value in {"TEST_ASSUME_DIFFERENT_OWNER": "1", "CONFIG_NOSYSTEM": "1", "CONFIG_GLOBAL": "none"}.items():
        monkeypatch.setenv(f"GIT_{name}", value)
    assert "safe.directory" in box.report().caveats[0]
    assert "safe.directory" in box.refusal(baseline_ref="main")


def test_a_reserved_run_says_so_but_format_1_did_not(box):
    box.project([*yes_no(misses=1), said("r", True, True) | {"split": "reserved"}]).commit()
    report = box.report(reserved=True, output="../out")
    predicate = json.loads((box / "../out/statement.json").read_text())["predicate"]
    assert not attests(box) and predicate["configuration"][0]["annotations"] == {"cases": "reserved"}
    old = json.dumps(statement(report, {predicate["configuration"][0]["name"]: "0"}, 1))
    assert "gitCommit" in old and "reserved" not in old


@pytest.mark.slow
@pytest.mark.parametrize("way", ["module", "wrapper", "python -m", "console script"])
def test_an_installed_copy_must_be_what_the_checkout_holds(box, way):
    site = Sandbox(box.folder.parent / "site-packages")
    for place in (site, Sandbox(box / "src")):
        place.put("pkg/__init__.py", "def detect(_):\n    return True\n")
        place.put("pkg/__main__.py", "print('true')\n")
    script = site.put("../bin/scan", f"#!{sys.executable}\nfrom pkg import detect\nprint('true')\n")
    subprocess.run(["chmod", "+x", script], check=True)
    detector = {
        "module": {"python": "pkg:detect"},
        "wrapper": {"python": "rules:detect"},
        "python -m": {"command": [sys.executable, "-m", "pkg"]},
        "console script": {"command": [str(script)]},
    }[way]
    box.project(yes_no(hits=1), code="from pkg import detect\n", detector=detector).commit()
    environment = {"PYTHONPATH": str(site.folder)}
    assert box.cli("run", env=environment).returncode == 0
    box.put("src/pkg/__init__.py", "def detect(_):\n    return False\n")
    done = box.cli("run", env=environment)
    assert done.returncode == 2 and "an installed copy" in done.stderr
