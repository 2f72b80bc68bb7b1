"""Each side of a comparison has its own tools, or the run says that it has not."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import Sandbox, codes

from evalgate.runs.baseline.pin_files import pins_in

CASES = [{"id": f"c{n}", "input": n, "expected": True} for n in range(4)]
NO_DROP = {"recall": {"max_drop": "0%"}}
TOOL = "import sys\ndef detect(n):\n    return n < {}\ndef main():\n    print(str(detect(int(input()))).lower())\n"
TOOL += "if __name__ == '__main__':\n    main()\n"


def install(site, version, limit):
    """Lays the package `tiny-scan` out as pip install --target does."""
    site.put("tiny.py", TOOL.format(limit))
    site.put("bin/tiny", f"#!{sys.executable}\nfrom tiny import main\nmain()\n").chmod(0o755)
    info = f"tiny_scan-{version}.dist-info"
    site.put(f"{info}/METADATA", f"Name: tiny-scan\nVersion: {version}\n")
    site.put(f"{info}/RECORD", "tiny.py,,\n../../bin/tiny,,\n")
    site.put(f"{info}/entry_points.txt", "[console_scripts]\ntiny = tiny:main\n")
    return site / info


def run(box, site, *flags):
    path = f"{site / 'bin'}{os.pathsep}{os.environ['PATH']}"
    env = {"PYTHONPATH": str(site.folder), "PATH": path}
    return box.cli("run", "--baseline-ref", "main", "--workers", 1, *flags, env=env)


@pytest.fixture
def site(box):
    return Sandbox((box / "../site-packages").resolve())


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("requirements.txt", "Tiny[all] == 1.2 ; python_version > '3' \\\n  --hash=sha256:ab  # why\n"),
        ("requirements/dev.txt", "-r ../other/base.pip\n"),
        ("pyproject.toml", "[dependency-groups]\ndev = ['tiny==1.2', {include-group = 'x'}]"),
        ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\ntiny = {version = '1.2'}"),
        ("uv.lock", "[[package]]\nname = 'tiny'\nversion = '1.2'"),
        ("poetry.lock", "[[package]]\nname = 'tiny'\nversion = '1.2'"),
        ("Pipfile.lock", '{"_meta": {"a": 1}, "develop": {"tiny": {"version": "==1.2"}}}'),
        ("package.json", '{"devDependencies": {"tiny": "1.2"}}'),
        ("package-lock.json", '{"packages": {"": {"version": "9"}, "node_modules/tiny": {"version": "1.2"}}}'),
        ("yarn.lock", '"tiny@^1.0", tiny@^1.1:\n  version "1.2"\n'),
        ("pnpm-lock.yaml", "packages:\n\n  tiny@1.2:\n    resolution: {}\n"),
    ],
)
def test_each_kind_of_file_gives_its_pin(box, file, text):
    box.put("other/base.pip", "tiny==1.2\n-r ../requirements/dev.txt\n")
    box.put(file, text)
    assert {package.name: list(pins) for package, pins in pins_in(box.folder, [Path()]).items()} == {"tiny": ["1.2"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    "detector", [{"python": "rules:detect"}, {"command": "tiny"}, {"command": [sys.executable, "-m", "tiny"]}]
)
def test_a_new_pin_is_not_compared_with_itself_but_another_packages_passes(box, site, detector):
    install(site, "2", 2)
    box.put("requirements.txt", "tiny-scan==1\nother==1\n")
    box.project(CASES, NO_DROP, "from tiny import detect\n", detector=detector).commit()
    box.put("requirements.txt", "tiny-scan==2\nother==1\n")
    done = run(box, site)
    assert done.returncode == 2 and "tiny-scan from 1 to 2" in done.stderr and "setup" in done.stderr
    assert not list(box.folder.glob("reports/*/answers/*"))
    if "python" in detector:
        box.put("requirements.txt", "tiny-scan==1\nother==2\n")
        assert run(box, site).returncode == 0


@pytest.mark.slow
def test_a_package_that_is_imported_late_is_found_after_the_run(box, site):
    install(site, "2", 2)
    box.put("requirements.txt", "tiny-scan==1\n")
    box.project(CASES, NO_DROP, "def detect(n):\n    import tiny\n    return tiny.detect(n)\n").commit()
    box.put("requirements.txt", "tiny-scan==2\n")
    assert "tiny-scan from 1 to 2" in run(box, site).stderr


def stopped_on_one_version(box, site, detector, **keys):
    """Commits a project that pins version 1, and runs a change to 2 with `site` as it is. Returns the run's folder."""
    box.put("requirements.txt", "tiny-scan==1\n")
    box.project(
        CASES, NO_DROP, "def detect(n):\n    import tiny\n    return tiny.detect(n)\n", detector=detector, **keys
    )
    box.commit()
    box.put("requirements.txt", "tiny-scan==2\n")
    assert "same-version-on-both-sides" in run(box, site).stderr
    (folder,) = box.folder.glob("reports/2*")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("detector", [{"python": "rules:detect"}, {"command": "tiny"}])
