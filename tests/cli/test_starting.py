"""`init` on one's own files, the newest run as the default, and `run --corpus`."""

import json
from pathlib import Path

import pytest
from harness import codes, raised

import evalgate
from evalgate.commands.accept import accept, named_run
from evalgate.commands.first_spec import write_first_spec
from evalgate.commands.verify import sign_off
from evalgate.spec.load import parse_spec
from evalgate.store.newest_run import newest_run

ROWS = "id,text,label\nout,win a prize,spam\nb,prize draw,spam\nc,cheap pills,spam\nd,lunch,ham\ne,hello,ham\n"
SPEC = """\
corpus: {path: mail.csv, fields: {input: text, expected: label}, positive: spam}
detector: {python: "spam:detect"}
gates:
  recall: {min: 50%}
"""


@pytest.fixture(autouse=True)
def own_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mail.csv").write_text(ROWS)
    Path("spam.py").write_text("detect = lambda text: 'prize' in text\nnever = lambda _: False\nbroken = int\n")


def first_spec(folder, function="detect"):
    return write_first_spec(Path(folder), Path("mail.csv"), f"spam:{function}", (), None, "spam")


def test_a_spec_in_another_folder_passes_and_shows_the_warning_that_it_allows():
    Path("mail.csv").write_text(ROWS + "f,lunch,spam\n")
    assert "conflicting-labels" in [notice.code for notice in first_spec("gates/mail").warnings]
    run = evalgate.run("gates/mail")
    assert run.passed and "conflicting-labels" in codes(run.report, "note")
    assert "recall: {min: 48%}" in Path("gates/mail/gates.yaml").read_text()
    assert raised(first_spec, "gates/mail").code == "init-would-overwrite"


@pytest.mark.parametrize(
    ("function", "code"),
    [("never", "init-cannot-measure"), ("broken", "init-cannot-measure"), ("absent", "function-not-found")],
)
def test_a_failed_init_leaves_nothing(function, code):
    assert raised(first_spec, "new/deep", function).code == code
    assert sorted(path.name for path in Path().iterdir()) == ["mail.csv", "spam.py"]


def test_an_older_run_never_stands_in_for_an_unfinished_one():
    assert raised(newest_run).code == "not-a-run"
    Path("gates.yaml").write_text(SPEC)
    older = evalgate.run(output="reports/z").folder
    assert newest_run() == older
    Path("reports/a").mkdir()
    Path("reports/a/UNFINISHED").touch()
    assert newest_run() == Path("reports/a")


@pytest.mark.slow
def test_accept_rejects_a_word_that_is_both_a_run_and_a_case():
    Path("gates.yaml").write_text(SPEC)
    evalgate.run(output="out")
    evalgate.run()
    assert (named_run(["c"]), named_run([]), named_run(["./out", "c"])) == (None, None, Path("out"))
    assert (raised(named_run, ["out"]).code, raised(named_run, ["reports/typo"]).code) == ("usage", "not-a-run")


def test_a_run_on_another_corpus_never_passes_for_one_on_the_specs_own():
    Path("gates.yaml").write_text(SPEC + "known_failures: {c: later}\n")
    Path("new.csv").write_text("text,label\na prize,spam\ntea,ham\n")
    run = evalgate.merge(*(evalgate.run(corpus="new.csv", shard=(part, 2)) for part in (1, 2)), output="whole")
    assert run.passed and run.report.counts.cases == 2 and "known-failure-without-case" not in codes(run.report)
    assert "new.csv" in " ".join(sign_off(run.folder, accept=True, reason="fine", by="me")[1])
    assert json.loads(Path("whole/statement.json").read_text())["predicate"]["result"] == "WARNED"
    assert raised(accept, run.folder, (), "later", None).code == "cannot-accept"


def test_a_run_on_another_corpus_resumes_with_it():
    Path("gates.yaml").write_text(SPEC + "  second: {command: 'true'}\n")
    Path("new.csv").write_text("text,label\npills,spam\ntea,ham\n")
    stopped = evalgate.run(corpus="new.csv", stop_on_red=True)
    assert stopped.is_stopped and raised(evalgate.run, resume=stopped.folder, corpus="mail.csv").code == "cannot-resume"
    assert evalgate.run(resume=stopped.folder).report.counts.cases == 2


@pytest.mark.parametrize("gate", ["edited_cases: {max: 0}", "corpus_size: {max_drop: 0}"])
def test_another_corpus_cannot_hide_edits_to_the_specs_own(gate):
    Path("gates.yaml").write_text(f"{SPEC}  {gate}\n")
    error = raised(evalgate.run, corpus="mail.csv")
    assert (error.code, error.place) == ("invalid-flag", "gates.yaml:5")


def test_a_gate_written_as_a_bare_number_gets_the_line_to_paste():
    assert "precision: {min: 85%}" in raised(parse_spec, SPEC + "  precision: 85%\n", "gates.yaml").fix
