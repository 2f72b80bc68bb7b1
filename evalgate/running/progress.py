"""Shows progress on a terminal, and nothing in a pipe or a log."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evalgate.support.safetext import printable

_REDRAW_SECONDS = 0.2
_LAYOUT = "{desc}: {percentage:3.0f}%|{bar}| {n:,}/{total:,} cases, {elapsed}{postfix}"


def announce(step: str) -> None:
    """Prints the name of a step that has no progress bar."""
    if sys.stderr.isatty():
        print(printable(step), file=sys.stderr, flush=True)


class Pace:
    """Estimates the time left from the later half of the time so far.

    Cached answers and loading come first, and say nothing about it.
    """

    def __init__(self, total: int, done: int) -> None:
        self.total, self.done = total, done
        self.marks = deque([(0.0, done)])

    def advance(self, count: int) -> None:
        """Counts this many more cases as done."""
        self.done += count

    def seconds_left(self, elapsed: float) -> float | None:
        """Returns the estimate, or None while there is too little to go by."""
        done = self.done
        self.marks.append((elapsed, done))
        while self.marks[1][0] <= elapsed / 2 and len(self.marks) > 2:
            self.marks.popleft()
        then, done_then = self.marks[0]
        return (self.total - done) * (elapsed - then) / (done - done_then) if done > done_then and then else None


@contextmanager
def progress(title: str, total: int, done: int) -> Iterator[Callable[[int], object]]:
    """Shows a bar while the block runs, and yields a function that advances it."""
    if not sys.stderr.isatty() or done == total:
        yield lambda _: None
        return
    from tqdm import tqdm

    pace, has_ended, started = Pace(total, done), threading.Event(), time.monotonic()

    def redraw() -> None:
        """By the clock, so that it moves while a model loads or a slow case runs."""
        while not has_ended.wait(_REDRAW_SECONDS):
            left = pace.seconds_left(time.monotonic() - started)
            bar.n = pace.done
            bar.set_postfix_str("" if left is None else f"{tqdm.format_interval(left + 0.5)} left")

    with tqdm(desc=printable(title), total=total, initial=done, bar_format=_LAYOUT, leave=False, ascii=True) as bar:
        drawer = threading.Thread(target=redraw, daemon=True)
        drawer.start()
        try:
            yield pace.advance
        finally:
            has_ended.set()
            drawer.join()