def test_resuming_does_not_get_round_the_check_of_pins(box, site, detector):
    install(site, "2", 2)
    folder = stopped_on_one_version(box, site, detector, setup=["true"])
    assert "same-version-on-both-sides" in run(box, site, "--resume", folder).stderr


@pytest.mark.slow
def test_a_baseline_that_gets_its_version_before_resuming_is_asked_again(box, site):
    old = Sandbox((box / "../old").resolve())
    install(old, "2", 2)
    install(Sandbox(box / "tools-2"), "2", 2)
    box.put(".gitignore", ".tools\n")
    fetch = (
        f"rm -rf .tools; if grep -q 1 requirements.txt; then cp -r {old.folder} .tools; else cp -r tools-2 .tools; fi"
    )
    box.put("fetch.sh", fetch)
    detector = {"command": ".tools/bin/tiny", "env": {"PYTHONPATH": ".tools"}}
    folder = stopped_on_one_version(box, site, detector, setup=["sh fetch.sh"])
    shutil.rmtree(old.folder)
    install(old, "1", 4)
    done = run(box, site, "--resume", folder)
    assert done.returncode == 1 and "from 100.0%" in done.stdout, done.stderr


@pytest.mark.slow
def test_the_report_names_an_installed_packages_records_once(box):
    install(Sandbox(box / "tools-1"), "1", 4)
    install(Sandbox(box / "tools-2"), "2", 4)
    box.put(".gitignore", ".tools\n")
    box.put("fetch.sh", "rm -rf .tools; cp -r tools-1 .tools")
    detector = {"command": ".tools/bin/tiny", "env": {"PYTHONPATH": ".tools"}, "sources": [".tools"]}
    box.project(CASES, NO_DROP, detector=detector, setup=["sh fetch.sh"]).commit()
    box.put("fetch.sh", "rm -rf .tools; cp -r tools-2 .tools")
    text = box.cli("run", "--baseline-ref", "main", "--format", "text").stdout
    assert text.count(".tools/tiny_scan-2.dist-info/") == 1 and "METADATA" not in text


@pytest.mark.slow
def test_a_run_is_not_resumed_once_its_own_side_has_another_version_of_a_changed_pin(box, site):
    info = install(site, "1", 4)
    folder = stopped_on_one_version(box, site, {"command": "tiny"}, setup=["true"])
    shutil.rmtree(info)
    install(site, "2", 2)
    done = run(box, site, "--resume", folder)
    assert done.returncode == 2 and "changed since it began: the installed tiny-scan" in done.stderr


def test_npx_needs_the_baselines_own_package(box, monkeypatch):
    npx = box.put("../bin/npx", "#!/bin/sh\necho true\n")
    npx.chmod(0o755)
    monkeypatch.setenv("PATH", f"{npx.parent.resolve()}{os.pathsep}{os.environ['PATH']}")
    box.put("package.json", '{"devDependencies": {"tiny": "1.0.0"}}')
    box.project(CASES, NO_DROP, detector={"command": "npx tiny"}).commit()
    box.put("package.json", '{"devDependencies": {"tiny": "2.0.0"}}')
    box.put("node_modules/tiny/package.json", '{"version": "2.0.0"}')
    error = box.raised(baseline_ref="main")
    assert error.code == "same-version-on-both-sides" and "npm install" in error.fix


