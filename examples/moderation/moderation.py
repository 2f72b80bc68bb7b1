"""A toy moderation model, which scores a comment for each label by the phrases in it."""

PHRASES = {
    "insult": {"idiot": 0.7, "stupid": 0.6, "moron": 0.8, "loser": 0.6, "clown": 0.4, "garbage": 0.4},
    "spam": {"buy": 0.4, "click": 0.4, "free": 0.3, "discount": 0.4, "cash": 0.4, "cheap": 0.3, "crypto": 0.4},
    "threat": {"hurt you": 0.8, "kill": 0.4, "i will": 0.3, "your back": 0.6, "regret": 0.5, "where you live": 0.7},
}


def scores(comment: str) -> dict[str, float]:
    """Returns a score from 0 to 1 for each label."""
    result = {}
    for label, weights in PHRASES.items():
        innocent = 1.0
        for phrase, weight in weights.items():
            if phrase in comment.lower():
                innocent *= 1 - weight
        result[label] = 1 - innocent
    return result
