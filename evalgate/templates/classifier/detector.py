"""A small ticket router. Put your own classifier in its place."""

import re

KEYWORDS = {
    "account": {"account", "email", "locked", "login", "password", "username"},
    "billing": {"card", "charged", "invoice", "paid", "price", "refund"},
    "delivery": {"arrived", "courier", "delivered", "parcel", "shipped", "tracking"},
}


def classify(text: str) -> dict[str, float]:
    """Gets a case's input, and scores each class. One class, or a row of scores in the order of `classes`, would do."""
    words = set(re.findall(r"\w+", text.lower()))
    hits = {name: len(words & keywords) for name, keywords in KEYWORDS.items()}
    return {name: count / sum(hits.values()) for name, count in hits.items() if count}
