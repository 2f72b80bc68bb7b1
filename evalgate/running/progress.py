"""Progress on a terminal. In a pipe or a log, nothing."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evalgate.support.safetext import printable


def announce(step: str) -> None:
    if sys.stderr.isatty():
        print(printable(step), file=sys.stderr, flush=True)


@contextmanager
def progress(title: str, total: int, done: int) -> Iterator[Callable[[int], object]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(desc=title, total=total, initial=done, unit=" cases", leave=False, ascii=True) as bar:
        yield bar.update
