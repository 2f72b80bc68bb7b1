"""The three ways of `evalgate review`: asking in a terminal, exporting a CSV and importing one."""

import os
import shlex
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

import click

from evalgate.cli.output import say, show, wants_colour
from evalgate.commands.review import Review
from evalgate.commands.review_redacted import CorpusText
from evalgate.commands.review_sheet import export_sheet, import_sheet
from evalgate.model.reported.finding_changes import ListedFinding
from evalgate.support.errors import EvalgateError, plural
from evalgate.support.safetext import printable

_MOST_COUNTED = 1000
_ANSWERS = {"y": "true", "n": "false", "s": "skipped", "b": "back", "q": "stopped"}
_PROMPT = "Is this finding true? [y]es, [n]o, [s]kip, [b]ack, [q]uit: "
_CHANGES = {"added": "added by the change", "removed": "removed by the change"}
_END_OF_INPUT, _ESCAPE = b"\x04", b"\x1b"


def export_findings(review: Review, path: Path, *, everything: bool) -> None:
    """Writes the queue as a CSV, and says what to do with it."""
    count = export_sheet(review, path, everything=everything)
    say(f"Wrote {plural(count, 'finding')} to {path}.")
    if not count:
        say(review.why_empty(everything=everything))
        return
    if review.cases.redacted:
        say("The run is redacted, so the file has no text. A review in the terminal shows it.")
    command = shlex.join(["evalgate", "review", str(review.folder), "--import", str(path)])
    say(f"Next: write true or false under 'verdict', and run: {command}")


def import_verdicts(review: Review, path: Path) -> None:
    """Records a CSV's verdicts, and says what became of its rows."""
    done = import_sheet(review, path)
    others = {"changed": done.changed, "already recorded": done.unchanged, "left blank": done.blank}
    rest = ", ".join(f"{count:,} {what}" for what, count in others.items() if count)
    _print(f"Imported {plural(done.added, 'new verdict')} into {review.file.name}{f' ({rest})' if rest else ''}.")
    if done.added or done.changed:
        _print(review.next_step())


def ask_in_terminal(review: Review, *, everything: bool) -> None:
    """Asks about each finding in the queue, and saves each verdict before it shows the next."""
    queue = review.queue(everything=everything)
    first = list(islice(queue, _MOST_COUNTED + 1))
    if not first:
        _print(review.why_empty(everything=everything))
        return
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise EvalgateError(
            "a review asks for keys, and this is not a terminal.",
            code="cannot-review",
            fix="Run it in a terminal, or use --export FILE and then --import FILE.",
        )
    session = _Session(review, len(first) if len(first) <= _MOST_COUNTED else None)
    _print(f"Reviewing as {review.by}. Each verdict is saved at once in {review.file.name}.")
    try:
        with _single_keys():
            session.ask_all(chain(first, queue))
    finally:
        # After a hang-up, the terminal is gone.
        with suppress(OSError):
            _print("", *session.summary())


class _Session:
    """One sitting at the terminal."""

    def __init__(self, review: Review, total: int | None) -> None:
        self.review, self.total = review, total
        self.given: dict[str, bool] = {}
        self.corpus_text = CorpusText(review) if review.cases.redacted and review.spec_path.is_file() else None

    def ask_all(self, queue: Iterator[ListedFinding]) -> None:
        asked, position = list[ListedFinding](), 0
        while True:
            if position == len(asked):
                asked += islice(queue, 1)
            if position == len(asked) or (key := self._ask(asked[position], position + 1)) == "q":
                return
            if key in "yn":
                self.review.file.record([self.review.verdict(asked[position], key == "y")])
                self.given[asked[position].finding] = key == "y"
            _print(_ANSWERS[key])
            position = max(position - 1, 0) if key == "b" else position + 1

    def _ask(self, listed: ListedFinding, number: int) -> str:
        count = f"{number:,} of {self.total:,}" if self.total else f"{number:,}"
        lines = finding_lines(self.corpus_text.with_text(listed) if self.corpus_text else listed, count)
        if listed.finding in self.given:
            lines.append(f"You said {str(self.given[listed.finding]).lower()}. Skip it to keep that.")
        show("\n".join(["", *lines, _PROMPT]))
        while (key := _next_key()) not in _ANSWERS:
            pass
        return key

    def summary(self) -> list[str]:
        true, saved = sum(self.given.values()), len(self.given)
        lines = [f"Saved {plural(saved, 'verdict')} ({true:,} true, {saved - true:,} false)."]
        if self.total and self.total > saved:
            lines[0] += f" The next review asks about the other {self.total - saved:,}."
        return [*lines, self.review.next_step()] if saved else lines


def finding_lines(listed: ListedFinding, count: str) -> list[str]:
    """Returns a finding's heading and context as printable lines, with its own line marked."""
    place = f"{listed.case}:{listed.line}" if listed.line else listed.case
    change = f"({_CHANGES[listed.change]})" if listed.change else None
    lines = [_bold(printable("  ".join(filter(None, [f"[{count}]", listed.label, place, change]))))]
    if listed.message:
        lines.append(f"  {printable(listed.message)}")
    width = len(str(listed.context[-1][0])) if listed.context else 0
    for number, text in listed.context:
        line = f"{number:>{width}} | {printable(text.expandtabs(4))}".rstrip()
        lines.append(_bold(f"> {line}") if number == listed.line else f"  {line}")
    own = dict(listed.context).get(listed.line or 0)
    if listed.text is None:
        lines.append("  The run is redacted, and the spec's corpus does not have this input.")
    elif not listed.context or (own is not None and own.strip() != listed.text):
        lines.append(f"  It points at: {_bold(printable(listed.text))}")
    return lines


def _bold(text: str) -> str:
    return click.style(text, bold=True) if wants_colour() else text


def _print(*lines: str) -> None:
    show("".join(f"{printable(line)}\n" for line in lines))


@contextmanager
def _single_keys() -> Iterator[None]:
    """Has the terminal pass on each key without Enter and without an echo, and restores it afterwards."""
    before = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


def _next_key() -> str:
    """Returns the next key in lower case. The end of input is 'q', and an arrow or a function key is nothing."""
    key = os.read(sys.stdin.fileno(), 1)
    if key == _ESCAPE:
        # The rest of its sequence may hold letters, such as the B of the down arrow.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    return "q" if key in (b"", _END_OF_INPUT) else key.decode("latin-1").lower()
