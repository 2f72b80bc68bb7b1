"""A small ticket router. Put your own classifier in its place."""

import re

KEYWORDS = {
    "account": {"account", "email", "locked", "login", "password", "username"},
    "billing": {"card", "charged", "invoice", "paid", "price", "refund"},
    "delivery": {"arrived", "courier", "delivered", "parcel", "shipped", "tracking"},
}


def classify(texts: list[str]) -> list[dict[str, float]]:
    """Returns an answer for each input. It gets a list because the spec sets `batch`."""
    return [score_classes(text) for text in texts]


def score_classes(text: str) -> dict[str, float]:
    """Returns a score for each class, of which the highest wins. Returning just the class's name works too."""
    words = set(re.findall(r"\w+", text.lower()))
    hits = {name: len(words & keywords) for name, keywords in KEYWORDS.items()}
    return {name: count / sum(hits.values()) for name, count in hits.items() if count}
