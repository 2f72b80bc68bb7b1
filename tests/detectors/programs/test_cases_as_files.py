"""Folders, binary files and kept paths, as each kind of detector gets them."""

import json

import pytest
from harness import errors_of, tp_fp_fn

import evalgate

FOLDERS = {"path": "c", "layout": "folders"}
SARIF = """
    import json, pathlib, sys
    def hit(file):
        place = {"artifactLocation": {"uri": URI}, "region": {"startLine": 1}}
        return {"ruleId": "key", "message": {"text": str(file)}, "locations": [{"physicalLocation": place}]}
    files = [file for file in pathlib.Path(sys.argv[1]).rglob("*") if file.is_file() and file.parts[0] != "vendor"]
    print(json.dumps({"runs": [{"results": [hit(file) for file in files if b"KEY" in file.read_bytes()]}]}))
"""
FUNCTION = """
    import pathlib
    def detect(path):
        for file in list(pathlib.Path(path).rglob("*.p12")):
            if b"KEY" in file.read_bytes():
                yield {"label": "key", "file": file, "message": str(file)}
            file.unlink()
"""
INNER = "private keys/store.p12"


def with_folders(box, kind, **keys):
    box.put(f"c/positive/one/{INNER}", b"\x30\x82\xff\x00KEY")
    box.put("c/positive/one/README.md", "Nothing.\n")
    box.put("c/negative/two/other.p12", b"\xff\x00")
    program = box.program("scan.py", SARIF.replace("URI", "file.absolute().as_uri()"))
    detector = {
        "python": {"python": "rules:detect"},
        "scanner": {"scanner": [*program, "{dir}"]},
        "command": {"command": [*program, "{file}"], "output": "sarif"},
        "command within": {"command": [*program, "{file}"], "output": "sarif", "cwd": "{dir}"},
    }[kind]
    gates = {"recall": {"min": "100%"}, "determinism": {"runs": 2}}
    return box.project(None, gates, FUNCTION, corpus=FOLDERS, detector=detector, **keys)


def saved_findings(box):
    lines = (box / "out/answers/1.detector.jsonl").read_text().splitlines()
    return [found for line in lines for found in json.loads(line)["answer"]["findings"]]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["python", "scanner", "command", "command within"])
def test_a_folder_is_a_fresh_copy_and_findings_name_their_file_within_it(box, kind):
    report = with_folders(box, kind).report(output="out")
    assert [gate.status for gate in report.gates if gate.status != "pass"] == []
    assert [(found["file"], found["message"]) for found in saved_findings(box)] == [(INNER, INNER)]
    assert (box / "c/positive/one" / INNER).exists()


def test_redact_withholds_a_findings_file(box):
    with_folders(box, "scanner", redact=True).report(output="out")
    assert saved_findings(box)[0]["file"].startswith("sha256:")
    assert not [file for file in (box / "out").rglob("*") if file.is_file() and b"store.p12" in file.read_bytes()]


@pytest.mark.slow
def test_shards_of_a_scan_merge(box):
    with_folders(box, "scanner")
    shards = [evalgate.run(shard=(number, 2), output=f"../s{number}") for number in (1, 2)]
    assert tp_fp_fn(evalgate.merge(*shards, output="../all").report) == (1, 0, 0)


@pytest.mark.slow
def test_the_cache_follows_a_folders_content(box):
    assert tp_fp_fn(with_folders(box, "python").report(cache=True)) == (1, 0, 0)
    box.put("c/negative/two/other.p12", b"\xff\x00KEY")
    assert tp_fp_fn(box.report(cache=True)) == (1, 1, 0)


def test_a_folder_cannot_go_to_stdin(box):
    assert "{file}" in with_folders(box, "python").project(corpus=FOLDERS, detector={"command": "cat"}).refusal()


@pytest.mark.slow
def test_a_binary_file_is_bytes_for_python_and_a_command_and_an_error_for_a_stream(box):
    box.put("c/positive/a.p12", b"\x30\x82\xff\x00KEY")
    corpus, test = {"path": "c", "layout": "files"}, r"== b'\x30\x82\xff\x00KEY'"
    assert tp_fp_fn(box.project(code=f"def detect(data):\n    return data {test}", corpus=corpus).report()) == (1, 0, 0)
    command = box.program("s.py", f"import sys; print(int(sys.stdin.buffer.read() {test}))")
    assert tp_fp_fn(box.project(corpus=corpus, detector={"command": command}).report()) == (1, 0, 0)
    assert "binary" in errors_of(box.project(corpus=corpus, detector={"stream": "cat"}).report())["positive/a.p12"]


def test_in_the_staged_folder_kept_paths_start_at_the_top_even_where_they_collide(box):
    for name, text in [("positive/vendor/a.py", "KEY 1"), ("positive/src/a.py", "KEY 2"), ("negative/src/a.py", "x")]:
        box.put(f"c/{name}", text)
    detector = {"scanner": [*box.program("scan.py", SARIF.replace("URI", "str(file)")), "."], "cwd": "{dir}"}
    report = box.project(corpus={"path": "c", "layout": "files", "keep_paths": True}, detector=detector).report()
    assert (tp_fp_fn(report), errors_of(report)) == ((1, 0, 1), {})
