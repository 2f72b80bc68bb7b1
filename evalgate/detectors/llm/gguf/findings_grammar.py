"""Describes a generated list of findings: its grammar for llama.cpp, and the text that the grammar forces."""

import json
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

OPENING = '{"findings":'

_MESSAGE_CHARACTERS = 200
_WHOLE_MESSAGE = re.compile(rb'"message": ?"(?:[^"\\]|\\.)*"')


class Forced(NamedTuple):
    """The text that must come next in a reply."""

    text: bytes
    ends_reply: bool


class FindingsGrammar:
    """Describes what follows OPENING. The first character chooses spaced or compact JSON for the whole reply.

    Messages and repeats are bounded, so that a model that rambles still ends its reply.
    """

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = [json.dumps(label, ensure_ascii=False) for label in labels]
        self.most_findings = min(2 * len(labels) - 1, 100)

    def rules(self) -> str:
        """Returns the grammar in llama.cpp's GBNF."""
        rules = ["root ::= spaced | compact", r'character ::= [^"\\\x00-\x1F\x7F] | "\\" ["\\nt]']
        rules.append(f"message ::= character{{0,{_MESSAGE_CHARACTERS}}}")
        for style, gap in (("spaced", " "), ("compact", "")):
            finding, heads = f"{style}-finding", " | ".join(map(_literal, self._heads(gap)))
            rules.append(f'{style} ::= "{gap}[" ({finding} (",{gap}" {finding}){{0,{self.most_findings - 1}}})? "]}}"')
            rules.append(f'{finding} ::= ({heads}) message "\\"}}"')
        return "\n".join(rules) + "\n"

    def forced(self, reply: bytes) -> Forced:
        """Returns what must follow this much of a reply, whatever the model would choose."""
        messages = list(_WHOLE_MESSAGE.finditer(reply))
        if messages:
            gap = " " if reply.startswith(b" ") else ""
            rest = reply[messages[-1].end() :]
            further = self._heads(gap) if len(messages) < self.most_findings else []
            ways = ["}]}", *(f"}},{gap}{head}" for head in further)]
        else:
            rest, ways = reply, [f"{gap}[{way}" for gap in (" ", "") for way in ("]}", *self._heads(gap))]
        open_ways = [way for way in map(str.encode, ways) if way.startswith(rest)]
        shared = os.path.commonprefix(open_ways) or b""  # noqa: RUF071
        return Forced(shared[len(rest) :], len(open_ways) == 1 and shared.endswith(b"]}"))

    def _heads(self, gap: str) -> list[str]:
        """For each label, a finding up to the first character of its message."""
        return [f'{{"label":{gap}{label},{gap}"message":{gap}"' for label in dict.fromkeys(self.labels)]


def _literal(text: str) -> str:
    return '"' + "".join(f"\\U{ord(character):08x}" for character in text) + '"'
