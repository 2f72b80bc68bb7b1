"""A project with unlabelled cases, for the tests of `review`."""

import csv
from pathlib import Path

import evalgate
from evalgate.commands.review import Review
from evalgate.commands.review_sheet import export_sheet, import_sheet
from evalgate.store.reviews import read_verdicts

CORPUS = {"path": "cases.jsonl", "unlabelled": True}
CASES = [
    {"id": "a.py", "input": "import x\neval(one)\nexec(two)\n=load(three)\n"},
    {"id": "b.py", "input": "load(four)  # \x1b[2J\n"},
]
UNREVIEWED = {"unreviewed_changes": {"max": 0}}


def grep(*words):
    return f"""
        def detect(text):
            lines = enumerate(text.split("\\n"), 1)
            return [{{"label": word, "line": n}} for n, line in lines for word in {words!r} if word + "(" in line]
    """


def run(name, **flags):
    return evalgate.run(output=name, workers=1, **flags)


def changed(box, gates=UNREVIEWED, **keys):
    """Saves the run 'new', which has two findings of load that the run 'old' lacks, and lacks its exec."""
    box.project(CASES, {"errors": {"max": 0}}, grep("eval", "exec"), corpus=CORPUS, **keys)
    run("old")
    box.project(CASES, gates, grep("eval", "load", "unused"), corpus=CORPUS, **keys)
    return run("new", baseline="old")


def exported(folder="new", *, everything=False):
    export_sheet(Review(Path(folder)), Path("queue.csv"), everything=everything)
    with Path("queue.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def imported(text, folder="new", encoding="utf-8", by="model-labelled"):
    Path("answers.csv").write_bytes(text.encode(encoding))
    return import_sheet(Review(Path(folder), by=by), Path("answers.csv"))


def answer(rows, verdict, folder="new"):
    return imported("finding,verdict\n" + "".join(f"{row['finding']},{verdict}\n" for row in rows), folder)


def verdicts():
    return {each.finding: each for each in read_verdicts(Path("gates.yaml"))}
