"""Warnings and notes about a run. The package `messages` gives the level and the meaning of each code."""

from typing import Literal, NamedTuple

from evalgate.model.json_record import JsonRecord


class Notice(NamedTuple):
    """A warning or a note, as it is raised and saved."""

    code: str
    text: str


class ReportedNotice(JsonRecord, frozen=True):
    """A notice in a report, with the level that it has under the spec's `allow_warnings`."""

    code: str
    level: Literal["warning", "note"]
    text: str
