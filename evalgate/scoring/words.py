"""Collects the words that a detector answers with on a yes-or-no corpus, while its answers are scored."""

from collections import Counter

from evalgate.model.answers import Answer
from evalgate.model.findings import Finding

_MOST_WORDS = 1000
_PLAIN_YES = [Finding()]


class Words:
    """The labels that cases got before any threshold. A finding with a position is a rule's, and so is no word."""

    def __init__(self) -> None:
        self.leads: Counter[str] = Counter()
        """For each word, how many more positive than negative cases had it as their best."""
        self.has_empty_answer = self.has_plain_yes = False
        self.has_other_answer = False
        """Whether some case got findings that are no words. Nothing more is collected then."""

    def note(self, answer: Answer, lead: int) -> None:
        """Takes in an answer. `lead` is the number of cases that gave it, and is negative if they are."""
        if answer.error is not None:
            return
        candidates = answer.all_candidates()
        if not candidates:
            self.has_empty_answer = True
        elif candidates == _PLAIN_YES:
            self.has_plain_yes = True
        else:
            best, best_score = None, 0.0
            for found in candidates:
                if found.label and found.start is None and found.line is None:
                    if found.label not in self.leads and len(self.leads) < _MOST_WORDS:
                        self.leads[found.label] = 0
                    if best is None or (found.score or 0) > best_score:
                        best, best_score = found.label, found.score or 0
            if best is None:
                self.has_other_answer = True
            elif best in self.leads:
                self.leads[best] += lead
