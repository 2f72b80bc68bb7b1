"""Sorts a shop's messages by intent. It is trained at import; a larger model would be loaded here."""

import csv
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer  # type: ignore[import-untyped]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]
from sklearn.pipeline import make_pipeline  # type: ignore[import-untyped]

DATA = Path(__file__).resolve().parents[2] / "corpus" / "intents"
CLASSES = (DATA / "classes.txt").read_text(encoding="utf-8").split()


def read_rows(name: str) -> list[dict[str, str]]:
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def train(rows: list[dict[str, str]]) -> Any:
    """Fitted on positions in CLASSES, so that each row of scores is in that order."""
    model = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5)), LogisticRegression(C=10))
    return model.fit([row["text"] for row in rows], [CLASSES.index(row["intent"]) for row in rows])


pipeline = train(read_rows("train.csv"))
