"""How a detector's answers are read. It travels with each job, and is part of the cache key."""

from functools import cached_property

import msgspec

from evalgate.model.class_answers import ClassReader
from evalgate.model.findings import Finding, is_yes_or_no, read_findings


class Reading(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    one_class: bool = False
    """Whether each case has one class, so that an answer may also be a score for each."""
    classes: tuple[str, ...] = ()

    @cached_property
    def _reader(self) -> ClassReader:
        return ClassReader(self.classes)

    def findings(self, answer: object) -> list[Finding]:
        if self.one_class:
            return self._reader.with_classes(self._reader.classified(answer))
        return self._reader.labelled(answer) if self.classes else read_findings(answer)

    def verdict(self, answer: object) -> list[Finding]:
        """A validator's answer, where true and false keep and drop in every task."""
        if is_yes_or_no(answer):
            return read_findings(answer)
        return self._reader.classified(answer) if self.one_class else self.findings(answer)

    def checked(self, findings: list[Finding]) -> list[Finding]:
        """What a validator has left, if it fits the task."""
        return self._reader.with_classes(findings) if self.one_class else findings
