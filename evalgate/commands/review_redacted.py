"""Shows the findings of a redacted run in their context, which comes from the spec's corpus."""

import dataclasses

import numpy as np
from msgspec.structs import replace

from evalgate.commands.beside_spec import corpus_by_input
from evalgate.commands.review import Review
from evalgate.model.decisions.known_failures import input_hashes
from evalgate.model.reported.finding_changes import ListedFinding


class CorpusText:
    """Looks up the inputs of a redacted run by their hashes. What it returns is for the screen, and is never saved."""

    def __init__(self, review: Review) -> None:
        self.review = review
        self.corpus, self.by_hash = corpus_by_input(review.spec_path)

    def with_text(self, listed: ListedFinding) -> ListedFinding:
        """Returns a finding with its text and context, or as it is if the corpus no longer has its input."""
        case = np.array([self.review.case_of(listed)])
        position = self.by_hash.get(next(input_hashes(self.review.cases, case)))
        if position is None:
            return listed
        for part in self.review.reviewable:
            own = part.in_cases(case)
            if listed.finding in own.identities:
                one = own.take(np.array([own.identities.index(listed.finding)]))
                one.case[:] = position
                shown = next(dataclasses.replace(one, cases=self.corpus).listed(with_context=True))
                return replace(listed, line=shown.line, text=shown.text, context=shown.context)
        return listed