@pytest.mark.slow
@pytest.mark.parametrize(("env", "code"), [({"PYTHONPATH": ".tools"}, 1), ({}, 2)])
def test_a_tool_that_setup_builds_stands_beside_an_installed_one_only_if_it_is_the_one_imported(box, site, env, code):
    (install(site, "1", 2) / "direct_url.json").write_text(json.dumps({"url": box.folder.as_uri()}))
    install(Sandbox(box / "build"), "1", 4)
    box.put(".gitignore", ".tools\n")
    detector = {"command": ".tools/bin/tiny", "env": env}
    box.project(CASES, NO_DROP, detector=detector, setup=["cp -r build .tools"]).commit()
    box.put("build/tiny.py", TOOL.format(2))
    # As with an editable install, the environment's copy is found without a variable of the caller's.
    start = f"import runpy, sys; sys.path.append({str(site.folder)!r}); runpy.run_module('evalgate', None, '__main__')"
    script = box / "build/bin/tiny"
    python = box.put("../python", f'#!/bin/sh\nPYTHONPATH="$PYTHONPATH:{site.folder}" exec {sys.executable} "$@"\n')
    python.chmod(0o755)
    script.write_text(script.read_text().replace(sys.executable, str(python.resolve())))
    box.git("commit", "-qm", "script", "build/bin/tiny")
    done = subprocess.run(
        [sys.executable, "-c", start, "run", "--baseline-ref", "main"], capture_output=True, text=True
    )
    assert done.returncode == code and (code == 1 or "the installed 'tiny'" in done.stderr), done.stderr


@pytest.mark.slow
def test_the_same_detector_is_told_by_its_fingerprint(box):
    box.project(CASES, NO_DROP, "def detect(n):\n    return n < 3\n").commit()
    box.put("unrelated.py", "")
    assert "same-detector" in codes(box.report(baseline_ref="main"), "note")
    box.put("rules.py", "def detect(n):\n    return n < 4\n")
    assert "same-detector" not in codes(box.report(baseline_ref="main"), "note")


@pytest.mark.slow
def test_a_program_whose_helper_changed_is_not_the_same_detector(box):
    box.put("tiny.py", TOOL.format(3))
    box.project(CASES, NO_DROP, detector={"command": box.program("scan.py", "import tiny\ntiny.main()")}).commit()
    box.put("tiny.py", TOOL.format(4))
    assert "same-detector" not in codes(box.report(baseline_ref="main"), "note")


@pytest.mark.parametrize("way", ["plain", "redact", "pinned"])
def test_a_file_outside_the_repository_is_named_unless_it_is_pinned(box, way):
    model = box.put("../weights.txt", "3").resolve()
    box.put("model.sha256", hashlib.sha256(b"3").hexdigest() if way == "pinned" else "")
    code = f"def detect(n):\n    return n < int(open({str(model)!r}).read())\n"
    box.project(CASES, NO_DROP, code, redact=way == "redact").commit()
    texts = [each.text for each in box.report(baseline_ref="main").notices if each.code == "shared-outside-file"]
    assert ["weights.txt" in text for text in texts] == {"plain": [True], "redact": [False], "pinned": []}[way]


@pytest.mark.parametrize(("source", "is_own"), [("package.json", True), ("frozen.json", False)])
def test_a_setup_counts_only_if_it_gives_each_side_its_version(box, source, is_own):
    box.put("frozen.json", '{"name": "tiny", "version": "1.0.0"}')
    box.put("package.json", '{"name": "tiny", "version": "1.0.0", "dependencies": {"tiny": "1.0.0"}}')
    box.put("cli", "#!/bin/sh\necho true\n").chmod(0o755)
    setup = ["mkdir -p node_modules/tiny", "cp cli node_modules/tiny", f"cp {source} node_modules/tiny/package.json"]
    box.project(CASES, NO_DROP, detector={"command": "node_modules/tiny/cli"}, setup=setup).commit()
    box.put("package.json", (box / "package.json").read_text().replace("1.0.0", "2.0.0"))
    if is_own:
        assert box.report(baseline_ref="main").passed
    else:
        assert box.raised(baseline_ref="main").code == "same-version-on-both-sides"
