"""A trivial baseline: a comment is rude if it holds an insult word from the tuning set."""

import re

INSULTS = {"crap", "dumb", "garbage", "idiot", "incompetent", "joke", "lazy", "moron", "pathetic", "stupid", "useless"}


def detect(comment: str) -> bool:
    return not INSULTS.isdisjoint(re.findall(r"[a-z]+", comment.lower()))
