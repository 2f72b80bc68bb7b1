"""Reads the scores that a binary classifier gives to the two values of `corpus.positive`."""

from fnmatch import fnmatchcase

from msgspec.structs import replace

from evalgate.model.findings import Finding
from evalgate.model.reading.reader import Reading
from evalgate.model.reading.yes_no import YesNo


class TwoClasses:
    """Decides between the positive and the negative class of a binary classifier."""

    def __init__(self, reading: Reading) -> None:
        self.negative, self.aliases = reading.negative, dict(reading.aliases)
        self.values = YesNo(reading.positive, reading.negative, reading.classes, has_threshold=False)

    def candidates(self, findings: list[Finding]) -> list[Finding]:
        """Returns the findings with the negative class spelt as in the corpus.

        A lone `{label: ham, score: 0.9}` also gives an unlabelled finding with a score of 0.1.
        """
        spelt = [replace(found, label=self.negative) if self._is_negative(found) else found for found in findings]
        if len(spelt) == 1 and spelt[0].label == self.negative:
            score = spelt[0].score
            if score is not None and 0 <= score <= 1:
                return [*spelt, Finding(score=1 - score)]
        return spelt

    def likeliest(self, candidates: list[Finding]) -> list[Finding]:
        """Returns the findings that stand without a threshold.

        That is the class that was given alone, or the first with the higher score.
        """
        noes = [found for found in candidates if found.label == self.negative]
        if len(candidates) != 2 or len(noes) != 1 or any(found.score is None for found in candidates):
            return candidates
        best = max((found for found in candidates if found.label), key=lambda found: found.score or 0)
        return noes if best is noes[0] else candidates

    def _is_negative(self, found: Finding) -> bool:
        label = found.label
        if label is None:
            return False
        fitting = (name for pattern, name in self.aliases.items() if fnmatchcase(label, pattern))
        return self.values.is_other_value(self.aliases.get(label) or next(fitting, label))
