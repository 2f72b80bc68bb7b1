"""Reads answers that are mappings by the keys that `fields` names, and rejects a mapping that is no finding."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from evalgate.model.findings import (
    FINDING_KEYS,
    Finding,
    MisfitAnswer,
    UnknownShape,
    UnreadableAnswer,
    builtin,
    is_spacy_doc,
    unwrapped,
)
from evalgate.model.reading.other_tools_keys import OVERRIDING, attributes, names_label_or_place
from evalgate.model.reading.spacy_docs import DOC_PARTS, read_doc
from evalgate.model.reading.yes_no import YesNo
from evalgate.support.errors import brief, join_first
from evalgate.support.values import MISSING, follow_path

FIELD_KEYS = ("flag", "file", *sorted(FINDING_KEYS))
_NO_KEYS = (str, bytes, bool, int, float, list, tuple, set, frozenset, Iterator, type(None))


def refuse_error_report(mapping: dict[Any, Any]) -> None:
    """Raises MisfitAnswer for a mapping that has an `error` and no label."""
    if mapping.get("error") and mapping.get("label") is None:
        raise MisfitAnswer(f"{brief(mapping)} reports an error")


def require_finding(answer: dict[Any, Any], read_keys: frozenset[str]) -> None:
    """Checks that a mapping which is the whole answer is a finding, and not a verdict or a server's complaint."""
    if not answer or names_label_or_place(answer):
        return
    said = {key for key, value in answer.items() if value is not None} & FINDING_KEYS
    is_rejection = "valid" in said and "steps" not in said and builtin(answer["valid"]) is False
    unknown_keys = answer.keys() - FINDING_KEYS - read_keys - {"cwe"}
    if said - {"message"} and not is_rejection and not unknown_keys:
        return
    # With none of a finding's keys, it may be a line of a stream's log.
    problem = UnknownShape if FINDING_KEYS.isdisjoint(answer) else MisfitAnswer
    what = "reports an error" if answer.get("error") else "is no finding"
    raise problem(
        f"a mapping of {_keys(answer)} {what}. Name its keys in 'detector.fields', like {{flag: KEY}}, "
        f"or answer a list of findings. It has no label or place: {brief(answer)}"
    )


class FieldNames:
    """Knows the key or dotted path at which an answer has each of a finding's keys, and `flag`."""

    def __init__(self, fields: dict[str, str], read_flag: Callable[[object], bool] | None = None) -> None:
        """`read_flag` says what the flag's value means, where `choices` decides that."""
        self.read_flag = read_flag
        self.flag = fields.get("flag")
        self.paths = {key: path for key, path in fields.items() if key != "flag"}
        self.read_keys = frozenset(key for path in fields.values() for key in (path, path.partition(".")[0]))
        self.positions = [int(key) for key in self.read_keys if key.isdecimal()]
        self.doc_paths = [path for path in fields.values() if path.partition(".")[0] in DOC_PARTS]

    def is_one_tuple(self, answer: object) -> bool:
        """Says whether an answer is itself the tuple whose positions are named, and not a list of such."""
        if not self.positions or not isinstance(answer, list | tuple):
            return False
        return not all(isinstance(item, list | tuple | Mapping | Finding) or _is_row(item) for item in answer)

    def applied(self, answer: object, yes_no: YesNo) -> object:
        """Returns the answer under a finding's own keys, without the items whose flag says no."""
        if self.doc_paths and is_spacy_doc(answer):
            answer = read_doc(answer, self.doc_paths)
            if type(answer) is list:
                return answer
            found = {key: part for key, path in self.paths.items() if (part := _reach(answer, path)) is not MISSING}
            return [{"label": None, **found}] if not self.flag or self.is_flagged(answer, yes_no) else []
        value = unwrapped(answer)
        if type(value) is dict:
            # A path may reach any attribute of an object.
            value = answer if self.positions and isinstance(answer, tuple) else builtin(answer)
        is_many = isinstance(value, list | tuple | Iterator) and not self.is_one_tuple(value)
        if not self.flag:
            return list(map(self.renamed, value)) if is_many else self.renamed(value)
        if isinstance(value, bool):
            return value
        # A model's choices have been read already.
        return [
            item if isinstance(item, Finding) else {"label": None, **self.renamed(item)}
            for item in (value if is_many else [answer])
            if isinstance(item, Finding) or self.is_flagged(item, yes_no)
        ]

    def is_flagged(self, item: object, yes_no: YesNo) -> bool:
        """Says whether the item's `flag` field means yes."""
        assert self.flag
        value = self._opened(item)
        if type(value) is dict:
            refuse_error_report(value)
        if (flag := _reach(value, self.flag)) is MISSING:
            subject = f"a mapping of {_keys(value)}" if type(value) is dict and value else brief(value)
            raise UnreadableAnswer(f"{subject} has no '{self.flag}', which 'fields.flag' names")
        return self.read_flag(flag) if self.read_flag else yes_no.flag(flag, self.flag)

    def renamed(self, item: object) -> Any:
        """Returns one item under a finding's own keys.

        The original keys stay for a validator, unless they would be taken for a finding's.
        """
        value = item if isinstance(item, Finding) else self._opened(item)
        if self.positions and isinstance(value, list | tuple):
            if max(self.positions) >= len(value):
                raise MisfitAnswer(f"{brief(value)} has no position {max(self.positions)}. 'fields' counts from 0")
            return {key: part for key, path in self.paths.items() if (part := _reach(value, path)) is not MISSING}
        if isinstance(value, (Finding, *_NO_KEYS)):
            return value
        found = {key: part for key, path in self.paths.items() if (part := _reach(value, path)) is not MISSING}
        if type(value) is not dict:
            if not (found or self.flag):
                return value
            value = attributes(value, FINDING_KEYS)
        used = {self.paths[key].partition(".")[0] for key in found} | {(self.flag or "").partition(".")[0]}
        hidden = (FINDING_KEYS & used) | {
            name for key, name in OVERRIDING.items() if key in found and self.paths[key] != name
        }
        return {key: part for key, part in value.items() if key not in hidden} | found

    def _opened(self, item: object) -> Any:
        """Returns an item in built-in types. A named tuple keeps its positions if any is named."""
        return item if self.positions and isinstance(item, tuple) else builtin(item)


def _is_row(item: object) -> bool:
    return bool(getattr(item, "ndim", 0))


def _keys(mapping: dict[Any, Any]) -> str:
    return join_first([brief(key, 40) for key in mapping], 12)


def value_at(item: object, path: str) -> Any:
    """Returns what an item has at a key or dotted path, or None."""
    return None if (found := _reach(item, path)) is MISSING else found


def _reach(value: Any, path: str) -> Any:
    is_one_key = isinstance(value, Mapping) and path in value
    return follow_path(value, [path] if is_one_key else path.split("."), attributes=True)
