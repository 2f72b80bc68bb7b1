"""A scikit-learn classifier with `batch`, against its owner's own script. The seeded data has 77 classes."""

import argparse
import csv
import json
import pickle
import random
import string
import sys
import tempfile
from pathlib import Path

from timing import EVALGATE, race

CLASSES, BATCH = 77, 1000
MODEL = "import pickle\n\nwith open('model.pickle', 'rb') as file:\n    pipeline = pickle.load(file)\n"
SCRIPT = """
import csv, sys
from sklearn.metrics import classification_report
from model import pipeline

with open("test.csv", newline="") as file:
    rows = list(csv.DictReader(file))
answers = getattr(pipeline, sys.argv[1])([row["text"] for row in rows])
if answers.ndim == 2:
    answers = pipeline.classes_[answers.argmax(axis=1)]
print(classification_report([row["category"] for row in rows], answers))
"""


def messages(count: int) -> list[tuple[str, str]]:
    """About a dozen words each, of which a few hint at the class."""
    draw = random.Random(1)
    words = ["".join(draw.choices(string.ascii_lowercase, k=draw.randint(2, 7))) for _ in range(2300)]
    hints = {"_".join(draw.sample(words, 4)): draw.sample(words[100:500], 8) for _ in range(CLASSES)}
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    filler = iter(draw.choices(words, weights, k=14 * count))
    rows = []
    for name in draw.choices(list(hints), k=count):
        text = [next(filler) for _ in range(draw.randint(4, 14))] + draw.choices(hints[name], k=3)
        rows.append((" ".join(draw.sample(text, len(text))), name))
    return rows


def write_project(folder: Path, training: list[tuple[str, str]], test: list[tuple[str, str]]) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer  # type: ignore[import-untyped]
    from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]
    from sklearn.pipeline import make_pipeline  # type: ignore[import-untyped]

    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(*zip(*training, strict=True))
    (folder / "model.pickle").write_bytes(pickle.dumps(pipeline))
    (folder / "model.py").write_text(MODEL)
    (folder / "script.py").write_text(SCRIPT)
    with (folder / "test.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "category"), *test])
    fields = {"input": "text", "expected": "category"}
    for method in ("predict", "predict_proba"):
        spec = {
            "task": "classification",
            "corpus": {"path": "test.csv", "fields": fields, "classes": pipeline.classes_.tolist()},
            "detector": {"python": f"model:pipeline.{method}", "batch": BATCH},
            "gates": {"accuracy": {"min": "60%"}, "macro_f1": {"min": "60%"}},
        }
        (folder / f"{method}.yaml").write_text(json.dumps(spec))


def compare(folder: Path, method: str, rounds: int) -> str:
    contenders = {"ours": [*EVALGATE, "run", f"{method}.yaml"], "script": [sys.executable, "script.py", method]}
    ours, script = race(contenders, folder, rounds).values()
    newest = max(folder.glob("reports/*/run.json"), key=lambda path: path.stat().st_mtime).parent
    saved = sum(path.stat().st_size for path in newest.rglob("*") if path.is_file())
    return (
        f"| {method} | {ours.seconds:.2f} s | {ours.cpu_seconds:.2f} s | {script.seconds:.2f} s "
        f"| {script.cpu_seconds:.2f} s | {ours.seconds / script.seconds:.2f} | {saved / 1e6:.1f} MB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=["predict", "predict_proba"])
    parser.add_argument("--cases", type=int, default=92_400)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    rows = messages(5000 + arguments.cases)
    print("| method | evalgate | its CPU | the owner's script | its CPU | times as long | saved |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), rows[:5000], rows[5000:])
        for method in arguments.methods:
            print(compare(Path(folder), method, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
